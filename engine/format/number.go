// Package format formats numbers, durations and untrusted text for display.
package format

import (
	"math"
	"strconv"
)

// UndefinedText is displayed for a metric that has no value.
const UndefinedText = "-"

// Number formats x to three significant digits with an SI suffix, such as 0.05, 7.4, 125 or 12.4k.
func Number(x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return UndefinedText
	}
	for _, suffix := range []string{"", "k", "M", "G"} {
		if x < 999.5 {
			return formatThreeSignificantDigits(x) + suffix
		}
		x /= 1000
	}
	return formatThreeSignificantDigits(x) + "T"
}

// Rate formats a rate, such as 12.4k/s. A rate below 0.1/s is formatted per minute or per hour.
func Rate(perSecond float64) string {
	switch {
	case math.IsNaN(perSecond) || math.IsInf(perSecond, 0):
		return UndefinedText
	case perSecond > 0 && perSecond < 0.01:
		return Number(perSecond*3600) + "/h"
	case perSecond > 0 && perSecond < 0.1:
		return Number(perSecond*60) + "/m"
	}
	return Number(perSecond) + "/s"
}

// Count formats n exactly up to 99,999, and to three significant digits above that.
func Count(n int64) string {
	if n >= 100_000 {
		return Number(float64(n))
	}
	return Integer(n)
}

// Integer formats n exactly, with commas as thousands separators.
func Integer(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Percent formats fraction as a percentage: 0.025 is 2.5%.
func Percent(fraction float64) string { return Number(100*fraction) + "%" }

// Dollars formats amount in dollars and cents, or to three significant digits from $1,000.
func Dollars(amount float64) string {
	switch {
	case amount > 0 && amount < 0.005:
		return "<$0.01"
	case amount < 999.995:
		return "$" + strconv.FormatFloat(amount, 'f', 2, 64)
	}
	return "$" + Number(amount)
}

// Plural formats n followed by noun in the matching number, such as "1 item" or "3 items".
func Plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// formatThreeSignificantDigits formats x, which is below 1,000, to three significant digits and at most two decimals.
func formatThreeSignificantDigits(x float64) string {
	decimals := 2
	if x >= 99.95 {
		decimals = 0
	} else if x >= 9.995 {
		decimals = 1
	}
	scale := math.Pow10(decimals)
	return strconv.FormatFloat(math.Round(x*scale)/scale, 'f', -1, 64)
}
