package report

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
)

// defaultPollIntervals are the intervals for which every poll report predicts the costs.
var defaultPollIntervals = []time.Duration{
	10 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 5 * time.Second,
}

// A pollPredictions holds every prediction in a poll report.
type pollPredictions struct {
	config                  poll.Config
	lanes                   [poll.Notify + 1]poll.Prediction
	maxIntervalWithinBudget time.Duration // the maximum poll interval that satisfies --wait-budget, or 0 if there is none
	intervalCosts           []intervalCost
}

type intervalCost struct {
	interval time.Duration
	poll.Prediction
}

// computePollPredictions computes the predictions concurrently, because each may run a simulation.
func computePollPredictions(k poll.Config, arrivals rule.Arrivals) *pollPredictions {
	f := &pollPredictions{config: k}
	intervals := append(slices.Clone(defaultPollIntervals), k.Interval)
	slices.Sort(intervals)
	intervals = slices.Compact(intervals)
	predictCost := func(interval time.Duration) intervalCost {
		p, _ := poll.Predictor{Arrivals: arrivals}.PredictPolling(k, interval)
		return intervalCost{interval, p}
	}
	var group sync.WaitGroup
	group.Go(func() { f.maxIntervalWithinBudget = poll.FindIntervalForBudget(k, arrivals) })
	for lane := poll.Block; lane <= poll.Notify; lane++ {
		group.Go(func() { f.lanes[lane] = poll.PredictLane(lane, k, arrivals) })
	}
	f.intervalCosts = make([]intervalCost, len(intervals))
	for i, interval := range intervals {
		group.Go(func() { f.intervalCosts[i] = predictCost(interval) })
	}
	group.Wait()
	f.lanes[poll.Poll] = poll.Predict(k, arrivals)
	if at, isListed := slices.BinarySearch(intervals, f.maxIntervalWithinBudget); f.maxIntervalWithinBudget > 0 && !isListed {
		f.intervalCosts = slices.Insert(f.intervalCosts, at, predictCost(f.maxIntervalWithinBudget))
	}
	return f
}

func (f *pollPredictions) formatIntervalTable() string {
	k := f.config
	costs := newPollCostTable("interval")
	var recommendation string
	if k.WaitBudget > 0 {
		recommendation = fmt.Sprintf("\nNo interval keeps the mean pickup within %s.\n", format.Duration(k.WaitBudget))
	}
	for _, at := range f.intervalCosts {
		cells := FormatPredictedCosts(at.Prediction, k)
		label := format.Duration(at.interval)
		if at.interval == f.maxIntervalWithinBudget {
			recommendation = fmt.Sprintf("\nThe longest interval that keeps the mean pickup within %s is %s.\n", format.Duration(k.WaitBudget), label)
		}
		if at.interval == k.Interval {
			label += " (run)"
		}
		costs.AddRow(cells.buildRow(label)...)
	}
	return "Polling at other intervals, as predicted:\n\n" + costs.Text() + recommendation
}
