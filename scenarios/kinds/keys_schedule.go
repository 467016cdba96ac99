package kinds

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// MaxPoissonRate is the highest rate for Poisson arrivals, in items per second.
const MaxPoissonRate = 10e6

// maxOffers limits the number of items in a list or a burst.
const maxOffers = 10_000

var arrivalNames = []string{rule.Even: "even", rule.Poisson: "poisson"}

// The keys that determine when items start.
var (
	rateKey = &schema.Key{
		Name: "rate", Example: "100/s", Help: "the total rate: 100, 2.5/s, 30/m, 10k, a ramp such as 10..500 or, for a target, max",
		Group: schema.GroupLoad, Scope: schema.ScopeAdjustable, OverriddenKeys: []string{"items"}, IsSingleRunOnly: true,
		Parse: parseRate, Validate: validateRate,
		Knob: &schema.Knob{
			Presets:   strings.Fields("1/m 0.1 0.2 0.5 1 2 3 5 8 10 15 20 30 50 100 200 500 1k 2k 5k 10k 20k 50k 100k 200k 500k 1M 2M 5M 10M"),
			SortKey:   func(k rule.Knobs) float64 { return k.Rate.PerSecond() },
			ReadValue: readRate, Unit: metric.PerSecond,
		},
	}
	durationKey = &schema.Key{
		Name: "duration", Example: "30s", Help: "how long items come due; 0 runs until stopped",
		Group: schema.GroupLoad, Scope: schema.ScopeFixed, IsSingleRunOnly: true,
		Parse: schema.DurationParser(0, schema.MaxRunDuration, func(d *schema.Draft) *time.Duration { return &d.Duration }),
	}
	arrivalsKey = &schema.Key{
		Name: "arrivals", Example: "poisson", Help: "even or poisson", Choices: arrivalNames,
		Group: schema.GroupLoad, Scope: schema.ScopeFixed, RecordingPolicy: schema.RecordValue,
		Parse: schema.ChoiceParser(arrivalNames, func(d *schema.Draft, i int) { d.Arrivals = rule.Arrivals(i) }),
	}
	seedKey = &schema.Key{
		Name: "seed", Example: "7", Help: "picks the random draws",
		Group: schema.GroupLoad, Scope: schema.ScopeFixed, RecordingPolicy: schema.RecordValue, Parse: parseSeed,
	}
	burstKey = &schema.Key{
		Name: "burst", Example: "10", Scope: schema.ScopeStep,
		Parse: schema.IntegerParser(1, maxOffers, func(d *schema.Draft, n int64) { d.Step.Burst = int(n) }),
	}
	maxOutstandingKey = &schema.Key{
		Name: "max-outstanding", Example: "4", Help: "how many may run at once; 0 is no limit",
		Group: schema.GroupLimits, Scope: schema.ScopeAdjustable,
		Parse: schema.IntegerParser(0, engine.MaxOutstanding, func(d *schema.Draft, n int64) { d.Outstanding = int(n) }),
		Knob: schema.NewIntegerKnob(func(k rule.Knobs) int { return k.Outstanding }, "1 2 3 4 5 6 8 12 16 32 64 128 256 512 1024 4096 10000").
			AsLimit(func(k rule.Knobs) float64 { return countItemsDue(k.Rate, k.Work, 256) }),
	}
	maxQPSKey = &schema.Key{
		Name: "max-qps", Example: "10", Help: "how many may start in any one window; 0 is no limit",
		Group: schema.GroupLimits, Scope: schema.ScopeAdjustable,
		Parse: schema.IntegerParser(0, rule.MaxQPS, func(d *schema.Draft, n int64) { d.QPS = int(n) }),
		Knob: schema.NewIntegerKnob(func(k rule.Knobs) int { return k.QPS }, "1 2 3 4 5 6 8 10 15 20 50 100 200 500 1000 10000 100000 1000000").
			AsLimit(func(k rule.Knobs) float64 { return countItemsDue(k.Rate, k.Window, 10) }),
	}
	windowKey = &schema.Key{
		Name: "window", Example: "1050ms", Help: "the length of that rolling window",
		Group: schema.GroupLimits, Scope: schema.ScopeAdjustable,
		Parse: schema.DurationParser(time.Millisecond, schema.MaxWaitDuration, func(d *schema.Draft) *time.Duration { return &d.Window }),
		Knob:  schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return k.Window }, "0", "100ms 250ms 500ms 1s 1050ms 2s 5s 10s 1m"),
	}
	maxLagKey = &schema.Key{
		Name: "max-lag", Example: "1s", Help: "skip and count items more overdue than this; 0 never does",
		Group: schema.GroupLimits, Scope: schema.ScopeAdjustable,
		Parse: schema.DurationParser(0, schema.MaxWaitDuration, func(d *schema.Draft) *time.Duration { return &d.MaxLag }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return k.MaxLag }, schema.OffKeyword, "50ms 100ms 200ms 500ms 1s 2s 5s 10s 30s 1m").
			AsLimit(func(rule.Knobs) float64 { return float64(time.Second) }),
	}
)

// countItemsDue returns how many items come due at rate during duration, and at least 1.
// It returns fallback if duration is 0, or if rate is zero or unlimited.
func countItemsDue(rate rule.Rate, duration time.Duration, fallback float64) float64 {
	if duration == 0 || rate == rule.Max || rate == (rule.Rate{}) {
		return fallback
	}
	return max(rate.PerSecond()*duration.Seconds(), 1)
}

func readRate(k rule.Knobs) metric.Value {
	if k.Rate == rule.Max {
		return metric.Value{Text: k.Rate.String()}
	}
	return metric.Value{Text: k.Rate.String(), Number: k.Rate.PerSecond(), Unit: metric.PerSecond}
}

// parseRate parses a rate, or a ramp FROM..TO in which either rate may be zero.
func parseRate(d *schema.Draft, text string) (err error) {
	from, to, isRamp := strings.Cut(text, "..")
	d.RampEndRate = nil
	if !isRamp {
		d.Rate, err = rule.ParseRate(text)
		return err
	}
	d.RampEndRate = new(rule.Rate)
	if err = d.Rate.UnmarshalText([]byte(from)); err == nil {
		err = d.RampEndRate.UnmarshalText([]byte(to))
	}
	switch {
	case err != nil:
		return err
	case d.Rate == rule.Max || *d.RampEndRate == rule.Max:
		return errors.New("cannot ramp to or from max")
	case d.Rate == rule.Rate{} && *d.RampEndRate == rule.Rate{}:
		return rule.ErrZeroRate
	}
	return nil
}

func validateRate(k *schema.Key, v schema.Value, d *schema.Draft) error {
	rates := []rule.Rate{d.Rate}
	switch {
	case d.RampEndRate == nil:
	case d.Parent != nil:
		return k.NewValueError(v, errors.New(`cannot be a range here: in a step, over = "5s" ramps to a rate`))
	case d.Duration == 0:
		return fmt.Errorf("%s is a ramp, which needs a duration to ramp over, such as --duration 30s", v.Location())
	default:
		rates = append(rates, *d.RampEndRate)
	}
	for _, rate := range rates {
		if err := checkRateLimits(d.RootConfig(), rate); err != nil {
			return k.NewValueError(v, err)
		}
	}
	return nil
}

// checkRateLimits returns an error if c cannot run at rate. The caller prefixes the message with the rate.
func checkRateLimits(c *schema.Config, rate rule.Rate) error {
	if rate == rule.Max {
		if !c.AllowsMaxRate {
			return errors.New("needs a real target, as in takt run noop")
		}
		return nil
	}
	if validate := c.Definition.ValidateRate; validate != nil {
		if err := validate(c, rate); err != nil {
			return err
		}
	}
	if c.Arrivals == rule.Poisson && rate.PerSecond() > MaxPoissonRate {
		return errors.New("is over the limit for Poisson arrivals, " + format.Rate(MaxPoissonRate))
	}
	return nil
}

func parseSeed(d *schema.Draft, text string) (err error) {
	if d.Seed, err = strconv.ParseUint(schema.Normalize(text), 10, 64); err != nil {
		return errors.New("is not an integer >= 0")
	}
	return nil
}

// newMutualExclusionValidator returns a [schema.Key.Validate] function that rejects a table which also has a value for otherKey.
func newMutualExclusionValidator(otherKey string) func(*schema.Key, schema.Value, *schema.Draft) error {
	return func(_ *schema.Key, v schema.Value, d *schema.Draft) error {
		if d.ExplicitValues.Has(otherKey) {
			return fmt.Errorf("%s and %s are mutually exclusive; remove one of them", v.Location(), otherKey)
		}
		return nil
	}
}

// estimateItemEventRate is the [schema.Definition.EstimateEventRate] of a model that handles each item once.
func estimateItemEventRate(k rule.Knobs, _ rule.Arrivals) float64 { return k.Rate.PerSecond() }
