package poll

import (
	"math"
	"time"

	"github.com/takt/takt/engine/internal/memo"
	"github.com/takt/takt/engine/rule"
)

// Day and Month are the periods over which empty round trips and costs are reported.
const (
	Day   = 24 * time.Hour
	Month = 30 * Day
)

// CostPerMonth returns the monthly cost of roundTripRate round trips per second, at pricePerMillion.
func CostPerMonth(roundTripRate, pricePerMillion float64) float64 {
	return roundTripRate * Month.Seconds() / 1e6 * pricePerMillion
}

// FindIntervalForBudget returns the longest poll interval whose mean pickup time is within cfg.WaitBudget, or 0 if there is none
// or no budget is set. The result is accurate to a microsecond if a formula gives the pickup time, and otherwise as accurate
// as the prediction. With even arrivals, a longer interval may also meet the budget by phase locking.
func FindIntervalForBudget(cfg Config, arrivals rule.Arrivals) time.Duration {
	return intervalCache.Get(newBudgetQuery(cfg, arrivals))
}

var intervalCache = memo.New(budgetQuery.findInterval)

// A budgetQuery is the cache key of [FindIntervalForBudget].
type budgetQuery struct {
	pollingQuery predictionQuery // the polling lane's query, with a zero interval
	waitBudget   time.Duration
}

func newBudgetQuery(cfg Config, arrivals rule.Arrivals) budgetQuery {
	cfg.Interval = 0
	return budgetQuery{newPredictionQuery(Poll, cfg, arrivals), cfg.WaitBudget}
}

// evaluate returns the prediction for interval, and whether it meets the budget.
func (q budgetQuery) evaluate(interval time.Duration) (p Prediction, meetsBudget bool) {
	cfg := q.pollingQuery.config
	cfg.Interval = interval
	p = Predict(cfg, q.pollingQuery.arrivals)
	return p, p.IsStable && p.MeanPickupTime <= q.waitBudget
}

// findInterval returns the longest poll interval that meets the budget. It bisects between an interval that adds a
// negligible wait and one that is twice too long. Simulations are slow, so the first few steps interpolate instead, assuming
// that the wait is proportional to the interval.
func (q budgetQuery) findInterval() time.Duration {
	const (
		resolution        = time.Microsecond
		toleranceRatio    = 1.01
		maxInterpolations = 5
		maxInterval       = 365 * 24 * time.Hour
	)
	if q.waitBudget == 0 {
		return 0
	}
	minInterval := min(q.waitBudget, q.pollingQuery.config.Rate.Interval(), maxInterval) / 1000
	low := max(minInterval.Truncate(resolution), resolution)
	high := time.Duration(min(4*float64(q.waitBudget)*float64(q.pollingQuery.config.Workers), float64(maxInterval))).Truncate(resolution)
	minPrediction, meetsBudget := q.evaluate(low)
	if !meetsBudget {
		return 0
	}
	var estimatedInterval float64
	for attempt := 0; high-low > resolution; attempt++ {
		if estimatedInterval <= float64(low) || estimatedInterval >= float64(high) || attempt > maxInterpolations {
			estimatedInterval = math.Sqrt(float64(low) * float64(high))
		}
		middle := min(max(time.Duration(estimatedInterval).Truncate(resolution), low+resolution), high-resolution)
		p, meetsBudget := q.evaluate(middle)
		if meetsBudget {
			low = middle
		} else {
			high = middle
		}
		estimatedInterval = 0
		if p.IsExact || !p.IsStable {
			continue
		}
		if float64(high) < toleranceRatio*float64(low) {
			break
		}
		if q.pollingQuery.arrivals == rule.Poisson && p.MeanPickupTime > 0 {
			estimatedInterval = float64(middle) * float64(q.waitBudget) / float64(p.MeanPickupTime) / math.Sqrt(toleranceRatio)
			// Stop near the budget, unless most of the wait is for a free worker: then a much longer interval may also meet
			// it.
			if meetsBudget && toleranceRatio*float64(p.MeanPickupTime) > float64(q.waitBudget) && p.MeanPickupTime > 4*minPrediction.MeanPickupTime {
				break
			}
		}
	}
	return low
}
