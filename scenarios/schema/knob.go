package schema

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/metric"
)

// A Knob describes how the dashboard displays and adjusts a key during a run.
type Knob struct {
	// Presets holds the values that the arrow keys select, in ascending order of Position.
	Presets []string
	// IsCyclic makes the first preset follow the last.
	IsCyclic bool
	// SortKey returns a number that orders the knob's values.
	SortKey func(rule.Knobs) float64
	// ReadValue returns the knob's value. Its Text is in the syntax that the key's parser accepts.
	ReadValue func(rule.Knobs) metric.Value
	// Unit is the set of units that Read may return.
	Unit metric.Unit
	// FormatDisplay, if not nil, converts the Text from Read to the text shown on screen.
	FormatDisplay func(knobs rule.Knobs, text string) string

	// estimateUsage returns the run's approximate usage of the limited resource. It is nil unless the knob is a limit.
	estimateUsage func(rule.Knobs) float64
}

// NewDurationKnob returns a knob for the duration that get returns. A zero duration reads
// as zeroText, which is "0" or "off". presets is a space-separated list.
func NewDurationKnob(get func(rule.Knobs) time.Duration, zeroText, presets string) *Knob {
	return &Knob{
		Presets: strings.Fields(presets), Unit: metric.Seconds,
		SortKey: func(k rule.Knobs) float64 { return float64(get(k)) },
		ReadValue: func(k rule.Knobs) metric.Value {
			switch {
			case get(k) != 0:
				return metric.ExactDuration(get(k))
			case zeroText == OffKeyword:
				return metric.Value{Text: OffKeyword}
			}
			return metric.Value{Text: zeroText, Unit: metric.Seconds}
		},
	}
}

// NewIntegerKnob returns a knob for the integer that get returns. Zero reads as "off". presets is a space-separated list.
func NewIntegerKnob(get func(rule.Knobs) int, presets string) *Knob {
	return &Knob{
		Presets: strings.Fields(presets), Unit: metric.Dimensionless,
		SortKey: func(k rule.Knobs) float64 { return float64(get(k)) },
		ReadValue: func(k rule.Knobs) metric.Value {
			if get(k) == 0 {
				return metric.Value{Text: OffKeyword}
			}
			return metric.Value{Text: strconv.Itoa(get(k)), Number: float64(get(k)), Unit: metric.Dimensionless}
		},
	}
}

// NewChoiceKnob returns a cyclic knob whose value is names[getIndex(knobs)].
func NewChoiceKnob(getIndex func(rule.Knobs) int, names []string) *Knob {
	return &Knob{
		Presets: names, IsCyclic: true,
		SortKey:   func(k rule.Knobs) float64 { return float64(getIndex(k)) },
		ReadValue: func(k rule.Knobs) metric.Value { return metric.Value{Text: names[getIndex(k)]} },
	}
}

// AsLimit returns a copy of k whose highest preset is "off", which disables the limit.
// Lowering a disabled limit selects the highest preset that does not exceed estimateUsage.
func (k *Knob) AsLimit(estimateUsage func(rule.Knobs) float64) *Knob {
	limit := *k
	limit.SortKey = func(knobs rule.Knobs) float64 { return cmp.Or(k.SortKey(knobs), math.Inf(1)) }
	limit.Presets = append(slices.Clone(k.Presets), OffKeyword)
	limit.estimateUsage = estimateUsage
	return &limit
}

// WithPresets returns a copy of k with other presets, which are a space-separated list.
func (k *Knob) WithPresets(presets string) *Knob {
	knob := *k
	knob.Presets = strings.Fields(presets)
	return &knob
}

// WithDisplay returns a copy of k with its Display set to display.
func (k *Knob) WithDisplay(display func(knobs rule.Knobs, text string) string) *Knob {
	displayed := *k
	displayed.FormatDisplay = display
	return &displayed
}

// Label returns the key's name as the dashboard shows it.
func (k *Key) Label() string { return strings.ReplaceAll(k.Name, "-", " ") }

// DisplayValue returns the key's value in knobs as the dashboard shows it. k.Knob must not be nil.
func (k *Key) DisplayValue(knobs rule.Knobs) string {
	text := k.Knob.ReadValue(knobs).Text
	if k.Knob.FormatDisplay != nil {
		return k.Knob.FormatDisplay(knobs, text)
	}
	return text
}

// NextPreset returns the nearest preset above the key's value in knobs, or below it if up is false.
// It returns false if there is none. k.Knob must not be nil.
func (k *Key) NextPreset(knobs rule.Knobs, up bool) (Value, bool) {
	presets := slices.Clone(k.Knob.Presets)
	if !up {
		slices.Reverse(presets)
	}
	current := k.Knob.SortKey(knobs)
	if k.Knob.estimateUsage != nil && math.IsInf(current, 1) && !up {
		current = math.Nextafter(k.Knob.estimateUsage(knobs), current)
	}
	for _, preset := range presets {
		candidate, _ := k.Apply(knobs, preset) // presets are valid
		if position := k.Knob.SortKey(candidate); position != current && position > current == up {
			return Value{Key: k.Name, Text: preset}, true
		}
	}
	return Value{Key: k.Name, Text: presets[0]}, k.Knob.IsCyclic
}

// Apply returns knobs with the key set to text, or the parser's error. k.Knob must not be nil.
func (k *Key) Apply(knobs rule.Knobs, text string) (rule.Knobs, error) {
	var d Draft
	d.Knobs = knobs
	err := k.Parse(&d, text)
	return d.Knobs, err
}
