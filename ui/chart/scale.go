package chart

import (
	"math"
	"strconv"
)

// NiceCeiling returns the smallest value of the form 1, 2 or 5 times a power of ten that is at least x. An axis maximum
// rounded this way is stable while the data changes.
func NiceCeiling(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return 1
	}
	decade := math.Pow10(int(math.Floor(math.Log10(x))))
	for _, multiple := range []float64{1, 2, 5} {
		if x <= multiple*decade*(1+1e-9) {
			return multiple * decade
		}
	}
	return 10 * decade
}

// MaxValue returns the largest value in any series, ignoring NaN, and at least 0.
func MaxValue(series ...[]float64) (maxValue float64) {
	for _, values := range series {
		for _, v := range values {
			if v > maxValue {
				maxValue = v
			}
		}
	}
	return maxValue
}

// A Scale is the range of an axis.
type Scale struct {
	Min, Max      float64
	IsLogarithmic bool                 // the scale is logarithmic; requires Min > 0
	FormatLabel   func(float64) string // nil for an axis with no labels
}

// FormatNumber formats v with at most six significant digits and no exponent, for use as a [Scale] label.
func FormatNumber(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Normalize maps v to 0 at s.Min and 1 at s.Max. The result is finite, or NaN if v is NaN or the range is empty.
func (s Scale) Normalize(v float64) float64 {
	const maxMagnitude = 1e6
	low, high := s.Min, s.Max
	if s.IsLogarithmic {
		v, low, high = math.Log(max(v, 0)), math.Log(low), math.Log(high)
	}
	if !(high > low) {
		return math.NaN()
	}
	return min(max((v-low)/(high-low), -maxMagnitude), maxMagnitude)
}

// computeTicks returns round values within the scale, with at most n intervals between them.
func (s Scale) computeTicks(n int) (values []float64) {
	n = max(n, 1)
	low, high := s.Min, s.Max
	step := NiceCeiling((high - low) / float64(n))
	useDecades := s.IsLogarithmic && high >= 10*low
	if useDecades {
		low, high = math.Log10(low), math.Log10(high)
		step = math.Ceil((high-low)/float64(n) - 1e-9)
	}
	first := math.Ceil(low/step - 1e-9)
	for i := range n + 1 {
		v := (first + float64(i)) * step
		if useDecades {
			v = math.Pow(10, v)
		}
		if isInUnitRange(s.Normalize(v)) {
			values = append(values, v)
		}
	}
	if len(values) < 2 && isInUnitRange(s.Normalize(s.Max)) {
		return []float64{s.Min, s.Max}
	}
	return values
}

func isInUnitRange(fraction float64) bool { return fraction >= -1e-9 && fraction <= 1+1e-9 }

// clampFraction clamps fraction to the range 0 to 1. It returns 0 for NaN.
func clampFraction(fraction float64) float64 {
	if !(fraction > 0) {
		return 0
	}
	return min(fraction, 1)
}

// cacheKeyFields returns the fields of s that affect drawing, in a comparable form for cache keys.
func (s Scale) cacheKeyFields() (b struct {
	min, max uint64
	log      bool
}) {
	b.min, b.max = math.Float64bits(s.Min), math.Float64bits(s.Max)
	b.log = s.IsLogarithmic
	return b
}
