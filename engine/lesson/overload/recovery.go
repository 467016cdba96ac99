package overload

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// A Health is the state of goodput relative to the rate of new requests.
type Health uint8

// The values of Health.
const (
	Undisturbed Health = iota // goodput has kept up, and there has been no stall or burst
	Disturbed                 // a stall or burst is in progress or too recent for its effect to be known
	Collapsed                 // goodput is below 90% of the rate of new requests
	Recovered                 // goodput keeps up again
)

// Recovery describes goodput since the latest stall or burst.
type Recovery struct {
	Health Health
	// DisturbanceEnd is the end of the latest stall, or the time of the latest burst. It is 0 if there has been neither.
	DisturbanceEnd time.Duration
	// Duration is the time from DisturbanceEnd until goodput returned. It is set if Health is Recovered.
	Duration time.Duration
}

// A recoveryDetector is a CUSUM test of goodput against the rate of new requests. Its deficit rises by
// minGoodputFraction for each new request and falls by 1 for each success, between 0 and a threshold.
type recoveryDetector struct {
	deficit, threshold float64
	settlingTime       time.Duration // how long the deficit must stay under the threshold
	responseWindow     time.Duration // how long a disturbance can take to show

	hasErrors      bool          // an attempt has timed out or been rejected since the deficit was last 0
	hasCollapsed   bool          // since the latest disturbance began
	lastDeficitAt  time.Duration // when the deficit was last at the threshold, if hasCollapsed
	isDisturbed    bool
	disturbanceEnd time.Duration
}

const minGoodputFraction = 0.9

// configure scales the detector to config, so that the requests normally in flight are not a deficit.
func (d *recoveryDetector) configure(config *Config) {
	const minThreshold, settlingRequests = 5, 8
	d.threshold = max(minThreshold, config.Rate.PerSecond()*(2*config.Work.Seconds()+0.5))
	d.settlingTime = time.Second
	if config.Rate != (rule.Rate{}) {
		d.settlingTime = max(time.Second, config.Rate.Due(settlingRequests))
	}
	d.responseWindow = d.settlingTime + config.Timeout + config.Work
}

// recordDisturbance records a stall or burst that ends at end.
func (d *recoveryDetector) recordDisturbance(now, end time.Duration) {
	d.hasCollapsed = d.status(now).Health == Collapsed
	d.isDisturbed = true
	d.disturbanceEnd = max(d.disturbanceEnd, end)
}

// recordArrival records a new request that is not part of a burst. A deficit with no errors is only queueing delay.
func (d *recoveryDetector) recordArrival(now time.Duration) {
	d.deficit = min(d.deficit+minGoodputFraction, d.threshold)
	if d.deficit == d.threshold && (d.hasErrors || now < d.disturbanceEnd) {
		d.hasCollapsed = true
		d.lastDeficitAt = now
	}
}

func (d *recoveryDetector) recordSuccess() {
	d.deficit = max(d.deficit-1, 0)
	d.hasErrors = d.hasErrors && d.deficit > 0
}

// status returns the recovery at now.
func (d *recoveryDetector) status(now time.Duration) Recovery {
	recovery := Recovery{Health: Recovered, DisturbanceEnd: d.disturbanceEnd}
	switch {
	case now < d.disturbanceEnd:
		recovery.Health = Disturbed
	case d.hasCollapsed && now < max(d.lastDeficitAt, d.disturbanceEnd)+d.settlingTime:
		recovery.Health = Collapsed
	case d.hasCollapsed:
		recovery.Duration = max(d.lastDeficitAt-d.disturbanceEnd, 0)
	case !d.isDisturbed:
		recovery.Health = Undisturbed
	case now < d.disturbanceEnd+d.responseWindow:
		recovery.Health = Disturbed
	}
	return recovery
}
