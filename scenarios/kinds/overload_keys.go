package kinds

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

var (
	backoffNames      = strings.Fields("none fixed exponential full-jitter") // indexed by [rule.BackoffStrategy]
	distributionNames = []string{overload.Uniform.String(), overload.Exponential.String(), overload.Lognormal.String()}
	queueOrderNames   = []string{rule.FIFO.String(), rule.LIFO.String()}
)

// The keys of the overload lesson's clients.
var (
	requestRateKey = rateKey.Derive(func(k *schema.Key) {
		k.Help = "new requests: 100, 2.5/s, 30/m, a ramp such as 5..20, or 0 for bursts only"
		k.OverriddenKeys, k.Parse = nil, parseRateOrZero
		k.Knob = k.Knob.WithPresets("0 1 2 3 4 5 6 7 8 9 10 12 15 20 30 50 100 200 500 1k 2k 5k 10k 20k 50k 100k")
	})
	attemptTimeoutKey = &schema.Key{
		Name: "timeout", Example: "500ms", Help: "the timeout of each attempt, including its time in the queue, or off",
		Group: schema.GroupClient, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(0, schema.MaxWaitDuration, func(p *overload.Params) *time.Duration { return &p.Timeout }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return overload.ConfigOf(k).Timeout }, schema.OffKeyword,
			"50ms 100ms 250ms 500ms 1s 1.5s 2s 3s 5s 10s 30s").AsLimit(func(rule.Knobs) float64 { return float64(30 * time.Second) }),
	}
	retriesKey = &schema.Key{
		Name: "retries", Example: "3", Help: "the maximum number of attempts after a request's first",
		Group: schema.GroupClient, Scope: schema.ScopeAdjustable,
		Parse: schema.IntegerParser(0, overload.MaxRetries, func(d *schema.Draft, n int64) {
			rule.UpdateParams(&d.Knobs, func(p *overload.Params) { p.Retries = int(n) })
		}),
		Knob: &schema.Knob{
			Presets: strings.Fields("0 1 2 3 4 5 8 10"), Unit: metric.Dimensionless,
			SortKey:   func(k rule.Knobs) float64 { return float64(overload.ConfigOf(k).Retries) },
			ReadValue: func(k rule.Knobs) metric.Value { return newExactInteger(overload.ConfigOf(k).Retries) },
		},
	}
	backoffKey = &schema.Key{
		Name: "backoff", Example: "full-jitter", Help: "the delay before a retry: none, fixed, exponential or full-jitter",
		Group: schema.GroupClient, Scope: schema.ScopeAdjustable,
		Parse: schema.ChoiceParser(backoffNames, func(d *schema.Draft, i int) {
			rule.UpdateParams(&d.Knobs, func(p *overload.Params) { p.Backoff.Strategy = rule.BackoffStrategy(i) })
		}),
		Knob: schema.NewChoiceKnob(func(k rule.Knobs) int { return int(overload.ConfigOf(k).Backoff.Strategy) }, backoffNames),
	}
	backoffBaseKey = &schema.Key{
		Name: "backoff-base", Example: "1s", Help: "the backoff before the first retry", Group: schema.GroupClient, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(time.Microsecond, schema.MaxWorkDuration, func(p *overload.Params) *time.Duration { return &p.Backoff.Base }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return overload.ConfigOf(k).Backoff.Base }, "0",
			"10ms 25ms 50ms 100ms 250ms 500ms 1s 2s 5s 10s"),
	}
	backoffCapKey = &schema.Key{
		Name: "backoff-cap", Example: "30s", Help: "the maximum exponential backoff", Group: schema.GroupClient, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(time.Microsecond, schema.MaxWorkDuration, func(p *overload.Params) *time.Duration { return &p.Backoff.Cap }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return overload.ConfigOf(k).Backoff.Cap }, "0",
			"100ms 250ms 500ms 1s 2s 5s 10s 30s 1m"),
	}
	retryBudgetKey = &schema.Key{
		Name: "retry-budget", Example: "10%", Help: "limit retries to this percentage of new requests, or off",
		Group: schema.GroupClient, Scope: schema.ScopeAdjustable, Parse: parseRetryBudget,
		Knob: (&schema.Knob{
			Presets: strings.Fields("1% 5% 10% 20% 50% 100%"), Unit: metric.Percent, ReadValue: readRetryBudget,
			SortKey: func(k rule.Knobs) float64 { return overload.ConfigOf(k).RetryBudget },
		}).AsLimit(func(rule.Knobs) float64 { return 0.1 }),
	}
)

// The keys of the overload lesson's server.
var (
	serverWorkersKey = &schema.Key{
		Name: "workers", Example: "8", Help: "how many attempts the server works on at once", Group: schema.GroupServer, Scope: schema.ScopeAdjustable,
		Parse: schema.IntegerParser(1, overload.MaxWorkers, func(d *schema.Draft, n int64) {
			rule.UpdateParams(&d.Knobs, func(p *overload.Params) { p.Workers = int(n) })
		}),
		Knob: schema.NewIntegerKnob(func(k rule.Knobs) int { return overload.ConfigOf(k).Workers }, "1 2 3 4 5 6 8 10 12 16 32 64 128 256 1024"),
	}
	serviceTimeKey = workKey.Derive(func(k *schema.Key) {
		k.Help, k.Group = "the mean service time", schema.GroupServer
		k.Knob = k.Knob.WithPresets("1ms 2ms 5ms 10ms 25ms 50ms 100ms 200ms 300ms 400ms 500ms 750ms 1s 2s 5s")
	})
	serviceJitterKey = jitterKey.Derive(func(k *schema.Key) {
		k.Help, k.Group = "how much a uniform service time varies either way: 20% or 5ms", schema.GroupServer
	})
	workDistributionKey = &schema.Key{
		Name: "work-distribution", Example: "lognormal", Help: "of service times: uniform, exponential or lognormal",
		Group: schema.GroupServer, Scope: schema.ScopeAdjustable,
		Parse: schema.ChoiceParser(distributionNames, func(d *schema.Draft, i int) {
			rule.UpdateParams(&d.Knobs, func(p *overload.Params) { p.Distribution = overload.Distribution(i) })
		}),
		Knob: schema.NewChoiceKnob(func(k rule.Knobs) int { return int(overload.ConfigOf(k).Distribution) }, distributionNames),
	}
	maxQueueKey = &schema.Key{
		Name: "max-queue", Example: "8", Help: "reject attempts when this many are queued; 0 is no queue, and off is no limit",
		Group: schema.GroupServer, Scope: schema.ScopeAdjustable, Parse: parseMaxQueue,
		Knob: (&schema.Knob{
			Presets: strings.Fields("0 1 2 4 8 16 32 64 128 256 1024"), Unit: metric.Dimensionless, ReadValue: readMaxQueue,
			SortKey: func(k rule.Knobs) float64 {
				if queue := overload.ConfigOf(k).Queue; queue.IsBounded {
					return float64(queue.MaxLength + 1) // 0 is the sort key of a disabled limit
				}
				return 0
			},
		}).AsLimit(func(k rule.Knobs) float64 { return float64(2*overload.ConfigOf(k).Workers + 1) }),
	}
	queueOrderKey = &schema.Key{
		Name: "queue-order", Example: "lifo", Help: "fifo serves the oldest attempt first, and lifo the newest",
		Group: schema.GroupServer, Scope: schema.ScopeAdjustable,
		Parse: schema.ChoiceParser(queueOrderNames, func(d *schema.Draft, i int) {
			rule.UpdateParams(&d.Knobs, func(p *overload.Params) { p.Queue.Order = rule.QueueOrder(i) })
		}),
		Knob: schema.NewChoiceKnob(func(k rule.Knobs) int { return int(overload.ConfigOf(k).Queue.Order) }, queueOrderNames),
	}
	queueTimeoutKey = &schema.Key{
		Name: "queue-timeout", Example: "500ms", Help: "reject an attempt that has been queued for this long, or off",
		Group: schema.GroupServer, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(0, schema.MaxWaitDuration, func(p *overload.Params) *time.Duration { return &p.Queue.Timeout }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return overload.ConfigOf(k).Queue.Timeout }, schema.OffKeyword,
			"10ms 50ms 100ms 250ms 500ms 1s 2s 5s 10s").AsLimit(func(k rule.Knobs) float64 {
			return float64(max(overload.ConfigOf(k).Timeout/2, 10*time.Millisecond))
		}),
	}
	serverStallKey = stallKey.Derive(func(k *schema.Key) {
		k.Example, k.Help, k.Group = "4s@8s", "stall the server: how long and, after @, when; or off", schema.GroupServer
	})
)

// parseRateOrZero is like [parseRate], but also accepts a rate of 0.
func parseRateOrZero(d *schema.Draft, text string) error {
	if err := parseRate(d, text); !errors.Is(err, rule.ErrZeroRate) {
		return err
	}
	d.Rate, d.RampEndRate = rule.Rate{}, nil
	return nil
}

// parseRetryBudget parses a percentage, or "off" or 0 for no budget.
func parseRetryBudget(d *schema.Draft, text string) error {
	const minPercentage, maxPercentage = 0.01, 100 * overload.MaxRetries
	number, isPercentage := strings.CutSuffix(schema.ReplaceOffWithZero(schema.Normalize(text)), "%")
	percentage, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !isPercentage && percentage != 0:
		return errors.New("is not a percentage or off")
	case isPercentage && percentage == 0:
		return errors.New("is ambiguous: use off for no budget, or set retries to 0")
	case isPercentage && !(percentage >= minPercentage && percentage <= maxPercentage):
		return fmt.Errorf("is not from %v%% to %v%%", minPercentage, maxPercentage)
	}
	rule.UpdateParams(&d.Knobs, func(p *overload.Params) { p.RetryBudget = math.Abs(math.Round(percentage*100)) / 10_000 })
	return nil
}

func readRetryBudget(k rule.Knobs) metric.Value {
	percentage := math.Round(overload.ConfigOf(k).RetryBudget*10_000) / 100
	if percentage == 0 {
		return metric.Value{Text: schema.OffKeyword}
	}
	return metric.Value{Text: strconv.FormatFloat(percentage, 'f', -1, 64) + "%", Number: percentage, Unit: metric.Percent}
}

// parseMaxQueue parses a queue length or "off". Unlike in other limits, 0 does not mean "off".
func parseMaxQueue(d *schema.Draft, text string) error {
	return schema.IntegerParser(0, rule.MaxQueueLength, func(d *schema.Draft, n int64) {
		rule.UpdateParams(&d.Knobs, func(p *overload.Params) {
			p.Queue.IsBounded, p.Queue.MaxLength = schema.Normalize(text) != schema.OffKeyword, int(n)
		})
	})(d, text)
}

func readMaxQueue(k rule.Knobs) metric.Value {
	if queue := overload.ConfigOf(k).Queue; queue.IsBounded {
		return newExactInteger(queue.MaxLength)
	}
	return metric.Value{Text: schema.OffKeyword}
}

// newExactInteger returns n with no rounding and no separators, so that a key's parser accepts its text.
func newExactInteger(n int) metric.Value {
	return metric.Value{Text: strconv.Itoa(n), Number: float64(n), Unit: metric.Dimensionless}
}
