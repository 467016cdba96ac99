package recorder

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// A delayStats attributes the time that items waited to start to its causes.
type delayStats struct {
	delayByCause [rule.ByGenerator + 1]time.Duration // the total delay of the run, indexed by cause

	// These are the delays by cause since an item last started with no backlog.
	recentGeneratorDelay, recentLimitDelay time.Duration
	maxGeneratorLag                        time.Duration // see [trace.Summary.GeneratorLag]
}

// recordDelay splits the delay of an item into two parts. The time from max(due, lastStartTime) to allowed is attributed to cause,
// and the time from allowed to now is attributed to the generator.
func (d *delayStats) recordDelay(due, lastStart, allowed time.Duration, cause rule.Cause, now time.Duration) {
	from := min(max(due, lastStart), now)
	allowed = min(max(allowed, from), now)
	d.delayByCause[cause] += allowed - from
	d.delayByCause[rule.ByGenerator] += now - allowed

	lag := now - due
	if due >= lastStart { // there was no backlog
		d.recentGeneratorDelay, d.recentLimitDelay = 0, 0
	}
	d.recentGeneratorDelay += now - allowed
	if cause == rule.ByGenerator {
		d.recentGeneratorDelay += allowed - from
	} else {
		d.recentLimitDelay += allowed - from
	}
	if lag > d.maxGeneratorLag && d.recentGeneratorDelay > 0 {
		fraction := float64(d.recentGeneratorDelay) / float64(d.recentGeneratorDelay+d.recentLimitDelay)
		d.maxGeneratorLag = max(d.maxGeneratorLag, time.Duration(fraction*float64(lag)))
	}
}
