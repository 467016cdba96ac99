// Package pace implements the lesson that compares three rate-limited loops on the same workload.
package pace

import (
	"cmp"
	"time"

	"github.com/takt/takt/engine/rule"
)

// hiccupRandomStream is the random number stream for the times of hiccups.
const hiccupRandomStream rule.RandomStream = 3

// Params holds the knobs that are specific to the pace lesson.
type Params struct {
	Overhead time.Duration // time outside a loop's timed block
	Hiccup   time.Duration // duration of an occasional long iteration; 0 for none
}

// ParamsOf returns the pace lesson's parameters in k, or their zero value.
func ParamsOf(k rule.Knobs) Params { return rule.ParamsOf[Params](k) }

// Validate implements [rule.Params].
func (p Params) Validate() error {
	return cmp.Or(rule.CheckDuration("Overhead", p.Overhead), rule.CheckDuration("Hiccup", p.Hiccup))
}
