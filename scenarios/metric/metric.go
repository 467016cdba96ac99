package metric

import (
	"maps"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Sample is one lane of a trace at one instant.
type Sample struct {
	trace.Frame
	Trace *trace.Trace
	Lane  *trace.Lane
	Knobs rule.Knobs // the knobs in effect at Time
	Time  time.Duration
	// NonBlocking makes a slow metric return [Undefined] until it has been computed in the background.
	NonBlocking bool
}

// A Metric computes a [Value] from a [Sample].
type Metric struct {
	// Unit is the set of units that Compute may return. It is zero if the metric is not a quantity.
	Unit    Unit
	Compute func(Sample) Value
}

// NewCount returns a metric whose value is the [Count] of count's result.
func NewCount(count func(Sample) int64) Metric {
	return Metric{Dimensionless, func(s Sample) Value { return Count(count(s)) }}
}

// NewDuration returns a metric whose value is the [Duration] of duration's result.
func NewDuration(duration func(Sample) time.Duration) Metric {
	return Metric{Seconds, func(s Sample) Value { return Duration(duration(s)) }}
}

// NewRate returns a metric whose value is the [Rate] of perSecond's result.
func NewRate(perSecond func(Sample) float64) Metric {
	return Metric{PerSecond, func(s Sample) Value { return Rate(perSecond(s)) }}
}

// A Set maps names to metrics.
type Set map[string]Metric

// Merge returns the union of sets. A later set takes precedence.
func Merge(sets ...Set) Set {
	merged := Set{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	return merged
}

// QualifyByLane returns the metrics of set once for each lane, under the names LANE.NAME. Each reads the lane of that name.
func (set Set) QualifyByLane(laneNames ...string) Set {
	qualified := Set{}
	for _, laneName := range laneNames {
		for name, m := range set {
			qualified[laneName+"."+name] = Metric{m.Unit, func(s Sample) Value {
				i := slices.IndexFunc(s.Trace.Lanes, func(lane trace.Lane) bool { return lane.Name == laneName })
				if i < 0 {
					return Undefined()
				}
				s.Lane = &s.Trace.Lanes[i]
				s.Frame = s.Lane.StateAt(s.Time)
				return m.Compute(s)
			}}
		}
	}
	return qualified
}

// Names returns the names in set, sorted.
func (set Set) Names() []string { return slices.Sorted(maps.Keys(set)) }

// NewSample returns the sample of the last lane of t at time at.
func NewSample(t *trace.Trace, at time.Duration, nonBlocking bool) Sample {
	lane := &t.Lanes[len(t.Lanes)-1]
	return Sample{Frame: lane.StateAt(at), Trace: t, Lane: lane, Knobs: t.KnobsAt(at), Time: at, NonBlocking: nonBlocking}
}
