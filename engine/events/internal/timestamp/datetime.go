// Package timestamp finds and parses the timestamps in a log: epoch numbers, and dates in a known or user-supplied
// layout.
package timestamp

import (
	"unicode"
	"unicode/utf8"

	"github.com/takt/takt/engine/events/internal/lex"
)

// NoMatch is returned instead of an offset when the text is not a timestamp.
const NoMatch = -1

// A dateTime holds the parsed fields of a timestamp, which may lack the year or the entire date. Its parse methods
// read from text[pos:] and return the end offset, or NoMatch; an optional element that is absent returns pos.
type dateTime struct {
	year, month, day     int
	hour, minute, second int
	zoneOffsetSeconds    int   // seconds east of UTC
	isCommaSeparated     bool  // a comma separates the date and time, so a later comma is a delimiter, not a decimal mark
	nanos                int64 // fraction of the second or, for an epoch number, nanoseconds since 1970
}

// match parses the timestamp at text[pos:] into dt, and returns its end offset, or NoMatch.
func (l *Layout) match(text []byte, pos int, dt *dateTime) int {
	*dt = dateTime{month: 1, day: 1}
	return l.matchRemainingElements(l.elements, text, pos, dt)
}

// matchRemainingElements parses steps, the final elements of the layout, and validates the date. It returns the end offset, or
// NoMatch.
func (l *Layout) matchRemainingElements(steps []layoutElement, text []byte, pos int, dt *dateTime) int {
	pos = dt.parseElements(steps, text, pos)
	if pos == NoMatch || lex.IsDigit(lex.ByteAt(text, pos)) || dt.day > 28 && !dt.isValidDate(l.hasYear()) {
		return NoMatch
	}
	return pos
}

func (dt *dateTime) parseElements(steps []layoutElement, text []byte, pos int) int {
	for i := 0; i < len(steps) && pos != NoMatch; i++ {
		pos = dt.parseElement(&steps[i], text, pos)
	}
	return pos
}

// isValidDate reports whether the day exists in the month. 29 February is valid if the year is unknown.
func (dt *dateTime) isValidDate(hasYear bool) bool {
	if dt.month == 2 && dt.day == 29 {
		return !hasYear || isLeapYear(dt.year)
	}
	return dt.day <= [...]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[dt.month]
}

func isLeapYear(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// parseElement parses the layout element step at text[pos:], and returns its end offset, or NoMatch.
func (dt *dateTime) parseElement(step *layoutElement, text []byte, pos int) int {
	switch step.kind {
	case elementLiteral:
		if pos < len(text) && text[pos] == step.text[0] {
			return pos + 1
		}
		return NoMatch
	case elementSeparator:
		dt.isCommaSeparated = lex.ByteAt(text, pos) == ','
		return skipSeparator(text, pos)
	case elementYear:
		var century int
		if pos = parseTwoDigits(text, pos, 2, 0, 99, &century); pos != NoMatch {
			pos = parseTwoDigits(text, pos, 2, 0, 99, &dt.year)
		}
		dt.year += 100 * century
		return pos
	case elementShortYear:
		pos = parseTwoDigits(text, pos, 2, 0, 99, &dt.year)
		dt.year = 1970 + (dt.year+30)%100
		return pos
	case elementMonth:
		return parseTwoDigits(text, pos, step.minDigits, 1, 12, &dt.month)
	case elementMonthName:
		return parseMonthOrDayName(text, pos, monthNames, &dt.month)
	case elementDay:
		return parseTwoDigits(text, pos, step.minDigits, 1, 31, &dt.day)
	case elementDayName:
		var ignored int
		return parseMonthOrDayName(text, pos, dayNames, &ignored)
	case elementHour:
		return parseTwoDigits(text, pos, step.minDigits, 0, 23, &dt.hour)
	case elementMinute:
		return parseTwoDigits(text, pos, step.minDigits, 0, 59, &dt.minute)
	case elementSecond:
		if pos = parseTwoDigits(text, pos, step.minDigits, 0, 60, &dt.second); pos == NoMatch {
			return NoMatch
		}
		pos = dt.parseFraction(text, pos)
		if lex.ByteAt(text, pos) == 'Z' {
			return pos
		}
		return dt.parseMeridiem(text, pos)
	case elementMeridiem:
		return dt.parseMeridiem(text, pos)
	case elementZone, elementZoneName:
		return dt.parseZone(text, pos, step.kind == elementZoneName)
	default:
		return dt.parseEpoch(text, pos)
	}
}

// parseTwoDigits parses minDigits to two digits into result. It returns the end offset, or NoMatch if the number is
// not in [minValue, maxValue].
func parseTwoDigits(text []byte, pos, minDigits, minValue, maxValue int, result *int) int {
	n := int(lex.ByteAt(text, pos) - '0')
	if n > 9 {
		return NoMatch
	}
	pos++
	if secondDigit := int(lex.ByteAt(text, pos) - '0'); secondDigit <= 9 {
		n = 10*n + secondDigit
		pos++
	} else if minDigits > 1 {
		return NoMatch
	}
	if n < minValue || n > maxValue {
		return NoMatch
	}
	*result = n
	return pos
}

// skipSeparator returns the offset after the separator at text[pos:], such as "T", spaces or " - ", or NoMatch if
// there is none.
func skipSeparator(text []byte, pos int) int {
	start := pos
	switch lex.ByteAt(text, pos) {
	case 'T', 't', '_', '-', ':', '\t', ';', ',':
		pos++
	}
	for n := measureSpaceLength(text, pos); n > 0; n = measureSpaceLength(text, pos) {
		pos += n
	}
	if pos > start && lex.ByteAt(text, pos) == '-' && lex.ByteAt(text, pos+1) == ' ' {
		pos += 2
	}
	if pos == start {
		return NoMatch
	}
	return pos
}

// measureSpaceLength returns the length in bytes of the space character at text[pos:], or 0. It accepts Unicode spaces,
// because Java writes narrow spaces and web pages use non-breaking ones.
func measureSpaceLength(text []byte, pos int) int {
	switch c := lex.ByteAt(text, pos); {
	case c == ' ':
		return 1
	case c >= utf8.RuneSelf:
		if r, size := utf8.DecodeRune(text[pos:]); unicode.IsSpace(r) {
			return size
		}
	}
	return 0
}

// parseMonthOrDayName matches one of names, or a prefix of at least three letters, ignoring case. It stores the name's 1-based
// index in result, and returns the end offset, or NoMatch.
func parseMonthOrDayName(text []byte, pos int, names []string, result *int) int {
	if pos+3 > len(text) {
		return NoMatch
	}
	for i, name := range names {
		if text[pos]|0x20 != name[0] || text[pos+1]|0x20 != name[1] || text[pos+2]|0x20 != name[2] {
			continue
		}
		length := 3
		for length < len(name) && lex.ByteAt(text, pos+length)|0x20 == name[length] {
			length++
		}
		*result = i + 1
		return pos + length
	}
	return NoMatch
}

// nanosByDigitCount[n] is the value in nanoseconds of the last digit of an n-digit fraction of a second.
var nanosByDigitCount = [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

func (dt *dateTime) parseFraction(text []byte, pos int) int {
	separator := lex.ByteAt(text, pos)
	if separator != '.' && separator != ',' && separator != ':' || separator == ',' && dt.isCommaSeparated {
		return pos
	}
	end := lex.SkipDigits(text, pos+1)
	// A comma or colon may be a delimiter before the next number instead of a decimal mark.
	length := end - pos - 1
	if length == 0 || separator != '.' && length < 3 || separator != '.' && lex.ByteAt(text, end) == ',' {
		return pos
	}
	digits := text[pos+1 : min(end, pos+10)]
	var n int64
	for _, c := range digits {
		n = 10*n + int64(c-'0')
	}
	dt.nanos = n * nanosByDigitCount[len(digits)]
	return end
}

// parseMeridiem parses an optional AM or PM, and converts the hour to the 24-hour clock.
func (dt *dateTime) parseMeridiem(text []byte, pos int) int {
	i := pos + measureSpaceLength(text, pos)
	firstLetter := lex.ByteAt(text, i) | 0x20
	if firstLetter != 'a' && firstLetter != 'p' || lex.ByteAt(text, i+1)|0x20 != 'm' || isWordByte(lex.ByteAt(text, i+2)) || dt.hour > 12 {
		return pos
	}
	dt.hour %= 12
	if firstLetter == 'p' {
		dt.hour += 12
	}
	return i + 2
}

func isWordByte(c byte) bool { return lex.IsLetter(c) || lex.IsDigit(c) || c == '-' || c == '_' }

// parseEpoch parses an epoch number of at least ten digits that satisfies [IsPlausibleEpoch].
func (dt *dateTime) parseEpoch(text []byte, pos int) int {
	end := lex.SkipDigits(text, pos)
	if end-pos < len("1000000000") {
		return NoMatch
	}
	if lex.ByteAt(text, end) == '.' {
		end = lex.SkipDigits(text, end+1)
	}
	ns, err := ParseNumber(text[pos:end], inferUnit)
	if err != nil || !IsPlausibleEpoch(ns) || lex.IsLetter(lex.ByteAt(text, end)) {
		return NoMatch
	}
	dt.nanos = ns
	return end
}
