package kinds

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/scenarios/metric"
	"github.com/takt/takt/scenarios/schema"
)

// Monitor is the lesson on measuring the event rate of a stream.
const Monitor Kind = "monitor"

func defineMonitor() *schema.Definition {
	return addCommonKeysAndMetrics(schema.Definition{
		Name: string(Monitor),
		Command: schema.Command{
			Summary: "events a second in any stream",
			Examples: []string{
				"tail -f app.log | takt monitor  a log as it is written",
				"takt monitor access.log.gz --summary  a whole log's count, span and rate",
				"takt monitor results.csv --every 1s  a row for each second",
				"takt monitor log.json --time meta.at  by a field that you choose",
				"takt monitor  a built-in bursty stream",
			},
		},
		Keys: slices.Concat(
			schema.Table{rateKey, durationKey, arrivalsKey, batchKey}, streamKeys, schema.Table{surgeKey, stallKey, stallGeneratorKey, seedKey},
		),
		Knobs:      schema.Table{batchKey, rateKey, surgeKey},
		NewOptions: func() schema.Options { return new(MonitorOptions) },
		Metrics:    monitorMetrics,
		Components: strings.Fields("headline chart windows costs log truth smaller chosen larger"),
		Views:      strings.Fields("rate costs"),
		NewModel:   func(plan engine.Plan) *sim.Model { return monitor.NewModel(plan, nil) },
		EstimateEventRate: func(k rule.Knobs, _ rule.Arrivals) float64 {
			return k.Rate.PerSecond() * float64(monitor.ParamsOf(k).Surge)
		},
	})
}

// MonitorOptions specifies how a [Monitor] scenario reads a stream and what it prints.
type MonitorOptions struct {
	Events events.Options
	// WindowDuration is the duration of each printed window. If it is 0, each window is one batch.
	WindowDuration time.Duration
	// SummaryOnly prints only the final summary, as JSON.
	SummaryOnly bool
}

// MonitorOptionsOf returns the options of c, which are zero unless its kind is [Monitor].
func MonitorOptionsOf(c *schema.Config) MonitorOptions { return schema.OptionsOf[MonitorOptions](c) }

// Finalize implements [schema.Options].
func (o *MonitorOptions) Finalize(*schema.Draft) error { return o.Events.Validate() }

func monitorOptionsOfDraft(d *schema.Draft) *MonitorOptions { return d.Options().(*MonitorOptions) }

const maxBatchSize = 1_000_000_000

var (
	batchKey = &schema.Key{
		Name: "batch", Example: "100", Help: "events in each window",
		Group: schema.GroupResults, Scope: schema.ScopeAdjustable, IsMeasurementOnly: true, IsSingleRunOnly: true,
		Parse: schema.IntegerParser(1, maxBatchSize, func(d *schema.Draft, n int64) {
			rule.UpdateParams(&d.Knobs, func(p *monitor.Params) { p.Batch = int(n) })
		}),
		Knob: schema.NewIntegerKnob(func(k rule.Knobs) int { return monitor.ParamsOf(k).Batch },
			"1 2 5 10 20 50 100 200 500 1000 2000 5000 10000 100000 1000000"),
	}
	surgeKey = &schema.Key{
		Name: "surge", Example: "3", Help: "how many times faster the built-in stream's bursts are; 1 keeps it steady",
		Group: schema.GroupSimulation, Scope: schema.ScopeAdjustable,
		Parse: schema.IntegerParser(1, 10, func(d *schema.Draft, n int64) {
			rule.UpdateParams(&d.Knobs, func(p *monitor.Params) { p.Surge = n })
		}),
		Knob: schema.NewIntegerKnob(func(k rule.Knobs) int { return int(monitor.ParamsOf(k).Surge) }, "1 2 3 5 10").
			WithDisplay(func(_ rule.Knobs, text string) string { return text + "×" }),
	}
)

// streamKeys holds the flags that set [MonitorOptions].
var streamKeys = schema.Table{
	{
		Name: "every", Example: "1s", Help: "print windows of this length, in place of batches",
		Group: schema.GroupResults, Scope: schema.ScopeFlag, IsMeasurementOnly: true,
		Parse: schema.DurationParser(time.Millisecond, schema.MaxRunDuration, func(d *schema.Draft) *time.Duration { return &monitorOptionsOfDraft(d).WindowDuration }),
	},
	{
		Name: "summary", Example: "true", Help: "print only the count, span and rate, as JSON",
		Group: schema.GroupResults, ValueType: schema.BoolType, Scope: schema.ScopeFlag, IsMeasurementOnly: true,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &monitorOptionsOfDraft(d).SummaryOnly }),
	},
	{
		Name: "time", Example: "meta.time", Help: "the field, column or key that times events, or arrival",
		Group: schema.GroupInput, ValueType: schema.StringType, Scope: schema.ScopeFlag, IsMeasurementOnly: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &monitorOptionsOfDraft(d).Events.TimeField }),
	},
	{
		Name: "time-format", Example: "%d/%m/%y %T", Help: "the layout of unusual times, as strftime or Go writes it",
		Group: schema.GroupInput, ValueType: schema.StringType, Scope: schema.ScopeFlag, IsMeasurementOnly: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &monitorOptionsOfDraft(d).Events.Layout }),
	},
	{
		Name: "time-unit", Example: "ms", Help: "the unit of numeric times that are not dates: s, ms, us or ns", Choices: []string{"s", "ms", "us", "ns"},
		Group: schema.GroupInput, ValueType: schema.StringType, Scope: schema.ScopeFlag, IsMeasurementOnly: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &monitorOptionsOfDraft(d).Events.Unit }),
	},
	{
		Name: "format", Example: "lines", Help: "json, csv or lines, if the start of the stream misleads", Choices: []string{"json", "csv", "lines"},
		Group: schema.GroupInput, ValueType: schema.StringType, Scope: schema.ScopeFlag, IsMeasurementOnly: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &monitorOptionsOfDraft(d).Events.Format }),
	},
}

var monitorMetrics = metric.Set{
	"events":     metric.NewCount(func(s metric.Sample) int64 { return monitor.EventsOf(s.Lane).Before(s.Time).Count() }),
	"throughput": metric.NewRate(func(s metric.Sample) float64 { return monitor.EventsOf(s.Lane).RateAt(s.Time) }),
	"noise":      {Unit: metric.Percent, Compute: func(s metric.Sample) metric.Value { return newNoiseValue(estimateBatchCost(s)) }},
	"delay":      {Unit: metric.Seconds, Compute: func(s metric.Sample) metric.Value { return newDelayValue(estimateBatchCost(s)) }},
}

func estimateBatchCost(s metric.Sample) monitor.BatchCost {
	return monitor.EstimateBatchCost(s.Trace, monitor.EventsOf(s.Lane), monitor.ParamsOf(s.Knobs).Batch, s.Time)
}

// newNoiseValue returns cost.Noise as a whole percentage. A positive noise that would round to 0% is displayed as <1%.
func newNoiseValue(cost monitor.BatchCost) metric.Value {
	if !cost.HasNoise {
		return metric.Undefined()
	}
	percentage := metric.RoundToDecimals(100*cost.Noise, 0)
	if cost.Noise > 0 && cost.Noise < 0.005 {
		percentage = metric.ValueJustBelow(1)
	}
	return metric.Value{Text: cost.FormatNoise(), Number: percentage, Unit: metric.Percent}
}

// newDelayValue returns cost.Delay rounded to two significant digits.
func newDelayValue(cost monitor.BatchCost) metric.Value {
	if !cost.HasDelay {
		return metric.Undefined()
	}
	resolution := time.Nanosecond
	for cost.Delay/resolution >= 100 {
		resolution *= 10
	}
	value := metric.Duration(cost.Delay.Round(resolution))
	value.Text = cost.FormatDelay()
	return value
}
