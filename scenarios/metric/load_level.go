package metric

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A LoadLevel is an interval of a run during which the target rate is constant.
type LoadLevel struct {
	Rate         rule.Rate
	StartedCount int64         // the number of items that started in the interval
	MeanWait     time.Duration // the mean lag of those items, from due time to start
}

// ComputeLoadLevels returns the load levels of t up to time at, oldest first. There is at least one.
func ComputeLoadLevels(t *trace.Trace, at time.Duration) []LoadLevel {
	marks := t.MarksUpTo(at)
	var levels []LoadLevel
	first := marks[0]
	for _, mark := range marks {
		if mark.Knobs.Rate != first.Knobs.Rate {
			levels = append(levels, measureLoadLevel(t, first.Knobs.Rate, first.At, mark.At))
			first = mark
		}
	}
	return append(levels, measureLoadLevel(t, first.Knobs.Rate, first.At, at))
}

func measureLoadLevel(t *trace.Trace, rate rule.Rate, start, end time.Duration) LoadLevel {
	startCount, startSeconds := sumLag(t, start)
	endCount, endSeconds := sumLag(t, end)
	level := LoadLevel{Rate: rate, StartedCount: endCount - startCount}
	if level.StartedCount > 0 {
		level.MeanWait = time.Duration(max(endSeconds-startSeconds, 0) / float64(level.StartedCount) * float64(time.Second))
	}
	return level
}

// sumLag returns the number of items that started before time at, and their total lag in seconds.
func sumLag(t *trace.Trace, at time.Duration) (count int64, seconds float64) {
	summary := t.Lanes[0].FrameAt(max(at, t.Earliest())).Summary
	if summary == nil {
		return 0, 0
	}
	return summary.Lag.Count, summary.Lag.Mean.Seconds() * float64(summary.Lag.Count)
}
