package report

import (
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
)

type pollPredictionJSON struct {
	IsStable            bool       `json:"drains"`
	IsExact             bool       `json:"exact"`
	EmptyPerSecond      jsonNumber `json:"empty_per_s"`
	RoundTripsPerSecond jsonNumber `json:"trips_per_s"`
	MeanPickupTime      jsonNumber `json:"pickup_mean_ms"`
	MaxPickupTime       jsonNumber `json:"pickup_worst_ms"`
	EmptyPerDay         jsonNumber `json:"wasted_per_day"`
	MonthlyCost         jsonNumber `json:"cost_per_month"`
}

type pollIntervalJSON struct {
	Interval jsonNumber `json:"interval_ms"`
	pollPredictionJSON
}

type pollLaneJSON struct {
	EnqueuedCount       int64              `json:"pushed"`
	DequeuedCount       int64              `json:"picked"`
	Backlog             int64              `json:"left"`
	EmptyCount          int64              `json:"empty"`
	RoundTrips          int64              `json:"trips"`
	BlockTimeouts       int64              `json:"beats"`
	InterruptedCount    int64              `json:"released"`
	IsStable            bool               `json:"drains"`
	EmptyPerSecond      jsonNumber         `json:"empty_per_s"`
	RoundTripsPerSecond jsonNumber         `json:"trips_per_s"`
	MeanPickupTime      jsonNumber         `json:"pickup_mean_ms"`
	P99PickupTime       jsonNumber         `json:"pickup_p99_ms"`
	MaxPickupTime       jsonNumber         `json:"pickup_max_ms"`
	MonthlyCost         jsonNumber         `json:"cost_per_month"`
	Predicted           pollPredictionJSON `json:"predicted"`
}

func computeMonthlyCost(roundTripsPerSecond float64, k poll.Config) jsonNumber {
	return numberOrNull(k.Price > 0, jsonNumber(poll.CostPerMonth(roundTripsPerSecond, k.Price)))
}

func newPollPredictionJSON(p poll.Prediction, k poll.Config) pollPredictionJSON {
	return pollPredictionJSON{
		IsStable: p.IsStable, IsExact: p.IsStable && p.IsExact, EmptyPerSecond: jsonNumber(p.EmptyRate), RoundTripsPerSecond: jsonNumber(p.RoundTripRate),
		MeanPickupTime: numberOrNull(p.IsStable, toMilliseconds(p.MeanPickupTime)), MaxPickupTime: numberOrNull(p.IsStable && !p.HasQueueing, toMilliseconds(p.MaxPickupTime)),
		EmptyPerDay: jsonNumber(p.EmptyRate * poll.Day.Seconds()), MonthlyCost: computeMonthlyCost(p.RoundTripRate, k),
	}
}

func (p Poll) buildLaneJSON(lane poll.Strategy, predictions *pollPredictions) pollLaneJSON {
	f := p.Trace.Lanes[lane].Head
	m := poll.FrameStateOf(f).MeasuredCost
	hasPickups := m.PickupTime.Count > 0
	return pollLaneJSON{
		EnqueuedCount: f.Due, DequeuedCount: f.Started, Backlog: f.Backlog(), EmptyCount: poll.FrameStateOf(f).EmptyCount, RoundTrips: poll.FrameStateOf(f).RoundTripCount, BlockTimeouts: poll.FrameStateOf(f).HousekeepingCount, InterruptedCount: m.InterruptedCount,
		IsStable: poll.IsLaneStable(lane, predictions.config), EmptyPerSecond: jsonNumber(m.EmptyRate), RoundTripsPerSecond: jsonNumber(m.RoundTripRate),
		MeanPickupTime: numberOrNull(hasPickups, toMilliseconds(m.PickupTime.Mean)), P99PickupTime: numberOrNull(hasPickups, toMilliseconds(m.PickupTime.P99)), MaxPickupTime: numberOrNull(hasPickups, toMilliseconds(m.PickupTime.Max)),
		MonthlyCost: computeMonthlyCost(m.RoundTripRate, predictions.config), Predicted: newPollPredictionJSON(predictions.lanes[lane], predictions.config),
	}
}

// JSON implements [Report].
func (p Poll) JSON() ([]byte, error) {
	type lanes struct {
		Poll   pollLaneJSON `json:"poll"`
		Block  pollLaneJSON `json:"block"`
		Notify pollLaneJSON `json:"wake"`
	}
	k := poll.ConfigOf(p.Trace.KnobsAt(p.Trace.Now))
	predictions := computePollPredictions(k, p.Arrivals)
	var intervals []pollIntervalJSON
	for _, at := range predictions.intervalCosts {
		intervals = append(intervals, pollIntervalJSON{toMilliseconds(at.interval), newPollPredictionJSON(at.Prediction, k)})
	}
	var limitedBy nullableString
	if p.Trace.Slowed {
		limitedBy = nullableString(rule.ByGenerator.String())
	}
	return marshalIndented(struct {
		Server         nullableString     `json:"server"`
		Interrupted    bool               `json:"interrupted"`
		Duration       jsonNumber         `json:"duration_s"`
		LimitedBy      nullableString     `json:"limited_by"`
		BudgetInterval jsonNumber         `json:"interval_for_budget_ms"`
		Predicted      pollPredictionJSON `json:"predicted"`
		Lanes          lanes              `json:"lanes"`
		Intervals      []pollIntervalJSON `json:"intervals"`
	}{
		nullableString(p.ServerName), p.Trace.Interrupted, jsonNumber(p.Trace.Now.Seconds()), limitedBy,
		numberOrNull(predictions.maxIntervalWithinBudget > 0, toMilliseconds(predictions.maxIntervalWithinBudget)), newPollPredictionJSON(predictions.lanes[poll.Poll], k),
		lanes{p.buildLaneJSON(poll.Poll, predictions), p.buildLaneJSON(poll.Block, predictions), p.buildLaneJSON(poll.Notify, predictions)},
		intervals,
	})
}
