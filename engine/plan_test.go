package engine_test

import (
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
)

func TestStartErrorNamesFieldAndValue(t *testing.T) {
	for expected, plan := range map[string]engine.Plan{
		"Plan.Duration is -1s; it must be >= 0":          {Duration: -time.Second},
		"Plan.Timeout is -1s; it must be >= 0":           {Timeout: -time.Second},
		"Plan.Count is -2; it must be >= 0":              {Count: -2},
		"Plan.First is -3; it must be >= 0":              {First: -3},
		"Plan.Arrivals is 9; it must be Even or Poisson": {Arrivals: 9},
		"Plan.Offers[1].At is -1ms; it must be >= 0":     {Offers: []engine.Offer{{}, {At: -ms}}},

		"Plan.Count is 1; it must be 0 or >= Plan.Shard.Count, which is 2": {Knobs: engine.Knobs{Rate: engine.Max}, Count: 1, Shard: rule.Shard{Count: 2}},
	} {
		if _, err := engine.Start(t.Context(), plan, engine.Noop); err == nil || err.Error() != "engine: "+expected {
			t.Errorf("error is %v, expected %q", err, expected)
		}
	}
}
