package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
)

// Limits that apply to several keys. docs/limits.md lists them.
const (
	MaxRunDuration  = 8760 * time.Hour // the duration of a run, and the time of a step
	MaxWaitDuration = 24 * time.Hour   // a timeout, a window, a warm-up or a lag
	MaxWorkDuration = time.Hour        // a simulated operation or stall
	MaxSteps        = 5000             // the steps, and the stalls, in one scenario
)

// OffKeyword is accepted as a synonym for 0.
const OffKeyword = "off"

// A Parser stores the value of text in d. An error message omits the value, as in "cannot be negative"; the caller adds
// it as a prefix.
type Parser func(d *Draft, text string) error

// spaceBeforeUnitPattern matches white space between a number and its unit. Other white space
// is an error, because "1s 2s" is a list with a missing comma and not 3s.
var spaceBeforeUnitPattern = regexp.MustCompile(`(\d)[\s\pZ]+(\pL)`)

// Normalize returns text in lower case, without surrounding white space.
func Normalize(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// ReplaceOffWithZero returns "0" if text is [OffKeyword], and otherwise text.
func ReplaceOffWithZero(text string) string {
	if text == OffKeyword {
		return "0"
	}
	return text
}

// ParseDuration parses a duration in [minDuration, maxDuration]. Error messages have the format described by [Parser].
func ParseDuration(text string, minDuration, maxDuration time.Duration) (time.Duration, error) {
	text = ReplaceOffWithZero(spaceBeforeUnitPattern.ReplaceAllString(Normalize(text), "$1$2"))
	duration, err := time.ParseDuration(text)
	switch {
	case err != nil && unquotedNumberPattern.MatchString(text):
		return 0, errors.New("needs a unit: ms, s, m or h")
	case err != nil:
		return 0, errors.New("is not a duration")
	case duration < 0 && minDuration == 0:
		return 0, errors.New("cannot be negative")
	case duration < minDuration:
		return 0, fmt.Errorf("must be at least %s", format.ExactDuration(minDuration))
	case duration > maxDuration:
		return 0, fmt.Errorf("is over the limit of %s", format.ExactDuration(maxDuration))
	}
	return duration, nil
}

// ParseDurationAndStartTime parses DURATION or DURATION@TIME. Error messages have the format described by [Parser].
func ParseDurationAndStartTime(text string) (duration, at time.Duration, err error) {
	durationText, timeText, hasTime := strings.Cut(text, "@")
	duration, err = ParseDuration(durationText, 0, MaxWorkDuration)
	if err == nil && hasTime {
		at, err = ParseDuration(timeText, 0, MaxRunDuration)
	}
	return duration, at, err
}

// ParseChoice returns the index of text in names, ignoring case. Error messages have the format described by [Parser].
func ParseChoice(text string, names []string) (int, error) {
	i := slices.Index(names, Normalize(text))
	if i < 0 {
		return 0, fmt.Errorf("is not %s", strings.Join(names, " or "))
	}
	return i, nil
}

// DurationParser returns a parser that stores a duration in [minDuration, maxDuration] in field.
func DurationParser(minDuration, maxDuration time.Duration, field func(*Draft) *time.Duration) Parser {
	return func(d *Draft, text string) (err error) {
		*field(d), err = ParseDuration(text, minDuration, maxDuration)
		return err
	}
}

// LessonDurationParser is like [DurationParser], for a field of a lesson's parameters.
func LessonDurationParser[P rule.Params](minDuration, maxDuration time.Duration, field func(*P) *time.Duration) Parser {
	return func(d *Draft, text string) (err error) {
		rule.UpdateParams(&d.Knobs, func(p *P) { *field(p), err = ParseDuration(text, minDuration, maxDuration) })
		return err
	}
}

// IntegerParser returns a parser that passes an integer in [minValue, maxValue] to store.
func IntegerParser(minValue, maxValue int64, store func(*Draft, int64)) Parser {
	return func(d *Draft, text string) error {
		n, err := strconv.ParseInt(strings.TrimSuffix(ReplaceOffWithZero(Normalize(text)), ".0"), 10, 64)
		if n > maxValue {
			return fmt.Errorf("is over the limit of %s", format.Integer(maxValue))
		} else if err != nil || n < minValue {
			return fmt.Errorf("is not an integer >= %d", minValue)
		}
		store(d, n)
		return nil
	}
}

// ChoiceParser returns a parser that passes the index of its text in names to store.
func ChoiceParser(names []string, store func(*Draft, int)) Parser {
	return func(d *Draft, text string) error {
		i, err := ParseChoice(text, names)
		if err == nil {
			store(d, i)
		}
		return err
	}
}

// BoolNames holds the spellings of false and true, in that order.
var BoolNames = []string{"false", "true"}

// BoolParser returns a parser that stores true or false in field.
func BoolParser(field func(*Draft) *bool) Parser {
	return ChoiceParser(BoolNames, func(d *Draft, i int) { *field(d) = i == 1 })
}

// StringParser returns a parser that stores its text in field. It rejects blank text.
func StringParser(field func(*Draft) *string) Parser {
	return func(d *Draft, text string) error {
		*field(d) = text
		if strings.TrimSpace(text) == "" {
			return errors.New("is empty")
		}
		return nil
	}
}

// ListParser returns a parser that appends its text, unchanged, to field.
func ListParser(field func(*Draft) *[]string) Parser {
	return func(d *Draft, text string) error {
		*field(d) = append(*field(d), text)
		return nil
	}
}
