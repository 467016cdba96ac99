package rule

import (
	"strconv"
	"time"
)

// A Ramp is a linear change of rate. The zero Ramp is no change.
type Ramp struct {
	From float64 // initial rate, in items per second
	Over time.Duration
}

// Remaining returns the part of r that remains after elapsed. to is the ramp's final rate.
func (r Ramp) Remaining(elapsed time.Duration, to Rate) Ramp {
	if elapsed >= r.Over {
		return Ramp{}
	}
	fraction := float64(max(elapsed, 0)) / float64(r.Over)
	return Ramp{From: r.From + fraction*(to.PerSecond()-r.From), Over: r.Over - max(elapsed, 0)}
}

// StartRate returns the ramp's initial rate to three significant digits. For the zero Ramp it returns the final rate,
// to.
func (r Ramp) StartRate(to Rate) Rate {
	if r.Over == 0 {
		return to
	}
	startRate, _ := ParseRate(strconv.FormatFloat(r.From, 'e', 2, 64)) // a rate below the minimum parses as 0
	return startRate
}

// Transient marks r as an intermediate rate of a ramp. The result equals no rate that a change can set, so setting any
// rate is detected as a change.
func (r Rate) Transient() Rate {
	r.isTransient = true
	return r
}
