package timestamp

import (
	"bytes"
	"slices"

	"github.com/takt/takt/engine/events/internal/lex"
)

// A LayoutVote counts the timestamps in a sample that match one layout.
type LayoutVote struct {
	Layout         *Layout
	Count          int
	LeadingCount   int    // timestamps in the first word of a line
	BracketedCount int    // timestamps that follow a "["
	LiteralCount   int    // timestamps at the start of a string literal
	HasLeapDay     bool   // a timestamp is on 29 February
	Example        []byte // the first timestamp, preferring one that is not in a string literal
}

// FormatLayout returns the layout in Go syntax, with the separator, fraction and zone of Example.
func (v LayoutVote) FormatLayout() string { return v.Layout.formatFromExample(v.Example) }

// LayoutVotes counts the timestamps in a sample by layout. The zero value is empty.
type LayoutVotes struct {
	Entries        []LayoutVote // in order of first appearance
	TimestampCount int          // an ambiguous timestamp counts once here, but in several Entries
}

// AddLine counts the first timestamp in line that matches one of layouts, and returns its start offset, or NoMatch.
func (v *LayoutVotes) AddLine(line []byte, layouts []*Layout) int {
	var dt dateTime
	limit := min(len(line), maxStartOffset)
	if len(layouts) > 1 && !hasTimePattern(line) {
		limit = min(limit, maxLeadingOffset+1)
	}
	for i := range limit {
		if !canStartAt(line, i) {
			continue
		}
		for _, l := range layouts {
			if l.requiresLineStart && i > maxLeadingOffset {
				continue
			}
			if end := l.match(line, i, &dt); end != NoMatch {
				v.addTimestamp(l, line[i:end], i < MeasureFirstWord(line), lex.ByteAt(line, i-1) == '[', isInStringLiteral(line, i))
				return i
			}
		}
	}
	return NoMatch
}

// hasTimePattern is a fast prefilter that is true for a timestamp in any known layout that is not requiresLineStart.
func hasTimePattern(line []byte) bool {
	for i, c := range line {
		if (c == ':' || c == 'T' || c == '-' && lex.ByteAt(line, i+3) == '.') && lex.IsDigit(lex.ByteAt(line, i-1)) && lex.IsDigit(lex.ByteAt(line, i+1)) {
			return true
		}
	}
	return false
}

// AddValue counts value if it is a timestamp in one of layouts, and reports whether it is.
func (v *LayoutVotes) AddValue(value []byte, layouts []*Layout) bool {
	if len(layouts) > 1 && !hasTimePattern(value) {
		return false
	}
	var dt dateTime
	for _, l := range layouts {
		if !l.requiresLineStart && isFullMatch(value, l.match(value, 0, &dt)) {
			v.addTimestamp(l, value, false, false, false)
			return true
		}
	}
	return false
}

// addTimestamp counts the timestamp text for each alternative of matched that can parse it.
func (v *LayoutVotes) addTimestamp(matched *Layout, text []byte, isLeading, isBracketed, inLiteral bool) {
	v.TimestampCount++
	var dt dateTime
	for _, l := range matched.alternatives {
		if l.match(text, 0, &dt) == NoMatch {
			continue
		}
		i := slices.IndexFunc(v.Entries, func(vote LayoutVote) bool { return vote.Layout == l })
		if i < 0 {
			i = len(v.Entries)
			v.Entries = append(v.Entries, LayoutVote{Layout: l, Example: bytes.Clone(text)})
		}
		vote := &v.Entries[i]
		if inLiteral {
			vote.LiteralCount++
		} else if vote.Count == vote.LiteralCount && vote.Count > 0 {
			vote.Example = bytes.Clone(text)
		}
		vote.Count++
		vote.HasLeapDay = vote.HasLeapDay || dt.month == 2 && dt.day == 29
		if isLeading {
			vote.LeadingCount++
		}
		if isBracketed {
			vote.BracketedCount++
		}
	}
}

// FindBestVote returns the first vote with the highest count, or the zero value if there are no votes. alternatives lists
// that layout and each of its alternatives with the same count, in Go syntax.
func (v *LayoutVotes) FindBestVote() (best LayoutVote, alternatives []string) {
	for _, vote := range v.Entries {
		if vote.Count > best.Count {
			best = vote
		}
	}
	for _, vote := range v.Entries {
		if vote.Count == best.Count && slices.Contains(best.Layout.alternatives, vote.Layout) {
			alternatives = append(alternatives, vote.FormatLayout())
		}
	}
	return best, alternatives
}

// ExcludeLiterals returns a copy of v without the timestamps that are in string literals.
func (v *LayoutVotes) ExcludeLiterals() (filtered LayoutVotes) {
	for _, vote := range v.Entries {
		vote.Count -= vote.LiteralCount
		vote.LiteralCount = 0
		if vote.Count > 0 {
			filtered.Entries = append(filtered.Entries, vote)
			filtered.TimestampCount += vote.Count
		}
	}
	return filtered
}
