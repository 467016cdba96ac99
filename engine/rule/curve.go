package rule

import (
	"math"
	"time"
)

// A schedulePosition is a distance along a schedule, in items. Separate integer and fractional parts keep item indexes exact in
// a run of any duration.
type schedulePosition struct {
	integer  int64
	fraction float64 // in [0, 1)
}

func (p schedulePosition) add(items float64) schedulePosition {
	sum := p.fraction + items
	carry := math.Floor(sum)
	return schedulePosition{p.integer + int64(carry), sum - carry}
}

func (p schedulePosition) subtract(q schedulePosition) schedulePosition {
	d := schedulePosition{p.integer - q.integer, p.fraction - q.fraction}
	if d.fraction < 0 {
		d.integer, d.fraction = d.integer-1, d.fraction+1
	}
	return d
}

func (p schedulePosition) isBefore(q schedulePosition) bool {
	return p.integer < q.integer || p.integer == q.integer && p.fraction < q.fraction
}

func (p schedulePosition) toFloat() float64 { return float64(p.integer) + p.fraction }

// A rateSegment is a time interval with a constant rate or one linear ramp.
type rateSegment struct {
	startTime     time.Duration
	startPosition schedulePosition
	rate          Rate    // used when slope is 0
	startRate     float64 // items per second at startTime, when slope is not 0
	slope         float64 // change in rate, in items per second per second
}

func (s *rateSegment) positionAt(t time.Duration) schedulePosition {
	if s.slope == 0 {
		elapsedItems := s.rate.positionAfter(t - s.startTime)
		return schedulePosition{s.startPosition.integer + elapsedItems.integer, s.startPosition.fraction}.add(elapsedItems.fraction)
	}
	// Rounding removes the float error that would turn 250 items into 250.00000000000003.
	const resolution = 1 << 20
	elapsed := (t - s.startTime).Seconds()
	return s.startPosition.add(math.Round((s.startRate+s.slope*elapsed/2)*elapsed*resolution) / resolution)
}

func (s *rateSegment) timeAt(p schedulePosition) time.Duration {
	offsetItems := p.subtract(s.startPosition)
	if s.slope == 0 {
		offset := s.rate.Due(offsetItems.integer)
		if offset < Never && offsetItems.fraction > 0 {
			offset += time.Duration(offsetItems.fraction * float64(s.rate.period) / float64(s.rate.count))
		}
		return min(s.startTime+offset, Never)
	}
	items := offsetItems.toFloat()
	if items == 0 {
		return s.startTime
	}
	endRate := math.Sqrt(max(0, s.startRate*s.startRate+2*s.slope*items))
	return s.startTime + time.Duration(2*items/(s.startRate+endRate)*1e9)
}

// A rateCurve is the integral of a changing rate: the number of items scheduled by each instant. It is never empty, and
// its last segment has a constant rate.
type rateCurve []rateSegment

func (c rateCurve) segmentAt(t time.Duration) *rateSegment {
	i := len(c) - 1
	for i > 0 && c[i].startTime > t {
		i--
	}
	return &c[i]
}

func (c rateCurve) positionAt(t time.Duration) schedulePosition {
	s := c.segmentAt(t)
	return s.positionAt(max(t, s.startTime))
}

func (c rateCurve) rateAt(t time.Duration) float64 {
	s := c.segmentAt(t)
	if s.slope == 0 {
		return s.rate.PerSecond()
	}
	return s.startRate + s.slope*(t-s.startTime).Seconds()
}

func (c rateCurve) timeAt(p schedulePosition) time.Duration {
	i, latest := len(c)-1, Never
	for i > 0 && p.isBefore(c[i].startPosition) {
		i, latest = i-1, c[i].startTime
	}
	return min(c[i].timeAt(p), latest)
}

// withRate returns the curve that changes to rate at now, linearly over rampDuration. Earlier segments are retained, so
// the change does not alter the backlog.
func (c rateCurve) withRate(now time.Duration, rate Rate, rampDuration time.Duration) rateCurve {
	current, currentRate := c.positionAt(now), c.rateAt(now)
	for len(c) > 0 && c[len(c)-1].startTime >= now {
		c = c[:len(c)-1]
	}
	if rateChange := rate.PerSecond() - currentRate; rampDuration > 0 && rateChange != 0 {
		ramp := rateSegment{startTime: now, startPosition: current, startRate: currentRate, slope: rateChange / rampDuration.Seconds()}
		c = append(c, ramp)
		now += rampDuration
		current = ramp.positionAt(now)
	}
	return append(c, rateSegment{startTime: now, startPosition: current, rate: rate})
}
