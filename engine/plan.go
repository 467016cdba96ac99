package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Plan configures a run. The embedded [Knobs] hold its Rate and its [Limits].
type Plan struct {
	Knobs
	Arrivals Arrivals
	Duration time.Duration // items are due in [0, Duration); 0 means until stopped
	Count    int64         // the run ends after this many items have started; 0 means no limit
	Timeout  time.Duration // cancels an item's context and fails the item; 0 means no timeout
	Seed     uint64        // determines Poisson arrivals and jitter
	Offers   []Offer       // individually scheduled items, in addition to those of Rate
	Changes  []Change      // each is applied at its time; ties are applied in slice order
	Mix      rule.Mix      // statistics are recorded separately for each of its groups
	Gates    []Gate        // evaluated when the run ends

	// Shard, if set, limits the run to its subset of the plan's items, which keep their item numbers.
	Shard rule.Shard

	// First is the offset that is added to each item number for the operation and for Mix.
	First int64
	// Supply, if not nil, provides the input that each item waits for.
	Supply Supply
	// Consumed, if not nil, returns the time up to which frames may be discarded; [Never] discards all.
	// Traces are then published only once per frame. It must be fast, because it blocks the run.
	Consumed func() time.Duration
	// Annotate, if not nil, may modify each trace before it is published. It must be fast, because it blocks the run.
	Annotate func(*Trace)
}

// Pacing returns the fields of the plan that determine when items may start.
func (p Plan) Pacing() rule.Pacing {
	return rule.Pacing{
		Knobs: p.Knobs, Arrivals: p.Arrivals, Seed: p.Seed, Duration: p.Duration, Count: p.Count,
		Offers: p.Offers, Shard: p.Shard, WaitsForSupply: p.Supply != nil,
	}
}

// evaluateGates returns the verdicts of p.Gates on accounts. For a shard, it omits the gates that require all shards.
func (p Plan) evaluateGates(accounts []trace.Account) []trace.Verdict {
	gates := p.Gates
	if p.Shard.IsPartial() {
		gates = slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return g.RequiresAllShards(accounts) })
	}
	return trace.Judge(gates, accounts...)
}

// validate returns a [*rule.RangeError] for the first invalid field.
func (p Plan) validate() error {
	if err := cmp.Or(rule.CheckDuration("Plan.Duration", p.Duration), rule.CheckDuration("Plan.Timeout", p.Timeout)); err != nil {
		return err
	}
	var reason string
	switch {
	case p.Count < 0:
		reason = fmt.Sprintf("Plan.Count is %d; it must be >= 0", p.Count)
	case p.First < 0:
		reason = fmt.Sprintf("Plan.First is %d; it must be >= 0", p.First)
	case p.Arrivals > Poisson:
		reason = fmt.Sprintf("Plan.Arrivals is %d; it must be Even or Poisson", p.Arrivals)
	case p.Rate == (Rate{}) && p.Duration == 0 && len(p.Changes) == 0 && p.Count > int64(len(p.Offers)):
		reason = fmt.Sprintf("Plan.Rate is 0, so the run would never reach Plan.Count of %d; use Max for an unlimited rate", p.Count)
	case !p.Shard.IsValid():
		reason = fmt.Sprintf("Plan.Shard has Index %d and Count %d; it must have 0 <= Index < Count <= %d", p.Shard.Index, p.Shard.Count, rule.MaxShards)
	case p.Count > 0 && p.Count < p.Shard.Count:
		reason = fmt.Sprintf("Plan.Count is %d; it must be 0 or >= Plan.Shard.Count, which is %d", p.Count, p.Shard.Count)
	}
	if reason != "" {
		return &rule.RangeError{Reason: reason}
	}
	for i, offer := range p.Offers {
		if err := rule.CheckDuration(fmt.Sprintf("Plan.Offers[%d].At", i), offer.At); err != nil {
			return err
		}
	}
	for _, change := range p.Changes {
		if _, err := change.ApplyTo(p.Knobs); err != nil {
			return err
		}
	}
	return p.Check()
}
