package timestamp

import (
	"strings"

	"github.com/takt/takt/engine/events/internal/lex"
)

// parseZone parses an optional time zone name and offset. The default zone is UTC. If allowUnknownName is true, an
// unknown name is skipped.
func (dt *dateTime) parseZone(text []byte, pos int, allowUnknownName bool) int {
	if lex.ByteAt(text, pos)|0x20 == 'z' {
		return pos + 1
	}
	start := pos + measureSpaceLength(text, pos)
	end := start
	for c := lex.ByteAt(text, end); 'A' <= c && c <= 'Z'; c = lex.ByteAt(text, end) {
		end++
	}
	if end > start {
		minutes, isKnown := zoneOffsetMinutes[string(text[start:end])]
		if !isKnown && !allowUnknownName || lex.IsLetter(lex.ByteAt(text, end)) {
			return pos
		}
		dt.zoneOffsetSeconds = 60 * minutes
	}
	if offsetEnd := dt.parseZoneOffset(text, end); offsetEnd != NoMatch {
		return offsetEnd
	}
	if end == start {
		return pos
	}
	return end
}

// parseZoneOffset parses a UTC offset of the form ±hh, ±hhmm or ±hh:mm.
func (dt *dateTime) parseZoneOffset(text []byte, pos int) int {
	sign := strings.IndexByte("- +", lex.ByteAt(text, pos)) - 1
	if sign != -1 && sign != 1 {
		return NoMatch
	}
	var hours, minutes int
	if pos = parseTwoDigits(text, pos+1, 2, 0, 14, &hours); pos == NoMatch {
		return NoMatch
	}
	if lex.ByteAt(text, pos) == ':' && lex.IsDigit(lex.ByteAt(text, pos+1)) {
		pos++
	}
	if lex.IsDigit(lex.ByteAt(text, pos)) {
		pos = parseTwoDigits(text, pos, 2, 0, 59, &minutes)
	}
	if pos == NoMatch || lex.IsDigit(lex.ByteAt(text, pos)) {
		return NoMatch
	}
	dt.zoneOffsetSeconds = sign * (3600*hours + 60*minutes)
	return pos
}
