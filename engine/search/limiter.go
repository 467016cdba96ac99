package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/trace"
)

// A RateLimiter is a token bucket in the target, inferred from the stages that emptied it.
type RateLimiter struct {
	Rate  float64 // tokens per second
	Burst float64 // tokens; a lower bound if the bucket was never full
}

// limiterTolerance is the maximum ratio of a sustainable rate to a limiter's estimated rate.
const limiterTolerance = 1.01

// allowsRate reports whether a rate is sustainable. A nil limiter allows every rate.
func (l *RateLimiter) allowsRate(rate float64) bool {
	return l == nil || rate <= l.Rate*limiterTolerance
}

func (s Stage) hasRateLimitStatus() bool {
	return slices.ContainsFunc(s.FindStats("").Outcomes, func(o trace.OutcomeCount) bool { return o.Failed && strings.HasPrefix(o.Name, "429") })
}

// A tokenUsageLog records the successes of every trial on the search's clock, since a bucket's level carries over between trials.
type tokenUsageLog struct {
	points       []tokenUsagePoint // in time order; usage is interpolated linearly between points
	saturations  []saturationInterval
	successCount int64
}

// addTrial records the finished stage s, and its saturation interval unless saturated is nil.
func (u *tokenUsageLog) addTrial(s Stage, saturated *saturationInterval) {
	u.points = append(u.points, tokenUsagePoint{s.StartTime, u.successCount})
	if saturated != nil {
		shifted := *saturated
		shifted.from = tokenUsagePoint{s.StartTime + shifted.from.at, u.successCount + shifted.from.successCount}
		shifted.to = tokenUsagePoint{s.StartTime + shifted.to.at, u.successCount + shifted.to.successCount}
		u.saturations = append(u.saturations, shifted)
		u.points = append(u.points, shifted.from, shifted.to)
	}
	u.successCount += s.Stats[0].OK
	u.points = append(u.points, tokenUsagePoint{s.StartTime + s.Elapsed, u.successCount})
}

// computeTokenDeficits returns the token deficit at each point for a bucket that refills at rate, and the maximum deficit.
func (u *tokenUsageLog) computeTokenDeficits(rate float64) (deficits map[tokenUsagePoint]float64, maxDeficit float64) {
	deficits = map[tokenUsagePoint]float64{}
	var previous tokenUsagePoint
	var deficit float64
	for _, p := range u.points {
		deficit = max(deficit+float64(p.successCount-previous.successCount)-rate*(p.at-previous.at).Seconds(), 0)
		deficits[p] = deficit
		maxDeficit = max(maxDeficit, deficit)
		previous = p
	}
	return deficits, maxDeficit
}

// selectConsistentSaturations returns the steady saturation intervals whose success rate matches the median. It returns nil unless
// they are at least half of all intervals and differ in offered rate, which excludes a target that drops a fixed
// fraction or degrades with load.
func (u *tokenUsageLog) selectConsistentSaturations() []saturationInterval {
	const countError, rateError, minOfferedRatio = 2, 0.05, 1.1
	steady := slices.DeleteFunc(slices.Clone(u.saturations), func(s saturationInterval) bool { return !s.isSteady })
	if len(steady) == 0 {
		return nil
	}
	var rates []float64
	for _, s := range steady {
		rates = append(rates, computeSuccessRate(s.from, s.to))
	}
	slices.Sort(rates)
	median := rates[len(rates)/2]
	steady = slices.DeleteFunc(steady, func(s saturationInterval) bool {
		expected := median * (s.to.at - s.from.at).Seconds()
		return math.Abs(float64(s.to.successCount-s.from.successCount)-expected) > countError+rateError*expected
	})
	byOfferedRate := func(a, b saturationInterval) int { return cmp.Compare(a.offeredRate, b.offeredRate) }
	if 2*len(steady) < len(u.saturations) ||
		slices.MaxFunc(steady, byOfferedRate).offeredRate < minOfferedRatio*slices.MinFunc(steady, byOfferedRate).offeredRate {
		return nil
	}
	return steady
}

// estimateRefillRate returns the success rate within the saturation intervals. For precision, the gap between two
// intervals is included if the bucket stayed well below capacity, because no token was discarded during that gap.
func (u *tokenUsageLog) estimateRefillRate(saturations []saturationInterval) float64 {
	var total tokenUsagePoint
	add := func(from, to tokenUsagePoint) {
		total.successCount += to.successCount - from.successCount
		total.at += to.at - from.at
	}
	for _, s := range saturations {
		add(s.from, s.to)
	}
	rate := computeSuccessRate(tokenUsagePoint{}, total)
	deficits, burst := u.computeTokenDeficits(rate)
	for i, next := range saturations[1:] {
		from := saturations[i].to
		if !slices.ContainsFunc(u.points, func(p tokenUsagePoint) bool { return from.at < p.at && p.at < next.from.at && deficits[p] < burst/4+1 }) {
			add(from, next.from)
		}
	}
	return computeSuccessRate(tokenUsagePoint{}, total)
}

// inferLimiter returns the token bucket that explains the saturations, or nil. A bucket with a very small burst behaves like
// a saturated server, so it is inferred only if hasRateLimitStatus is set, meaning that the target returned 429.
func (u *tokenUsageLog) inferLimiter(hasRateLimitStatus bool) *RateLimiter {
	const minBurst, minBurstDuration, maxRateError = 5, 500 * time.Millisecond, 0.2
	const minEmptyFraction, jitterSeconds = 0.75, 0.05
	saturations := u.selectConsistentSaturations()
	if saturations == nil {
		return nil
	}
	rate := u.estimateRefillRate(saturations)
	deficits, burst := u.computeTokenDeficits(rate)
	var sum float64
	for _, s := range saturations {
		// A token bucket is empty at the start of every saturation interval. This check excludes a server whose throughput
		// collapses under overload.
		if deficits[s.from] < minEmptyFraction*burst-minBurst-jitterSeconds*rate {
			return nil
		}
		sum += deficits[s.from]
	}
	firstSaturationRate := computeSuccessRate(saturations[0].from, saturations[0].to)
	if math.Abs(rate/firstSaturationRate-1) > maxRateError+2/float64(saturations[0].to.successCount-saturations[0].from.successCount) {
		return nil // the rate between saturation intervals is inconsistent with the rate within them
	}
	burst = sum / float64(len(saturations))
	if !hasRateLimitStatus && burst < max(minBurst, rate*minBurstDuration.Seconds()) {
		return nil
	}
	return &RateLimiter{Rate: rate, Burst: max(math.Round(burst), 1)}
}
