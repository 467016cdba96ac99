package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/scenarios/schema"
)

const (
	maxSimulatedEvents = 200_000_000
	maxListedItems     = 1_000_000
	maxSimulatedYears  = 100 // the virtual clock overflows after 146 years
)

// CheckSimulationCost returns an error if simulating plan up to time until would take too long.
// If listsItems is true, the lower limit for a report that retains every item applies.
func (s *Settings) CheckSimulationCost(plan engine.Plan, until time.Duration, listsItems bool) error {
	segments := splitIntoSegments(plan, min(until, cmp.Or(plan.Duration, until)))
	eventCount := 0.0
	for _, seg := range segments {
		if seg.Rate == rule.Max {
			return errors.New("--rate max has no meaning on the virtual clock")
		}
		eventCount += s.Definition.EstimateEventRate(seg.Knobs, s.Arrivals) * seg.duration.Seconds()
		if seg.change.Burst > 0 { // a burst costs as much as one second at that rate
			seg.Rate = rule.PerSecond(int64(seg.change.Burst))
			eventCount += s.Definition.EstimateEventRate(seg.Knobs, s.Arrivals)
		}
	}
	flags := "--duration or --rate"
	if plan.Count > 0 {
		eventCount = min(eventCount, estimateEventsForCount(plan, segments))
		flags = "--count or --rate"
	}
	limit := float64(maxSimulatedEvents)
	unitName := "events on the virtual clock"
	if listsItems {
		limit = maxListedItems
		unitName = "items listed"
	}
	if eventCount > limit {
		return fmt.Errorf("this run has about %s %s, over the limit of %s: lower %s", format.Number(eventCount), unitName, format.Number(limit), flags)
	}
	years := s.estimateRunSeconds(plan, segments[len(segments)-1].Knobs, eventCount) / schema.MaxRunDuration.Seconds()
	if until == rule.Never && years > maxSimulatedYears {
		return fmt.Errorf("this run would last about %s years, over the limit of %d: give it fewer items, or let them go faster", format.Number(years), maxSimulatedYears)
	}
	return nil
}

// estimateRunSeconds returns the estimated duration of a run of itemCount items that ends with finalKnobs.
func (s *Settings) estimateRunSeconds(plan engine.Plan, finalKnobs rule.Knobs, itemCount float64) float64 {
	switch {
	case s.Definition.DrainsBacklog:
		return itemCount * computeSecondsPerStart(finalKnobs)
	case plan.Count > 0 && plan.Duration == 0:
		return float64(plan.Count) * max(computeSecondsPerStart(finalKnobs), 1/finalKnobs.Rate.PerSecond())
	}
	return plan.Duration.Seconds()
}

// computeSecondsPerStart returns the mean time between starts when the limits in k are saturated.
func computeSecondsPerStart(k rule.Knobs) float64 {
	seconds := k.Work.Seconds() / float64(cmp.Or(k.Outstanding, sim.MaxRunningItems))
	if k.QPS > 0 {
		return max(seconds, k.Window.Seconds()/float64(k.QPS))
	}
	return seconds
}

// A planSegment is an interval of a run with constant knobs. During a ramp, its Rate is the higher of the two rates.
type planSegment struct {
	rule.Knobs
	duration time.Duration
	change   rule.Change // the change at the start of the segment
}

// splitIntoSegments divides plan, up to time until, at each change and at the end of each ramp.
func splitIntoSegments(plan engine.Plan, until time.Duration) (segments []planSegment) {
	changes := slices.DeleteFunc(slices.Clone(plan.Changes), func(c rule.Change) bool { return c.At > until })
	slices.SortStableFunc(changes, func(a, b rule.Change) int { return cmp.Compare(a.At, b.At) })
	knobs := plan.Knobs
	peakRate := plan.Rate // in effect until rampEnd
	var change rule.Change
	var rampEnd time.Duration
	for _, c := range append(changes, rule.Change{At: until}) {
		rampKnobs := knobs
		splitTime := min(max(rampEnd, change.At), c.At)
		rampKnobs.Rate = peakRate
		segments = append(segments, planSegment{Knobs: rampKnobs, duration: splitTime - change.At}, planSegment{knobs, c.At - splitTime, change})
		change = c
		if c.At >= rampEnd {
			peakRate = knobs.Rate
		}
		previousRate := knobs.Rate
		if c.Turn != nil {
			c.Turn(&knobs)
		}
		if knobs.Rate != previousRate {
			rampEnd = c.At + c.Over
		}
		if knobs.Rate.PerSecond() > peakRate.PerSecond() {
			peakRate = knobs.Rate
		}
	}
	return segments
}

// estimateEventsForCount returns the estimated number of events in a run that ends at plan.Count items. Poisson
// arrivals are generated individually, so those that arrive while the limits block the run also count.
func estimateEventsForCount(plan engine.Plan, segments []planSegment) float64 {
	count := float64(plan.Count)
	if plan.Arrivals == rule.Even {
		return count
	}
	var maxRate, maxSecondsPerStart, stallSeconds float64
	for _, seg := range segments {
		maxRate = max(maxRate, seg.Rate.PerSecond())
		stallSeconds += (seg.change.Stall + seg.change.StallGenerator).Seconds()
		maxSecondsPerStart = max(maxSecondsPerStart, computeSecondsPerStart(seg.Knobs))
	}
	return max(count, maxRate*(count*maxSecondsPerStart+stallSeconds))
}
