package overload

import (
	"math"
	"testing"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
)

func TestPredictMatchesReferenceFigures(t *testing.T) {
	config := Config{Work: time.Second, Params: Params{Distribution: Exponential}}
	for workers, expected := range map[int]float64{2: 2.778, 5: 1.554, 10: 1.205} {
		config.Rate, config.Workers = rule.Every(int64(8*workers), 10*time.Second), workers
		p := Predict(config, rule.Poisson)
		if p.Formula != "Erlang C" || !p.MeanResponseTime.IsExact || math.Abs(p.MeanResponseTime.Value.Seconds()-expected) > 5e-4 {
			t.Errorf("%d workers: %+v, expected exactly %v s by Erlang C", workers, p, expected)
		}
	}
	config.Rate, config.Workers, config.Queue.IsBounded = rule.PerSecond(8), 10, true
	if p := Predict(config, rule.Poisson); p.Formula != "Erlang B" || math.Abs(p.RejectedFraction.Value-0.1217) > 5e-5 {
		t.Errorf("no queue: %+v, expected 0.1217 rejected by Erlang B", p)
	}
}

func TestPredictMatchesSimulation(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates 400,000 requests")
	}
	bound := func(maxLength int) rule.QueuePolicy { return rule.QueuePolicy{IsBounded: true, MaxLength: maxLength} }
	for _, c := range []struct {
		formula     string
		isExact     bool
		arrivals    rule.Arrivals
		utilization float64
		params      Params
	}{
		{"no queueing", true, rule.Even, 1, Params{Workers: 4}},
		{"D/D/c/c", true, rule.Even, 1.1, Params{Workers: 4, Queue: bound(0)}},
		{"fluid approximation", false, rule.Even, 1.5, Params{Workers: 4, Queue: bound(8)}},
		{"Pollaczek-Khinchine", true, rule.Poisson, 0.6, Params{Workers: 1}},
		{"Erlang B", true, rule.Poisson, 0.8, Params{Workers: 4, Distribution: Lognormal, Queue: bound(0)}},
		{"M/M/c/K", true, rule.Poisson, 0.8, Params{Workers: 4, Distribution: Exponential, Queue: bound(3)}},
		{"M/M/c/K", true, rule.Poisson, 1, Params{Workers: 4, Distribution: Exponential, Queue: bound(3)}},
		{"M/M/c/K", true, rule.Poisson, 1.5, Params{Workers: 4, Distribution: Exponential, Queue: bound(8)}},
		{"M/M/c/K", false, rule.Poisson, 0.9, Params{Workers: 4, Queue: bound(8)}},
		{"Allen-Cunneen", false, rule.Poisson, 0.8, Params{Workers: 4}},
	} {
		config := Config{Rate: rule.PerSecond(int64(math.Round(c.utilization * float64(c.params.Workers) * 1000))), Work: ms, Params: c.params}
		plan := newPlan(config, config.Rate.Due(40_000))
		plan.Arrivals = c.arrivals
		final, _ := simulateToEnd(plan)
		p, tolerance := Predict(config, c.arrivals), 0.1
		if c.isExact {
			tolerance = referenceTolerance
		}
		rejectedFraction := float64(final.Rejected) / float64(final.Attempts)
		if p.Formula != c.formula || !p.MeanResponseTime.Applies || p.MeanResponseTime.IsExact != c.isExact ||
			!enginetest.IsWithinTolerance(tolerance, final.Response.Mean.Seconds(), p.MeanResponseTime.Value.Seconds()) ||
			math.Abs(rejectedFraction-p.RejectedFraction.Value) > 0.01 {
			t.Errorf("%+v: predicted %+v, measured %v and %.4f rejected", c, p, final.Response.Mean, rejectedFraction)
		}
	}
}

func TestPredictAppliesOnlyWithinAssumptions(t *testing.T) {
	for name, c := range map[string]struct {
		arrivals rule.Arrivals
		update   func(*Config)
		applies  bool
	}{
		"default":                 {rule.Even, func(*Config) {}, true},
		"no load":                 {rule.Poisson, func(c *Config) { c.Rate = rule.Rate{} }, true},
		"no workers":              {rule.Even, func(c *Config) { c.Workers = 0 }, false},
		"above capacity":          {rule.Even, func(c *Config) { c.Rate = rule.PerSecond(11) }, false},
		"work equals timeout":     {rule.Even, func(c *Config) { c.Timeout = c.Work }, true},
		"work exceeds timeout":    {rule.Even, func(c *Config) { c.Timeout = c.Work - 1 }, false},
		"tail exceeds timeout":    {rule.Poisson, func(c *Config) { c.Distribution = Exponential }, false},
		"distant timeout":         {rule.Poisson, func(c *Config) { c.Distribution, c.Timeout = Exponential, time.Minute }, true},
		"queue timeout":           {rule.Poisson, func(c *Config) { c.Timeout, c.Queue.Timeout = 0, 100*ms }, false},
		"retried rejections":      {rule.Poisson, func(c *Config) { c.Queue.IsBounded = true }, false},
		"rejections with 0 retry": {rule.Poisson, func(c *Config) { c.Queue.IsBounded, c.Retries = true, 0 }, true},
	} {
		config := newDefaultConfig()
		c.update(&config)
		if p := Predict(config, c.arrivals); p.MeanResponseTime.Applies != c.applies || p.RejectedFraction.Applies != c.applies {
			t.Errorf("%s: %+v, expected Applies to be %t", name, p, c.applies)
		}
	}
}
