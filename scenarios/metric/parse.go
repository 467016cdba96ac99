package metric

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	quantityPattern   = regexp.MustCompile(`^(\$?)(\d+(?:\.\d+)?)([kMG]?)(%|/s|/m|/h|)$`)
	prefixMultipliers = map[string]float64{"": 1, "k": 1e3, "M": 1e6, "G": 1e9}
	periodSeconds     = map[string]float64{"/s": 1, "/m": 60, "/h": 3600}
	unitsBySymbol     = map[string]Unit{"": Dimensionless, "%": Percent, "$": Dollars}
)

// Parse parses a quantity that a user wrote, such as 1.2k, 150ms, 30/m, 5% or $6. It returns false if text is not one.
func Parse(text string) (Value, bool) {
	normalized := strings.ReplaceAll(strings.TrimPrefix(text, "~"), ",", "")
	match := quantityPattern.FindStringSubmatch(normalized)
	if match == nil {
		duration, err := time.ParseDuration(normalized)
		return Value{text, duration.Seconds(), Seconds}, err == nil
	}
	currency, digits, prefix, suffix := match[1], match[2], match[3], match[4]
	number, err := strconv.ParseFloat(digits, 64)
	number *= prefixMultipliers[prefix]
	if seconds, isRate := periodSeconds[suffix]; isRate {
		return Value{text, number / seconds, PerSecond}, err == nil
	}
	unit, isKnown := unitsBySymbol[currency+suffix]
	return Value{text, number, unit}, err == nil && isKnown
}

// String describes the quantities that have unit u, for an error message.
func (u Unit) String() string {
	var descriptions []string
	for _, entry := range []struct {
		unit        Unit
		description string
	}{
		{Seconds, "a time, such as 150ms"},
		{PerSecond, "a rate, such as 10/s"},
		{Percent, "a percentage, such as 5%"},
		{Dollars, "a sum of money, such as $6"},
		{Dimensionless, "a number with no unit"},
	} {
		if u&entry.unit != 0 {
			descriptions = append(descriptions, entry.description)
		}
	}
	return strings.Join(descriptions, ", or ")
}
