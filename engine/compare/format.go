package compare

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
)

// FormatValue formats value in the unit of m's kind.
func (m Metric) FormatValue(value float64) string {
	switch {
	case math.IsNaN(value):
		return format.UndefinedText
	case m.Kind == KindRate:
		return format.Rate(value)
	case m.Kind == KindErrors:
		return format.Percent(value)
	}
	return format.Duration(time.Duration(value))
}

// formatPercent formats fraction as a percentage, without an exponent even if it is large.
func formatPercent(fraction float64) string {
	switch {
	case math.IsNaN(fraction) || fraction > 1e15:
		return format.UndefinedText
	case fraction >= 9.99:
		return format.Integer(int64(math.Round(100*fraction))) + "%"
	}
	return format.Percent(fraction)
}

// FormatNoise formats the noise as a percentage.
func (m Metric) FormatNoise() string { return formatPercent(m.Noise) }

// FormatChange formats the change as a signed percentage.
func (m Metric) FormatChange() string {
	change := m.Change()
	size := formatPercent(math.Abs(change))
	switch {
	case size == format.UndefinedText:
		return format.UndefinedText
	case size == "0%":
		return size
	case change < 0:
		return "-" + size
	}
	return "+" + size
}
