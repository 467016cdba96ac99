package compare

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/engine/trace"
)

// A Comparison holds the differences between a baseline run, Before, and a candidate run, After.
type Comparison struct {
	Before, After *Run
	Total         GroupComparison
	Requests      []GroupComparison // one for each named request that both runs have
	SettingDiffs  []SettingDiff     // the settings that differ between the runs
}

// A GroupComparison compares the metrics of the total, or of one named request, between two runs.
type GroupComparison struct {
	Name    string // the request's name; "" for the total
	Metrics []Metric

	before, after             *GroupStats
	beforeBlocks, afterBlocks []timeBlock
	marginFactor              float64 // multiplies every margin, to allow for autocorrelation
	hasSameLoadChanges        bool    // both runs have the same non-empty sequence of load changes
}

// A MetricKind identifies the quantity that a metric measures.
type MetricKind uint8

// The kinds of metric.
const (
	KindResponseTime MetricKind = iota // a response-time statistic of successful items, in nanoseconds
	KindRate                           // successes per second
	KindErrors                         // the fraction of items that failed, or were skipped or cancelled
)

// A Metric holds the value of one metric in both runs. A value that a run lacks is NaN.
type Metric struct {
	Name          string
	Kind          MetricKind
	Before, After float64
	// Noise is the largest change in the observed direction that random variation could explain, in the units of Change. It
	// is NaN if either run is too short to estimate it.
	Noise float64

	isTransient             bool // one short window or a few stalls of the worse run explain the change
	isConfirmedByPairedTest bool // the paired comparison of blocks confirms the change
}

// Change returns the change as a fraction of Before or, for the error ratio, as After minus Before.
func (m Metric) Change() float64 {
	if m.Kind == KindErrors || m.After == m.Before {
		return m.After - m.Before
	}
	return m.After/m.Before - 1
}

// HasNoiseEstimate reports whether both the change and the noise are known.
func (m Metric) HasNoiseEstimate() bool { return !math.IsNaN(m.Change() + m.Noise) }

// IsSignificant reports whether the size of the change exceeds the noise. It is false if either is unknown.
func (m Metric) IsSignificant() bool { return math.Abs(m.Change()) > m.Noise }

// computeChangeBeyondNoise returns the size of the change that remains after subtracting the noise.
func (m Metric) computeChangeBeyondNoise() float64 {
	remainder := math.Abs(m.Change()) - m.Noise
	if m.Kind == KindErrors {
		return remainder
	}
	return remainder / (1 + math.Copysign(m.Noise, m.Change()))
}

// IsRegression reports whether the change is a regression: a lower rate, or a higher response time or error ratio.
func (m Metric) IsRegression() bool {
	if m.Kind == KindRate {
		return m.Change() < 0
	}
	return m.Change() > 0
}

// New compares the candidate run after with the baseline run before.
func New(before, after *Run) *Comparison {
	c := &Comparison{Before: before, After: after, SettingDiffs: diffSettings(before, after)}
	hasSameLoadChanges := describeLoadChanges(before) != "" && describeLoadChanges(before) == describeLoadChanges(after)
	c.Total = newGroupComparison(&before.Total, &after.Total, hasSameLoadChanges)
	for i := range before.Groups {
		stats := &before.Groups[i]
		if j := slices.IndexFunc(after.Groups, func(p GroupStats) bool { return p.Name == stats.Name }); j >= 0 {
			c.Requests = append(c.Requests, newGroupComparison(stats, &after.Groups[j], hasSameLoadChanges))
		}
	}
	return c
}

func newGroupComparison(before, after *GroupStats, hasSameLoadChanges bool) GroupComparison {
	p := GroupComparison{Name: before.Name, before: before, after: after, hasSameLoadChanges: hasSameLoadChanges}
	// A strongly autocorrelated run understates its own variance, so its margins are widened.
	const typicalAutocorrelation, wideningFactor = 0.15, 2
	p.marginFactor = 1
	if !hasSameLoadChanges {
		p.marginFactor += wideningFactor * max(0, (before.series.computeAutocorrelation()+after.series.computeAutocorrelation())/2-typicalAutocorrelation)
	}
	p.beforeBlocks = before.series.splitIntoBlocks(blocksPerRun)
	p.afterBlocks = after.series.splitIntoBlocks(blocksPerRun)
	p.Metrics = []Metric{
		p.comparePercentile("p50", 50), p.comparePercentile("p90", 90), p.comparePercentile("p99", 99), p.comparePercentile("p999", 99.9),
		p.comparePercentile("max", 100), p.compareMean(), p.compareRate(), p.compareErrors(),
	}
	return p
}

// Metric returns the metric with the given name. It panics if there is none.
func (p GroupComparison) Metric(name string) Metric {
	return p.Metrics[slices.IndexFunc(p.Metrics, func(m Metric) bool { return m.Name == name })]
}

func (p GroupComparison) comparePercentile(name string, percentile float64) Metric {
	getValue := func(stats *GroupStats) float64 {
		if latency, isKnown := stats.Percentile(percentile); isKnown {
			return float64(latency)
		}
		return math.NaN()
	}
	m := p.newMetric(name, KindResponseTime, getValue, func(blocks []timeBlock) confidenceMargin { return computePercentileMargin(blocks, percentile) })
	statistic := func(h trace.Histogram) time.Duration { return h.Percentile(percentile) }
	return p.capNoise(p.applyPairedTest(m, statistic), statistic)
}

func (p GroupComparison) compareMean() Metric {
	getValue := func(stats *GroupStats) float64 {
		if stats.OK == 0 {
			return math.NaN()
		}
		return float64(stats.ResponseSummary.Mean)
	}
	statistic := func(h trace.Histogram) time.Duration { return h.Distribution().Mean }
	return p.capNoise(p.applyPairedTest(p.newMetric("mean", KindResponseTime, getValue, computeMeanMargin), statistic), statistic)
}

func (p GroupComparison) compareRate() Metric {
	return p.capNoise(p.newMetric("rate", KindRate, func(stats *GroupStats) float64 { return stats.Succeeded }, computeRateMargin), nil)
}

func (p GroupComparison) compareErrors() Metric {
	getValue := func(stats *GroupStats) float64 { return float64(stats.Due-stats.OK) / float64(stats.Due) }
	return p.capNoise(p.newMetric("errors", KindErrors, getValue, computeErrorsMargin), nil)
}

// newMetric returns the metric that getValue reads from each run. Its noise combines, as independent errors, the margin of
// each run on the side nearer to the other run's value.
func (p GroupComparison) newMetric(name string, kind MetricKind, getValue func(*GroupStats) float64, computeMargin func([]timeBlock) confidenceMargin) Metric {
	m := Metric{Name: name, Kind: kind, Before: getValue(p.before), After: getValue(p.after), Noise: math.NaN()}
	if !hasEnoughBlocks(p.beforeBlocks, kind) || !hasEnoughBlocks(p.afterBlocks, kind) || math.IsNaN(m.Change()) {
		return m
	}
	before, after := computeMargin(p.beforeBlocks), computeMargin(p.afterBlocks)
	if m.After >= m.Before {
		m.Noise = m.convertMarginToChange(p.marginFactor * math.Hypot(before.above, after.below))
	} else {
		m.Noise = m.convertMarginToChange(p.marginFactor * math.Hypot(before.below, after.above))
	}
	return m
}

// convertMarginToChange converts margin to the units of Change, in the direction in which m changed.
func (m Metric) convertMarginToChange(margin float64) float64 {
	switch {
	case m.Kind == KindErrors:
		return margin
	case m.After >= m.Before:
		return math.Expm1(margin)
	}
	return -math.Expm1(-margin)
}

// applyPairedTest lowers the noise of a response time metric if a paired comparison of blocks confirms the change. Rare
// bursts of queueing, or the top of a ramp, make a whole run's tail uncertain even when every block is clearly slower.
func (p GroupComparison) applyPairedTest(m Metric, statistic func(trace.Histogram) time.Duration) Metric {
	before, after := p.beforeBlocks, p.afterBlocks
	// A larger block has a longer tail, so paired blocks must be of similar size.
	sizeRatio := float64(mergeBlocks(before).itemCount()) / float64(mergeBlocks(after).itemCount())
	if !m.HasNoiseEstimate() || len(before) != len(after) || sizeRatio < 0.8 || sizeRatio > 1.25 {
		return m
	}
	shift, errorMargin := computePairedLogRatio(before, after, statistic)
	if math.Abs(shift) < conclusiveLogRatio {
		errorMargin *= p.marginFactor
	}
	errorMargin = max(errorMargin, 2*minLatencyNoise)
	change := math.Log(m.After / m.Before)
	// Under a steady load, a small shift must not confirm a large change that one transient caused.
	shiftExplainsChange := p.hasSameLoadChanges || math.Abs(shift) >= min(math.Abs(change), maxLogRatio)/3
	if math.Abs(shift) > errorMargin && shift*change > 0 && shiftExplainsChange {
		m.Noise = min(m.Noise, m.convertMarginToChange(errorMargin))
		m.isConfirmedByPairedTest = true
	}
	return m
}
