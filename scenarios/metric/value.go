// Package metric defines the typed quantities that captions display and that goals compare.
package metric

import (
	"cmp"
	"math"
	"time"

	"github.com/takt/takt/engine/format"
)

// A Unit is a set of dimensions. A [Value] has at most one, and a [Metric] may have several.
type Unit uint8

// The units. The zero Unit marks a value that is not a quantity, such as the name of an algorithm.
const (
	Dimensionless Unit = 1 << iota
	Seconds
	PerSecond
	Percent
	Dollars
)

// A Value is a quantity together with its display text.
type Value struct {
	Text string
	// Number is rounded to the precision of Text, so that a comparison agrees with what the user sees.
	Number float64
	// Unit is the unit of Number, or zero if the value has no number.
	Unit Unit
}

// Undefined returns the value of a metric that has no data.
func Undefined() Value { return Value{Text: format.UndefinedText} }

// Count returns n as formatted by [format.Count].
func Count(n int64) Value {
	const maxExactCount = 99_999
	if n > maxExactCount {
		return Number(float64(n))
	}
	return Value{format.Count(n), float64(n), Dimensionless}
}

// Number returns x as formatted by [format.Number].
func Number(x float64) Value {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Undefined()
	}
	return Value{format.Number(x), roundWithSIPrefix(x), Dimensionless}
}

// Rate returns perSecond as formatted by [format.Rate], which shows a low rate per minute or per hour.
func Rate(perSecond float64) Value {
	periodSeconds := 1.0
	switch {
	case math.IsNaN(perSecond) || math.IsInf(perSecond, 0):
		return Undefined()
	case perSecond < 0.01:
		periodSeconds = time.Hour.Seconds()
	case perSecond < 0.1:
		periodSeconds = time.Minute.Seconds()
	}
	return Value{format.Rate(perSecond), roundWithSIPrefix(perSecond*periodSeconds) / periodSeconds, PerSecond}
}

// Duration returns d as formatted by [format.Duration].
func Duration(d time.Duration) Value {
	var seconds float64
	switch {
	case d <= 0:
	case d < 100*time.Second:
		seconds = roundWithSIPrefix(float64(d)) / float64(time.Second)
	case d.Round(time.Second) < time.Hour:
		seconds = d.Round(time.Second).Seconds()
	default:
		seconds = d.Round(time.Minute).Seconds()
	}
	return Value{format.Duration(d), seconds, Seconds}
}

// ExactDuration returns d without rounding, as formatted by [format.ExactDuration].
func ExactDuration(d time.Duration) Value {
	return Value{format.ExactDuration(d), d.Seconds(), Seconds}
}

// Money returns an amount of dollars as formatted by [format.Dollars].
func Money(dollars float64) Value {
	const cent = 0.01
	v := Value{Text: format.Dollars(dollars), Unit: Dollars}
	switch {
	case math.IsNaN(dollars) || math.IsInf(dollars, 0):
		v.Unit = 0
	case dollars > 0 && dollars < cent/2:
		v.Number = ValueJustBelow(cent)
	case dollars < 1000-cent/2:
		v.Number = RoundToDecimals(dollars, 2)
	default:
		v.Number = roundWithSIPrefix(dollars)
	}
	return v
}

// ValueJustBelow returns the number that represents a value displayed as "<limit".
func ValueJustBelow(limit float64) float64 { return limit * (1 - 10*relativeTolerance) }

// RoundToDecimals rounds x to decimalCount decimal places exactly as the %f verb does.
func RoundToDecimals(x float64, decimalCount int) float64 {
	scale := math.Pow10(decimalCount)
	scaled := x * scale
	// The product may have been rounded onto a tie. Its rounding error says which side the exact product is on.
	if roundingError := math.FMA(x, scale, -scaled); roundingError != 0 && scaled-math.Floor(scaled) == 0.5 {
		scaled += math.Copysign(0.25, roundingError)
	}
	return math.RoundToEven(scaled) / scale
}

// roundWithSIPrefix divides x by the power of 1000 that its SI prefix stands for, rounds it to
// three digits with at most two decimal places, and multiplies it back.
func roundWithSIPrefix(x float64) float64 {
	multiplier := 1.0
	for x >= 999.5 {
		x /= 1000
		multiplier *= 1000
	}
	scale := 100.0
	if x >= 99.95 {
		scale = 1
	} else if x >= 9.995 {
		scale = 10
	}
	return math.Round(x*scale) / scale * multiplier
}

// relativeTolerance is the relative difference below which two numbers are equal. It absorbs
// the floating-point error between equivalent spellings such as 1.1k and 1,100.
const relativeTolerance = 1e-14

// Compare returns -1, 0 or +1 as v.Number is less than, equal to or greater than other.Number. It ignores their units.
func (v Value) Compare(other Value) int {
	if math.Abs(v.Number-other.Number) <= relativeTolerance*math.Abs(other.Number) {
		return 0
	}
	return cmp.Compare(v.Number, other.Number)
}
