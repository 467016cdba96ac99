package rule

import (
	"cmp"
	"fmt"
	"time"
)

// Knobs are the settings that can change during a run.
type Knobs struct {
	Rate   Rate
	MaxLag time.Duration // items that are overdue by more than MaxLag are skipped; 0 disables skipping
	Limits

	// Work and Jitter determine the service time of simulated items.
	Work   time.Duration
	Jitter Jitter

	// Lesson holds the parameters that only one of takt's lessons reads. [Pacer] ignores it, and it may be nil.
	Lesson Params
}

// Params are the parameters of one lesson. Each implementation is a comparable struct, so that [Knobs] are comparable.
type Params interface {
	// Validate returns a [*RangeError] for the first parameter that is out of range.
	Validate() error
}

// ParamsOf returns k.Lesson if it is a P, or else the zero P.
func ParamsOf[P Params](k Knobs) P {
	params, _ := k.Lesson.(P)
	return params
}

// UpdateParams sets k.Lesson to [ParamsOf] k, as changed by update.
func UpdateParams[P Params](k *Knobs, update func(*P)) {
	params := ParamsOf[P](*k)
	update(&params)
	k.Lesson = params
}

// Jitter varies simulated work uniformly, by up to ±(Share × work + Length).
type Jitter struct {
	Share  float64
	Length time.Duration
}

// WorkOf returns the service time of simulated item n, including jitter.
func (k *Knobs) WorkOf(seed uint64, n int64) time.Duration {
	if k.Jitter == (Jitter{}) {
		return k.Work
	}
	spread := min(k.Jitter.Share*float64(k.Work)+float64(k.Jitter.Length), float64(k.Work))
	return k.Work + time.Duration(spread*(2*RandomFloat(seed, jitterStream, n)-1))
}

// Check returns a [*RangeError] for the first knob that is out of range.
func (k *Knobs) Check() error {
	err := cmp.Or(CheckDuration("MaxLag", k.MaxLag), CheckDuration("Work", k.Work), CheckDuration("Jitter.Length", k.Jitter.Length))
	if err != nil {
		return err
	}
	if !(k.Jitter.Share >= 0) {
		return &RangeError{fmt.Sprintf("Jitter.Share is %v; it must be >= 0", k.Jitter.Share)}
	}
	if k.Lesson != nil {
		if err := k.Lesson.Validate(); err != nil {
			return err
		}
	}
	return k.Limits.Check()
}

// CheckDuration returns a [*RangeError] that names the parameter, unless value is in [0, Never).
func CheckDuration(parameter string, value time.Duration) error {
	switch {
	case value < 0:
		return &RangeError{fmt.Sprintf("%s is %v; it must be >= 0", parameter, value)}
	case value >= Never:
		return &RangeError{fmt.Sprintf("%s is %v; it must be < Never", parameter, value)}
	}
	return nil
}

// A RangeError reports a parameter that is out of range.
type RangeError struct {
	Reason string
}

func (e *RangeError) Error() string { return "engine: " + e.Reason }
