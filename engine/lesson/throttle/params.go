// Package throttle implements the lesson on concurrency limits and rate limits, and compares rate-limiting algorithms.
package throttle

import (
	"fmt"

	"github.com/takt/takt/engine/rule"
)

// Params holds the knobs that are specific to the throttle lesson.
type Params struct {
	Limiter rule.Algorithm // the rate-limiting algorithm
}

// ParamsOf returns the throttle lesson's parameters in k, or their zero value.
func ParamsOf(k rule.Knobs) Params { return rule.ParamsOf[Params](k) }

// Validate implements [rule.Params].
func (p Params) Validate() error {
	if p.Limiter > rule.TokenBucket {
		return &rule.RangeError{Reason: fmt.Sprintf("Limiter is %d; it must be Rolling, Fixed or Bucket", p.Limiter)}
	}
	return nil
}
