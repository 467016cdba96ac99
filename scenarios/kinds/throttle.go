package kinds

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/throttle"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// Throttle is the lesson on concurrency limits and rate limits.
const Throttle Kind = "throttle"

func defineThrottle() *schema.Definition {
	return addCommonKeysAndMetrics(schema.Definition{
		Name: string(Throttle),
		Command: schema.Command{
			Summary: "limits on concurrency and on starts in a rolling window",
			Examples: []string{
				"takt throttle --max-qps 5 --rate 8  a stream meets a limit",
				"takt throttle --max-outstanding 2 --items 4500ms,1s,3s,1s,1s --plain  print the diagram of a list",
				"takt throttle --limiter bucket --json  how many a token bucket lets into one second",
			},
		},
		Keys: schema.Table{
			rateKey, durationKey, arrivalsKey, maxOutstandingKey, maxQPSKey, windowKey, limiterKey, itemsKey, workKey, jitterKey,
			stallKey, stallGeneratorKey, seedKey, burstKey,
		},
		Knobs: schema.Table{maxOutstandingKey, maxQPSKey, rateKey, workKey, jitterKey, windowKey, limiterKey},
		Metrics: metric.Merge(scheduleMetrics, loadMetrics, metric.Set{
			"rolling-peak": newLimiterPeakMetric(rule.SlidingWindow),
			"fixed-peak":   newLimiterPeakMetric(rule.FixedWindow),
			"bucket-peak":  newLimiterPeakMetric(rule.TokenBucket),
		}),
		Components:         strings.Fields("machine timeline race totals rolling fixed bucket queue window slots done"),
		Views:              strings.Fields("totals timeline race"),
		GroupedDefaultKeys: []string{maxOutstandingKey.Name, maxQPSKey.Name},
		AdjustDefaults:     adjustThrottleDefaults,
		NewModel:           throttle.NewModel,
		EstimateEventRate:  estimateItemEventRate,
		DrainsBacklog:      true,
	})
}

var limiterNames = []string{rule.SlidingWindow.String(), rule.FixedWindow.String(), rule.TokenBucket.String()}

var (
	itemsKey = &schema.Key{
		Name: "items", Example: "4500ms,1s,10ms@990ms", Help: "a list in place of a stream: each a length and, after @, when it is offered",
		Group: schema.GroupLoad, ValueType: schema.ListType, Scope: schema.ScopeFixed, OverriddenKeys: []string{"rate"},
		Parse: parseItems, Validate: newMutualExclusionValidator("rate"),
	}
	limiterKey = &schema.Key{
		Name: "limiter", Example: "bucket", Help: "how max-qps is kept: rolling, fixed (windows) or bucket (of tokens)",
		Group: schema.GroupLimits, Scope: schema.ScopeAdjustable,
		Parse: schema.ChoiceParser(limiterNames, func(d *schema.Draft, i int) { d.Lesson = throttle.Params{Limiter: rule.Algorithm(i)} }),
		Knob:  schema.NewChoiceKnob(func(k rule.Knobs) int { return int(throttle.ParamsOf(k).Limiter) }, limiterNames),
	}
)

// parseItems parses a comma-separated list of DURATION[@TIME].
func parseItems(d *schema.Draft, text string) error {
	for entry := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(text), ","), ",") {
		duration, at, err := schema.ParseDurationAndStartTime(entry)
		if err != nil {
			return fmt.Errorf("has an item, number %d, that %w", len(d.Offers)+1, err)
		}
		d.Offers = append(d.Offers, rule.Offer{At: at, Length: duration})
		if len(d.Offers) > maxOffers {
			return fmt.Errorf("is over the limit of %s items", format.Integer(maxOffers))
		}
	}
	return nil
}

// adjustThrottleDefaults extends the default report-after until the rate limit has been exercised: for
// three windows, or until the items offered far exceed max-qps if that is sooner.
func adjustThrottleDefaults(defaults, explicit schema.Values) schema.Values {
	const windowCount, extraItems = 3, 10 // extraItems covers the variance of Poisson arrivals at a small max-qps
	if explicit.Has(reportAfterKey.Name, durationKey.Name, itemsKey.Name) {
		return defaults
	}
	var d schema.Draft
	keys := schema.Table{rateKey, maxQPSKey, windowKey, reportAfterKey}
	for _, v := range slices.Concat(defaults, explicit) {
		if key := keys.Lookup(v.Key); key != nil && key.Parse(&d, v.Text) != nil {
			return defaults // resolving the scenario reports the invalid value
		}
	}
	seconds := min(windowCount*d.Window.Seconds(), float64(2*d.QPS+extraItems)/d.Rate.PerSecond(), schema.MaxRunDuration.Seconds())
	if d.QPS == 0 || seconds <= d.ReportAfter.Seconds() {
		return defaults
	}
	return defaults.Replace(reportAfterKey.Name, format.ExactDuration(time.Duration(math.Ceil(seconds))*time.Second))
}

// newLimiterPeakMetric returns a metric for the maximum number of starts that algorithm has admitted in one window of
// the limiter comparison.
func newLimiterPeakMetric(algorithm rule.Algorithm) metric.Metric {
	return metric.Metric{Unit: metric.Dimensionless, Compute: func(s metric.Sample) metric.Value {
		lanes := throttle.ComparisonLanesOf(s.Trace)
		if len(lanes) == 0 {
			return metric.Undefined()
		}
		return metric.Count(int64(throttle.LimiterStateAt(&lanes[algorithm], s.Time).PeakWindowCount))
	}}
}
