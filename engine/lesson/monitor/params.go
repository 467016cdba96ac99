// Package monitor implements the lesson on measuring throughput by batch window. It provides the history of a real or
// simulated event stream, and the built-in stream.
package monitor

import (
	"fmt"

	"github.com/takt/takt/engine/rule"
)

// Params holds the knobs that are specific to the monitor lesson. A benchmark also uses them for its Monitor screen.
type Params struct {
	Batch int   // events in each window
	Surge int64 // rate multiplier during the built-in stream's bursts
}

// ParamsOf returns the monitor's parameters in k, or their zero value.
func ParamsOf(k rule.Knobs) Params { return rule.ParamsOf[Params](k) }

// Validate implements [rule.Params].
func (p Params) Validate() error {
	if p.Batch < 0 || p.Surge < 0 {
		return &rule.RangeError{Reason: fmt.Sprintf("Batch is %d and Surge is %d; both must be >= 0", p.Batch, p.Surge)}
	}
	return nil
}
