package kinds

import (
	"strings"
	"time"

	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// Pace is the lesson that compares three ways to loop at a rate.
const Pace Kind = "pace"

func definePace() *schema.Definition {
	laneMetrics := metric.Merge(scheduleMetrics, paceLoopMetrics).QualifyByLane(rule.FixedSleep.String(), rule.SubtractWork.String(), rule.CatchUp.String())
	return addCommonKeysAndMetrics(schema.Definition{
		Name: string(Pace),
		Command: schema.Command{
			Summary: "three ways to loop at a rate, racing",
			Examples: []string{
				"takt pace --rate 20 --work 10ms  watch it live",
				"takt pace --stall 500ms@2s --json  count what each loop starts",
				"takt pace --snapshot 4s  print the screen",
			},
		},
		Keys: schema.Table{
			rateKey, durationKey, arrivalsKey, maxLagKey, workKey, jitterKey, overheadKey, hiccupKey, stallKey, stallGeneratorKey, seedKey,
		},
		Knobs:             schema.Table{rateKey, workKey, hiccupKey, overheadKey, jitterKey, maxLagKey},
		Metrics:           metric.Merge(laneMetrics, metric.Set{"due": scheduleMetrics["due"]}),
		Components:        strings.Fields("fixed-sleep subtract-work catch-up lanes sleeps code debt words name rate owed due values"),
		Views:             strings.Fields("loops debt"),
		NewModel:          pace.NewModel,
		EstimateEventRate: estimatePaceEventRate,
	})
}

var (
	overheadKey = &schema.Key{
		Name: "overhead", Example: "3ms", Help: "delay outside a loop's timed block", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(0, schema.MaxWorkDuration, func(p *pace.Params) *time.Duration { return &p.Overhead }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return pace.ParamsOf(k).Overhead }, "0",
			"0 100us 1ms 2ms 3ms 5ms 10ms 20ms 50ms"),
	}
	hiccupKey = &schema.Key{
		Name: "hiccup", Example: "400ms", Help: "the length of an occasional long turn", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(0, schema.MaxWorkDuration, func(p *pace.Params) *time.Duration { return &p.Hiccup }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return pace.ParamsOf(k).Hiccup }, schema.OffKeyword,
			"0 100ms 200ms 300ms 400ms 500ms 600ms 800ms 1s 2s"),
	}
)

var paceLoopMetrics = metric.Set{
	"no-sleep":   metric.NewCount(func(s metric.Sample) int64 { return pace.FrameStateOf(s.Frame).NoSleepCount }),
	"interval":   metric.NewDuration(func(s metric.Sample) time.Duration { return s.Knobs.Rate.Interval() }),
	"turn-end":   newIterationMetric(func(it pace.Iteration) time.Duration { return it.End }),
	"turn-due":   newIterationMetric(func(it pace.Iteration) time.Duration { return it.NextDue }),
	"turn-sleep": newIterationMetric(func(it pace.Iteration) time.Duration { return max(it.SleepDuration(), 0) }),
	"turn-late":  newIterationMetric(func(it pace.Iteration) time.Duration { return max(-it.SleepDuration(), 0) }),
}

// newIterationMetric returns a metric that applies get to the latest iteration that a loop has finished.
func newIterationMetric(get func(pace.Iteration) time.Duration) metric.Metric {
	return metric.Metric{Unit: metric.Seconds, Compute: func(s metric.Sample) metric.Value {
		if iteration, ok := pace.StateOf(s.Lane).IterationOf(s.Ended() + s.Skipped - 1); ok && iteration.NextDue != rule.Never {
			return metric.Duration(get(iteration))
		}
		return metric.Undefined()
	}}
}

func estimatePaceEventRate(k rule.Knobs, arrivals rule.Arrivals) float64 {
	const loopCount = 3
	if arrivals == rule.Even {
		return loopCount * min(k.Rate.PerSecond(), 1/(k.Work+pace.ParamsOf(k).Overhead).Seconds())
	}
	return loopCount * k.Rate.PerSecond()
}
