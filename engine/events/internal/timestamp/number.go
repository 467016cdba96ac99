package timestamp

import (
	"errors"
	"math"
	"time"

	"github.com/takt/takt/engine/events/internal/lex"
)

// A Unit is the unit of an epoch number, as the power of ten that converts it to nanoseconds.
type Unit int

// inferUnit selects the unit from the number's magnitude.
const inferUnit Unit = -1

// UnitsByName maps each unit's name to its [Unit]. The empty name infers the unit from the number's magnitude.
var UnitsByName = map[string]Unit{"": inferUnit, "s": 9, "ms": 6, "us": 3, "µs": 3, "ns": 0}

// A unit is inferred only if it puts the number in this range, March 1992 to October 2191, in epoch nanoseconds. The
// range spans a factor of 10 and units differ by 1000, so a counter that exceeds the range in one unit is rejected
// long before it could be read in the next.
const (
	minInferredTime = 7e17
	maxInferredTime = 7e18
)

// maxInt64Digits is the number of decimal digits in the largest int64 time in nanoseconds.
const maxInt64Digits = 19

// Errors returned for an invalid timestamp. The caller prefixes each message with the timestamp's text.
var (
	// ErrNotTime means that the text is not a timestamp.
	ErrNotTime = errors.New("is neither an epoch number nor a date and time in a known layout")
	// ErrUnknownUnit means that the unit of a number cannot be inferred from its magnitude.
	ErrUnknownUnit = errors.New("is not a date from 1992 to 2191 in epoch s, ms, us or ns")
	// ErrRange means that the time is negative or overflows int64 epoch nanoseconds.
	ErrRange = errors.New("is outside the supported range, 1970 to 2262")
)

// IsPlausibleEpoch reports whether ns, in epoch nanoseconds, is from 2001 to 2042. Such a number is likely to be a timestamp,
// regardless of its field name.
func IsPlausibleEpoch(ns int64) bool { return 1e18 <= ns && ns < 2.3e18 }

// IsFarFuture reports whether ns, in epoch nanoseconds, is more than a year from now. Such a number is more likely an
// identifier than a timestamp.
func IsFarFuture(ns int64) bool { return time.Until(time.Unix(0, ns)) > 365*24*time.Hour }

// ParseNumber converts a decimal number in unit u to epoch nanoseconds, without floating-point error. It truncates
// fractions of a nanosecond.
func ParseNumber(value []byte, u Unit) (int64, error) {
	if ns, ok := parseEpochInteger(value); ok && u == inferUnit {
		return ns, nil
	}
	d, ok := parseDecimal(value)
	switch {
	case !ok:
		return 0, ErrNotTime
	case d.isNegative && d.digits != 0:
		return 0, ErrRange
	case u != inferUnit:
		return d.toNanoseconds(u)
	}
	u = Unit(min(max(maxInt64Digits-d.exponent, 0)/3*3, 9))
	ns, err := d.toNanoseconds(u)
	if err != nil || ns < minInferredTime || ns >= maxInferredTime {
		return 0, ErrUnknownUnit
	}
	return ns, nil
}

// parseEpochInteger is the fast path for the most common timestamps: integer epoch s, ms or µs within the inferred
// range.
func parseEpochInteger(value []byte) (int64, bool) {
	nanosByLength := [...]int64{10: 1e9, 13: 1e6, 16: 1e3}
	if len(value) >= len(nanosByLength) || lex.ByteAt(value, 0) > '6' {
		return 0, false
	}
	var n int64
	for _, c := range value {
		if !lex.IsDigit(c) {
			return 0, false
		}
		n = 10*n + int64(c-'0')
	}
	n *= nanosByLength[len(value)]
	return n, n >= minInferredTime
}

// A decimal represents the number 0.digits × 10^exponent.
type decimal struct {
	digits     uint64 // the first maxInt64Digits significant digits
	digitCount int    // number of decimal digits in digits
	exponent   int
	isNegative bool
}

// IsNumber reports whether text is a decimal number.
func IsNumber(text []byte) bool {
	_, ok := parseDecimal(text)
	return ok
}

func parseDecimal(text []byte) (d decimal, ok bool) {
	text, d.isNegative = parseSign(text)
	length := d.appendDigits(text)
	d.exponent += length
	text = text[length:]
	if len(text) > 0 && text[0] == '.' {
		fractionLength := d.appendDigits(text[1:])
		text = text[1+fractionLength:]
		length += fractionLength
	}
	if len(text) == 0 {
		return d, length > 0
	}
	exponent, ok := parseExponent(text[1:])
	d.exponent += exponent
	return d, ok && length > 0 && (text[0] == 'e' || text[0] == 'E')
}

// appendDigits appends the leading digits of text to d, and returns the number of bytes consumed.
func (d *decimal) appendDigits(text []byte) int {
	digits := d.digits
	count := d.digitCount
	i := 0
	for ; count == 0 && i < len(text) && text[i] == '0'; i++ {
		d.exponent--
	}
	for ; i < len(text) && lex.IsDigit(text[i]); i++ {
		if count < maxInt64Digits {
			digits = digits*10 + uint64(text[i]-'0')
			count++
		}
	}
	d.digits, d.digitCount = digits, count
	return i
}

// maxExponent exceeds the number of digits in the largest event, so clamping an exponent to it changes no result.
const maxExponent = 1 << 25

// parseExponent parses a signed integer, and clamps its magnitude to maxExponent.
func parseExponent(text []byte) (exponent int, ok bool) {
	text, negative := parseSign(text)
	for _, c := range text {
		if !lex.IsDigit(c) {
			return 0, false
		}
		exponent = min(exponent*10+int(c-'0'), maxExponent)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, len(text) > 0
}

func parseSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func (d decimal) toNanoseconds(u Unit) (int64, error) {
	integerDigits := d.exponent + int(u)
	if d.digits == 0 || integerDigits <= 0 {
		return 0, nil
	}
	if integerDigits > maxInt64Digits {
		return 0, ErrRange
	}
	ns := d.digits
	for range integerDigits - d.digitCount {
		ns *= 10
	}
	for range d.digitCount - integerDigits {
		ns /= 10
	}
	if ns > math.MaxInt64 {
		return 0, ErrRange
	}
	return int64(ns), nil
}
