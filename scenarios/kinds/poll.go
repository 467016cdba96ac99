package kinds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/lesson/poll/queue"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// Poll is the lesson that compares polling a queue with blocking on it.
const Poll Kind = "poll"

// Limits on the poll lesson's keys. docs/limits.md lists them.
const (
	maxPollWorkers = 256
	maxPollPrice   = 1_000_000 // dollars per million round trips
	maxRedisRate   = 10e3      // jobs per second
)

func definePoll() *schema.Definition {
	return addCommonKeysAndMetrics(schema.Definition{
		Name: string(Poll),
		Command: schema.Command{
			Summary: "what polling a queue costs, against blocking",
			Examples: []string{
				"takt poll --interval 50ms  watch it live",
				"takt poll --price 0.40/M --wait-budget 150ms --plain  the bill, and the interval that will do",
				"takt poll --workers 4 --json  predicted beside measured",
				"takt poll --redis redis://127.0.0.1:6379  the same on a real server",
			},
		},
		Keys: schema.Table{
			rateKey, durationKey, arrivalsKey, workKey, jitterKey, intervalKey, workersKey, loopKey, staggerKey, blockTimeoutKey, priceKey,
			waitBudgetKey, redisKey, stallKey, stallGeneratorKey, seedKey, insecureKey, caCertKey, clientCertKey, clientKeyFileKey, envKey,
		},
		Knobs:             schema.Table{intervalKey, rateKey, workersKey, staggerKey, workKey, priceKey, waitBudgetKey, loopKey, blockTimeoutKey},
		NewOptions:        func() schema.Options { return new(PollOptions) },
		Metrics:           metric.Merge(measuredPollMetrics.QualifyByLane(poll.Poll.String(), poll.Block.String(), poll.Notify.String()), newPredictedPollMetrics()),
		Components:        strings.Fields("poll block wake timeline costs curve code wait worst waste bill"),
		Views:             strings.Fields("costs code wake"),
		AdjustDefaults:    adjustPollDefaults,
		ValidateRate:      validatePollRate,
		NewModel:          poll.NewModel,
		EstimateEventRate: estimatePollEventRate,
		Start:             startPoll,
		TargetHint:        "a real server, such as --redis rediss://127.0.0.1:6379",
	})
}

// PollOptions specifies the server of a [Poll] scenario.
type PollOptions struct {
	// Server holds the Redis URL and the TLS settings. Its Address is empty in a simulation.
	Server target.Config
}

func (o *PollOptions) targetConfig() *target.Config { return &o.Server }

// Finalize implements [schema.Options].
func (o *PollOptions) Finalize(d *schema.Draft) error {
	o.Server.Files = d.Files
	if o.Server.Address != "" {
		d.Mode = schema.External
	}
	return nil
}

func startPoll(ctx context.Context, c *schema.Config, plan engine.Plan) (job.Job, error) {
	server := schema.OptionsOf[PollOptions](c).Server
	queues, err := queue.Open(ctx, queue.Config{
		URL: server.Address, Insecure: server.Insecure, CACert: server.CACert, Cert: server.Cert, Key: server.Key, Files: server.Files,
	})
	if err != nil {
		return nil, c.AddErrorLocation(err)
	}
	return job.StartPoll(ctx, plan, queues), nil
}

var loopNames = []string{poll.UntilEmpty: "drain", poll.EveryTick: "tick"}

var (
	intervalKey = &schema.Key{
		Name: "interval", Example: "200ms", Help: "how long a polling worker sleeps", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(100*time.Microsecond, schema.MaxWorkDuration, func(p *poll.Params) *time.Duration { return &p.Interval }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return poll.ConfigOf(k).Interval }, "0",
			"10ms 15ms 20ms 30ms 50ms 75ms 100ms 150ms 200ms 300ms 500ms 750ms 1s 1.5s 2s 3s 5s"),
	}
	workersKey = &schema.Key{
		Name: "workers", Example: "4", Help: "workers in each lane", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: schema.IntegerParser(1, maxPollWorkers, func(d *schema.Draft, n int64) {
			rule.UpdateParams(&d.Knobs, func(p *poll.Params) { p.Workers = int(n) })
		}),
		Knob: schema.NewIntegerKnob(func(k rule.Knobs) int { return poll.ConfigOf(k).Workers }, "1 2 3 4 6 8 12 16 32 64"),
	}
	loopKey = &schema.Key{
		Name: "loop", Example: "tick", Help: "drain sleeps only after a miss; tick pops once per interval", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: schema.ChoiceParser(loopNames, func(d *schema.Draft, i int) {
			rule.UpdateParams(&d.Knobs, func(p *poll.Params) { p.Loop = poll.Loop(i) })
		}),
		Knob: schema.NewChoiceKnob(func(k rule.Knobs) int { return int(poll.ConfigOf(k).Loop) }, loopNames),
	}
	staggerKey = &schema.Key{
		Name: "stagger", Example: "true", Help: "keep polling workers evenly spread over the interval",
		Group: schema.GroupLesson, ValueType: schema.BoolType, Scope: schema.ScopeAdjustable,
		Parse: schema.ChoiceParser(schema.BoolNames, func(d *schema.Draft, i int) {
			rule.UpdateParams(&d.Knobs, func(p *poll.Params) { p.Stagger = i == 1 })
		}),
		Knob: schema.NewChoiceKnob(staggerIndex, schema.BoolNames).
			WithDisplay(func(k rule.Knobs, _ string) string { return []string{"off", "on"}[staggerIndex(k)] }),
	}
	blockTimeoutKey = &schema.Key{
		Name: "beat", Example: "2s", Help: "a parked worker's time-out", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: parseBlockTimeout,
		Knob:  schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return poll.ConfigOf(k).BlockTimeout }, "0", "100ms 200ms 500ms 1s 2s 5s 10s 30s"),
	}
	priceKey = &schema.Key{
		Name: "price", Example: "0.40/M", Help: "the price of a million trips, for a month's bill", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: parsePrice,
		Knob: &schema.Knob{
			Presets:   strings.Fields("off 0.05/M 0.10/M 0.20/M 0.40/M 0.50/M 1/M 2/M 5/M 10/M"),
			SortKey:   func(k rule.Knobs) float64 { return poll.ConfigOf(k).Price },
			ReadValue: readPrice, FormatDisplay: formatPrice,
		},
	}
	waitBudgetKey = &schema.Key{
		Name: "wait-budget", Example: "150ms", Help: "find the longest interval whose mean wait is within this", Group: schema.GroupLesson, Scope: schema.ScopeAdjustable,
		Parse: schema.LessonDurationParser(0, schema.MaxWorkDuration, func(p *poll.Params) *time.Duration { return &p.WaitBudget }),
		Knob: schema.NewDurationKnob(func(k rule.Knobs) time.Duration { return poll.ConfigOf(k).WaitBudget }, schema.OffKeyword,
			"0 10ms 25ms 50ms 100ms 150ms 250ms 500ms 1s 2s 5s"),
	}
	redisKey = &schema.Key{
		Name: "redis", Example: "redis://127.0.0.1:6379", Help: "use a real Redis or Valkey, in real time",
		Group: schema.GroupConnection, ValueType: schema.StringType, Scope: schema.ScopeFixed, IsSecret: true,
		ExpandEnv: target.ExpandURLCredentials, Parse: parseRedisURL,
	}
)

// staggerIndex returns 1 if the workers are staggered, and otherwise 0.
func staggerIndex(k rule.Knobs) int {
	if poll.ConfigOf(k).Stagger {
		return 1
	}
	return 0
}

func parseRedisURL(d *schema.Draft, text string) error {
	targetConfigOf(d).Address = text
	if err := queue.ValidateURL(text); err != nil {
		return fmt.Errorf("is invalid: %w", err)
	}
	return nil
}

func parseBlockTimeout(d *schema.Draft, text string) error {
	timeout, err := schema.ParseDuration(text, 0, schema.MaxWorkDuration)
	rule.UpdateParams(&d.Knobs, func(p *poll.Params) { p.BlockTimeout = timeout })
	if err == nil && timeout < poll.MinBlockTimeout {
		return fmt.Errorf("must be at least %s, because a server may treat a shorter timeout as infinite", poll.MinBlockTimeout)
	}
	return err
}

func parsePrice(d *schema.Draft, text string) error {
	text = schema.ReplaceOffWithZero(strings.TrimSpace(text))
	price, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimPrefix(text, "$"), "/M"), 64)
	switch {
	case err != nil || math.IsNaN(price):
		return errors.New("is not the price of a million round trips")
	case math.Signbit(price):
		return errors.New("cannot be negative")
	case price > maxPollPrice:
		return fmt.Errorf("is over the limit of %d/M", maxPollPrice)
	}
	rule.UpdateParams(&d.Knobs, func(p *poll.Params) { p.Price = price })
	return nil
}

// readPrice returns the price with two decimal places if it is not an integer, or more if it needs them.
func readPrice(k rule.Knobs) metric.Value {
	price := poll.ConfigOf(k).Price
	if price == 0 {
		return metric.Value{Text: schema.OffKeyword}
	}
	text := strconv.FormatFloat(price, 'f', -1, 64)
	if _, decimals, _ := strings.Cut(text, "."); len(decimals) == 1 {
		text += "0"
	}
	return metric.Value{Text: text + "/M"}
}

func formatPrice(k rule.Knobs, text string) string {
	if poll.ConfigOf(k).Price > 0 {
		return "$" + text
	}
	return text
}

// adjustPollDefaults shortens a headless run on a real server to the default duration of a benchmark.
func adjustPollDefaults(defaults, explicit schema.Values) schema.Values {
	if explicit.Has(redisKey.Name) {
		return defaults.Replace(reportAfterKey.Name, "10s")
	}
	return defaults
}

func validatePollRate(c *schema.Config, rate rule.Rate) error {
	if c.Mode == schema.External && rate.PerSecond() > maxRedisRate {
		return errors.New("is over the limit for a real queue, " + format.Rate(maxRedisRate))
	}
	return nil
}

func estimatePollEventRate(k rule.Knobs, _ rule.Arrivals) float64 {
	config := poll.ConfigOf(k)
	return 6*k.Rate.PerSecond() + float64(config.Workers)*(1/config.Interval.Seconds()+3/config.BlockTimeout.Seconds())
}

// ComputeMonthlyPollCost returns the cost of a month of round trips at tripsPerSecond. It is undefined if config has no price.
func ComputeMonthlyPollCost(roundTripRate float64, config poll.Config) metric.Value {
	if config.Price == 0 {
		return metric.Undefined()
	}
	return metric.Money(poll.CostPerMonth(roundTripRate, config.Price))
}

func computeDailyCount(perSecond float64) metric.Value {
	return metric.Number(perSecond * poll.Day.Seconds())
}

func selectPickupTimes(s metric.Sample) trace.Distribution {
	return poll.FrameStateOf(s.Frame).MeasuredCost.PickupTime
}

var measuredPollMetrics = metric.Set{
	"empty":  metric.NewRate(func(s metric.Sample) float64 { return poll.FrameStateOf(s.Frame).MeasuredCost.EmptyRate }),
	"trips":  metric.NewRate(func(s metric.Sample) float64 { return poll.FrameStateOf(s.Frame).MeasuredCost.RoundTripRate }),
	"beats":  metric.NewCount(func(s metric.Sample) int64 { return poll.FrameStateOf(s.Frame).HousekeepingCount }),
	"pickup": newStatisticMetric(selectPickupTimes, func(d trace.Distribution) time.Duration { return d.Mean }),
	"worst":  newStatisticMetric(selectPickupTimes, func(d trace.Distribution) time.Duration { return d.Max }),
	"wasted": {Unit: metric.Dimensionless, Compute: func(s metric.Sample) metric.Value {
		return computeDailyCount(poll.FrameStateOf(s.Frame).MeasuredCost.EmptyRate)
	}},
	"bill": {Unit: metric.Dollars, Compute: func(s metric.Sample) metric.Value {
		return ComputeMonthlyPollCost(poll.FrameStateOf(s.Frame).MeasuredCost.RoundTripRate, poll.ConfigOf(s.Knobs))
	}},
}

func newPredictor(s metric.Sample) poll.Predictor {
	return poll.Predictor{Arrivals: poll.FrameStateOf(s.Lane.Head).MeasuredCost.Arrivals, NonBlocking: s.NonBlocking}
}

// newPredictedPollMetrics returns the predictions for each strategy, and the longest interval within the wait budget.
func newPredictedPollMetrics() metric.Set {
	metrics := metric.Set{"budget-interval": {Unit: metric.Seconds, Compute: func(s metric.Sample) metric.Value {
		if interval, _ := newPredictor(s).FindIntervalForBudget(poll.ConfigOf(s.Knobs)); interval > 0 {
			return metric.Duration(interval)
		}
		return metric.Undefined()
	}}}
	for strategy, prefix := range [...]string{poll.Poll: "predicted.", poll.Block: "predicted.block.", poll.Notify: "predicted.wake."} {
		add := func(name string, unit metric.Unit, compute func(poll.Prediction, poll.Config) metric.Value) {
			metrics[prefix+name] = metric.Metric{Unit: unit, Compute: func(s metric.Sample) metric.Value {
				config := poll.ConfigOf(s.Knobs)
				if prediction, ok := newPredictor(s).PredictLane(poll.Strategy(strategy), config); ok {
					return compute(prediction, config)
				}
				return metric.Undefined()
			}}
		}
		add("empty", metric.PerSecond, func(p poll.Prediction, _ poll.Config) metric.Value { return metric.Rate(p.EmptyRate) })
		add("wasted", metric.Dimensionless, func(p poll.Prediction, _ poll.Config) metric.Value { return computeDailyCount(p.EmptyRate) })
		add("bill", metric.Dollars, func(p poll.Prediction, c poll.Config) metric.Value { return ComputeMonthlyPollCost(p.RoundTripRate, c) })
		add("pickup", metric.Seconds, func(p poll.Prediction, _ poll.Config) metric.Value {
			if !p.IsStable {
				return metric.Undefined()
			}
			return metric.Duration(p.MeanPickupTime)
		})
	}
	return metrics
}
