package rule

import (
	"cmp"
	"fmt"
	"time"
)

// An Offer is one simulated item.
type Offer struct {
	At     time.Duration
	Length time.Duration // the item's service time; negative to use [Knobs.WorkOf]
}

// A Change is a modification of a run at time At. Fields with zero values have no effect.
type Change struct {
	At             time.Duration
	Turn           func(*Knobs)  // updates the knobs; it may also be called on a copy, for validation
	Over           time.Duration // duration of the ramp to the new rate
	Stall          time.Duration // duration for which simulated work stalls
	StallGenerator time.Duration // duration for which the generator starts no item
	Burst          int           // number of extra items to offer at once
	Label, Say     string        // axis label and caption of the change's mark in the trace
}

// ApplyTo returns knobs after the change, and a [*RangeError] if the change or the result is invalid.
func (c Change) ApplyTo(knobs Knobs) (Knobs, error) {
	err := cmp.Or(CheckDuration("Change.At", c.At), CheckDuration("Change.Over", c.Over),
		CheckDuration("Change.Stall", c.Stall), CheckDuration("Change.StallGenerator", c.StallGenerator))
	if err != nil {
		return knobs, err
	}
	if c.Burst < 0 {
		return knobs, &RangeError{fmt.Sprintf("Change.Burst is %d; it must be >= 0", c.Burst)}
	}
	if c.Turn != nil {
		c.Turn(&knobs)
	}
	return knobs, knobs.Check()
}

// An Update is an applied [Change], with the knobs before and after it. The two rates differ if and only if the change
// set a rate.
type Update struct {
	Change
	Previous, Knobs Knobs
}
