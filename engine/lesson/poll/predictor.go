package poll

import (
	"time"

	"github.com/takt/takt/engine/internal/memo"
	"github.com/takt/takt/engine/rule"
)

// A Predictor computes predictions for both live and static rendering. Each method also reports whether its result is
// available, which is always true unless NonBlocking is set. An unavailable result is computed in the background, so the
// caller should retry on the next frame.
type Predictor struct {
	Arrivals    rule.Arrivals
	NonBlocking bool // never wait for a simulation
}

// PredictLane returns the result of [PredictLane], and whether it is available.
func (p Predictor) PredictLane(lane Strategy, cfg Config) (Prediction, bool) {
	q := newPredictionQuery(lane, cfg, p.Arrivals)
	if calculated, ok := q.predictAnalytically(); ok {
		return calculated, true
	}
	if p.NonBlocking {
		return predictionCache.TryGet(q)
	}
	return predictionCache.Get(q), true
}

// PredictPolling returns the polling lane's prediction with interval in place of cfg.Interval, and whether it is available.
func (p Predictor) PredictPolling(cfg Config, interval time.Duration) (Prediction, bool) {
	cfg.Interval = interval
	return p.PredictLane(Poll, cfg)
}

// FindIntervalForBudget returns the result of the function [FindIntervalForBudget], and whether it is available.
func (p Predictor) FindIntervalForBudget(cfg Config) (time.Duration, bool) {
	if p.NonBlocking && cfg.WaitBudget > 0 {
		return intervalCache.TryGet(newBudgetQuery(cfg, p.Arrivals))
	}
	return FindIntervalForBudget(cfg, p.Arrivals), true
}

// BackgroundResultCount returns the number of results computed in the background. A paused screen should redraw when it increases.
func BackgroundResultCount() int64 { return memo.BackgroundResultCount() }
