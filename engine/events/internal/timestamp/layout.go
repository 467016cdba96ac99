package timestamp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/takt/takt/engine/events/internal/lex"
)

// An elementKind identifies one element of a layout, such as the month or the hour.
type elementKind uint8

const (
	elementLiteral   elementKind = iota
	elementSeparator             // the separator between a date and a time, or any run of spaces
	elementYear
	elementShortYear
	elementMonth
	elementMonthName
	elementDay
	elementDayName
	elementHour
	elementMinute
	elementSecond
	elementMeridiem
	elementZone
	elementZoneName // like zone, but an unknown name is skipped
	elementEpochNumber
)

// A layoutElement is one element of a layout, such as the month or a literal byte.
type layoutElement struct {
	kind      elementKind
	text      string // the element's text in the layout
	minDigits int    // minimum number of digits in a numeric element
}

// A Layout matches a timestamp at the start of a text. It replaces time.Parse, which must be told where the timestamp
// ends, needs a layout for each variation, and allocates on every failure.
type Layout struct {
	elements          []layoutElement
	hasKind           [elementEpochNumber + 1]bool
	requiresLineStart bool      // the layout matches only at the start of a line
	alternatives      []*Layout // the layouts that can match the same text, including this one
}

// knownElements lists the elements that Compile recognizes, in the order in which they are tried.
var knownElements = []layoutElement{
	{kind: elementEpochNumber, text: epochLayout}, {kind: elementMonthName, text: "January"}, {kind: elementMonthName, text: "Jan"},
	{kind: elementDayName, text: "Monday"}, {kind: elementDayName, text: "Mon"}, {kind: elementZoneName, text: " MST"}, {kind: elementZoneName, text: "MST"},
	{kind: elementZone, text: " -07:00"}, {kind: elementZone, text: " -0700"}, {kind: elementZone, text: " Z07:00"}, {kind: elementZone, text: "Z07:00"},
	{kind: elementZone, text: "Z0700"}, {kind: elementZone, text: "-07:00"}, {kind: elementZone, text: "-0700"}, {kind: elementZone, text: "-07"},
	{kind: elementMeridiem, text: " PM"}, {kind: elementMeridiem, text: "PM"}, {kind: elementMeridiem, text: " pm"}, {kind: elementMeridiem, text: "pm"},
	{kind: elementYear, text: "2006"}, {kind: elementShortYear, text: "06"}, {kind: elementMonth, text: "01"}, {kind: elementDay, text: "02"},
	{kind: elementDay, text: "_2"}, {kind: elementHour, text: "15"}, {kind: elementHour, text: "03"}, {kind: elementMinute, text: "04"},
	{kind: elementSecond, text: "05"}, {kind: elementMonth, text: "1"}, {kind: elementDay, text: "2"}, {kind: elementHour, text: "3"},
	{kind: elementMinute, text: "4"}, {kind: elementSecond, text: "5"}, {kind: elementSeparator, text: " "},
}

var strftimeToGo = strings.NewReplacer(
	"%Y", "2006", "%y", "06", "%m", "01", "%d", "02", "%e", "_2", "%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday",
	"%H", "15", "%I", "03", "%M", "04", "%S", "05", "%f", "000", "%L", "000", "%N", "000", "%p", "PM", "%z", "-0700", "%Z", "MST",
	"%F", "2006-01-02", "%T", "15:04:05", "%s", epochLayout,
)

var fractionPattern = regexp.MustCompile(`^[.,:](0+|9+)`)

// Compile returns the [Layout] for text, which is in Go or strftime syntax.
func Compile(text string) *Layout {
	l := &Layout{}
	l.alternatives = []*Layout{l}
	for text = strftimeToGo.Replace(text); text != ""; {
		next := layoutElement{kind: elementLiteral, text: text[:1]}
		if i := slices.IndexFunc(knownElements, func(e layoutElement) bool { return strings.HasPrefix(text, e.text) }); i >= 0 {
			next = knownElements[i]
		}
		text = text[len(next.text):]
		if next.kind == elementSecond {
			text = text[len(fractionPattern.FindString(text)):]
		}
		l.elements = append(l.elements, next)
		l.hasKind[next.kind] = true
	}
	for i := range l.elements {
		l.elements[i].minDigits = l.computeMinDigits(i)
	}
	return l
}

// computeMinDigits returns the minimum number of digits for the element at index i. A leading zero is optional, unless
// the number is adjacent to another number, or the layout would become too generic.
func (l *Layout) computeMinDigits(i int) int {
	isNumber := func(j int) bool {
		return j >= 0 && j < len(l.elements) && l.elements[j].kind != elementLiteral && lex.IsDigit(l.elements[j].text[0])
	}
	s := l.elements[i]
	isMinuteOrSecond := s.kind == elementMinute || s.kind == elementSecond
	if isNumber(i-1) || isNumber(i+1) || s.kind == elementShortYear || isMinuteOrSecond && len(s.text) == 2 && !l.hasKind[elementYear] {
		return 2
	}
	return 1
}

func (l *Layout) hasYear() bool {
	return l.hasKind[elementYear] || l.hasKind[elementShortYear] || l.hasKind[elementEpochNumber]
}

func (l *Layout) hasDate() bool { return l.hasKind[elementDay] || l.hasKind[elementEpochNumber] }

// IsCombinable reports whether the layout's timestamps can be ordered with those of other layouts: it has a year, is
// unambiguous, and may appear anywhere in a line.
func (l *Layout) IsCombinable() bool {
	return l.hasYear() && len(l.alternatives) == 1 && !l.requiresLineStart
}

// IsValid reports whether the layout has an epoch number, an hour and minute, or a day and month.
func (l *Layout) IsValid() bool {
	return l.hasKind[elementEpochNumber] || l.hasKind[elementHour] && l.hasKind[elementMinute] || l.hasKind[elementDay] && (l.hasKind[elementMonth] || l.hasKind[elementMonthName])
}

// formatFromExample returns the layout in Go syntax, with the separators, fraction and zone of text, which must match it.
func (l *Layout) formatFromExample(text []byte) string {
	var name strings.Builder
	var dt dateTime
	pos := 0
	for i := range l.elements {
		end := dt.parseElement(&l.elements[i], text, pos)
		name.WriteString(l.elements[i].formatFromExample(string(text[pos:end])))
		pos = end
	}
	return name.String()
}

// formatFromExample returns the element in Go layout syntax, in the variant that example uses.
func (s *layoutElement) formatFromExample(example string) string {
	switch {
	case s.kind == elementSeparator && len(example) == 1 && example != "\t":
		return example
	case s.kind == elementSecond:
		return s.text + formatFraction(strings.TrimLeft(example, "0123456789"))
	case s.kind == elementMeridiem || s.kind != elementZone && s.kind != elementZoneName:
		return s.text
	case example == "":
		return ""
	}
	offset := strings.TrimLeft(example, " ")
	space := example[:len(example)-len(offset)]
	switch {
	case len(offset) == 1 || strings.Contains(offset, ":"):
		return space + "Z07:00"
	case lex.IsLetter(offset[0]):
		return space + "MST"
	}
	return space + "-0700"
}

// formatFraction returns the Go layout for example, the fraction and AM or PM that follow the integer seconds.
func formatFraction(example string) string {
	var name []byte
	for _, c := range []byte(example) {
		switch {
		case lex.IsDigit(c):
			name = append(name, '0')
		case lex.IsLetter(c):
			return strings.TrimRight(string(name), " \u202f") + " PM"
		default:
			name = append(name, c)
		}
	}
	return string(name)
}

// IsBareNumber reports whether the layout is an epoch number with no text that marks it as a time.
func (l *Layout) IsBareNumber() bool {
	return l != nil && l.requiresLineStart && l.hasKind[elementEpochNumber]
}
