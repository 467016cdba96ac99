package poll

import (
	"fmt"
	"time"

	"github.com/takt/takt/engine/rule"
)

// phaseRandomStream is the random number stream for the phases of polling workers.
const phaseRandomStream rule.RandomStream = 64

// Params holds the knobs that are specific to the poll lesson.
type Params struct {
	Interval     time.Duration // how long a polling worker sleeps
	Workers      int           // number of workers in each lane
	Loop         Loop          // when a polling worker sleeps
	BlockTimeout time.Duration // the timeout of a blocking read
	Stagger      bool          // polling workers use evenly spaced time slots

	// These fields affect only how a run is evaluated, not how it executes.
	Price      float64       // price per million round trips; 0 if unset
	WaitBudget time.Duration // maximum acceptable mean pickup time; 0 if unset
}

// Validate implements [rule.Params].
func (p Params) Validate() error {
	if !(p.Price >= 0) {
		return &rule.RangeError{Reason: fmt.Sprintf("Price is %v; it must be >= 0", p.Price)}
	}
	return rule.CheckDuration("WaitBudget", p.WaitBudget)
}

// A Loop selects when a polling worker sleeps.
type Loop uint8

// The polling loops.
const (
	UntilEmpty Loop = iota // sleep only after an empty poll
	EveryTick              // sleep after every poll
)

// A Config holds every knob that the poll lesson reads: the jobs' rate and duration, and [Params].
type Config struct {
	Rate   rule.Rate
	Work   time.Duration
	Jitter rule.Jitter
	Params
}

// ConfigOf returns the poll lesson's settings in knobs.
func ConfigOf(knobs rule.Knobs) Config {
	return Config{Rate: knobs.Rate, Work: knobs.Work, Jitter: knobs.Jitter, Params: rule.ParamsOf[Params](knobs)}
}

// Knobs is the inverse of [ConfigOf].
func (c *Config) Knobs() rule.Knobs {
	return rule.Knobs{Rate: c.Rate, Work: c.Work, Jitter: c.Jitter, Lesson: c.Params}
}

// WorkDuration returns the duration of job n under the given seed.
func (c *Config) WorkDuration(seed uint64, n int64) time.Duration {
	knobs := rule.Knobs{Work: c.Work, Jitter: c.Jitter}
	return knobs.WorkOf(seed, n)
}
