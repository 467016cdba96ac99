package tour

import (
	"regexp"
	"strings"

	"github.com/takt/takt/scenarios/metric"
)

var placeholderPattern = regexp.MustCompile(`\{[A-Za-z][\w.-]{0,40}\}`)

// ListMetricNames returns the name in each {metric} placeholder of caption.
func ListMetricNames(caption string) []string {
	names := placeholderPattern.FindAllString(caption, -1)
	for i, placeholder := range names {
		names[i] = strings.Trim(placeholder, "{}")
	}
	return names
}

// ExpandPlaceholders replaces each placeholder in caption with the value of that metric for sample. Unknown names are left unchanged.
func ExpandPlaceholders(caption string, metrics metric.Set, sample metric.Sample) string {
	return placeholderPattern.ReplaceAllStringFunc(caption, func(placeholder string) string {
		if m, ok := metrics[strings.Trim(placeholder, "{}")]; ok {
			return m.Compute(sample).Text
		}
		return placeholder
	})
}

// ExpandForLayout replaces each placeholder in caption with filler as wide as a long value.
func ExpandForLayout(caption string) string {
	return placeholderPattern.ReplaceAllString(caption, "000000")
}
