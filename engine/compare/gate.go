package compare

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
)

// A Gate is a condition that fails the candidate run: a relative change such as p99>+10%, or any [trace.Gate].
type Gate struct {
	text         string
	absoluteGate trace.Gate // for a relative gate, only identifies the metric
	isRelative   bool
	isInclusive  bool
	maxChange    float64 // the allowed change, as a fraction
}

var relativeGatePattern = regexp.MustCompile(`^([^<>]+?) *([<>])(=?) *([+-]) *(.*)$`)

// ParseGate parses a relative gate such as p99>+10%, rate<-5% or errors>+1% (percentage points), or any gate that
// [trace.ParseGate] accepts.
func ParseGate(text string) (Gate, error) {
	text = strings.TrimSpace(text)
	submatches := relativeGatePattern.FindStringSubmatch(text)
	if submatches == nil {
		absolute, err := trace.ParseGate(text)
		if _, durationErr := trace.ParseGate(strings.TrimSuffix(text, "%") + "s"); err != nil && durationErr == nil && strings.HasSuffix(text, "%") {
			err = fmt.Errorf("needs a + before the relative change in %q, as in p99>+10%%", text)
		}
		return Gate{text: text, absoluteGate: absolute}, err
	}
	// Parse the metric with a placeholder limit: 1% for a rate or errors, and 1s for a response time.
	metricGate, err := trace.ParseGate(submatches[1] + submatches[2] + "1%")
	if err != nil {
		metricGate, err = trace.ParseGate(submatches[1] + submatches[2] + "1s")
	}
	if err != nil {
		return Gate{}, err
	}
	if (submatches[2] == ">") != (submatches[4] == "+") {
		return Gate{}, fmt.Errorf("has operator %s with sign %s; a gate is a failure condition, so use >+ or <-", submatches[2], submatches[4])
	}
	number, isPercent := strings.CutSuffix(submatches[5], "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= 1e9; err != nil || !isPercent || !inRange {
		return Gate{}, fmt.Errorf("has the change %q; it must be a percentage from 0%% to 1e9%%", submatches[5])
	}
	return Gate{text: text, absoluteGate: metricGate, isRelative: true, isInclusive: submatches[3] != "", maxChange: percent / 100}, nil
}

// A Verdict is the result of evaluating a [Gate].
type Verdict struct {
	trace.Verdict
	// IsInconclusive is set if the change exceeded the limit, and the gate passed only because noise could explain it.
	IsInconclusive bool
}

// EvaluateGates evaluates gates and returns their verdicts in order. It returns an error if the recordings lack the data for a gate.
func (c *Comparison) EvaluateGates(gates []Gate) ([]Verdict, error) {
	var verdicts []Verdict
	for _, g := range gates {
		evaluate := c.evaluateAbsoluteGate
		if g.isRelative {
			evaluate = c.evaluateRelativeGate
		}
		verdict, err := evaluate(g)
		if err != nil {
			return nil, err
		}
		if reason := c.describeInsufficientData(g); !verdict.Failed && reason != "" {
			verdict = Verdict{Verdict: trace.Verdict{Gate: verdict.Gate, Failed: true, Found: verdict.Found + ", but " + reason}}
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}

// describeInsufficientData returns the reason that the recordings are too incomplete to pass g, or "" if they suffice.
func (c *Comparison) describeInsufficientData(g Gate) string {
	const minCoverage = 0.9
	before, after := c.Before.Total.Span, c.After.Total.Span
	_, isTimeGate := g.absoluteGate.TimeLimit()
	switch {
	case c.After.IsTruncated:
		return fmt.Sprintf("%s is truncated at %s", c.After.Name, format.Duration(after))
	case c.After.Trace.Interrupted && (c.After.Header.Duration > 0 || c.After.Header.Count > 0): // an unbounded run always ends by interrupt
		return fmt.Sprintf("the run in %s was interrupted before its planned end", c.After.Name)
	case g.isRelative && c.Before.Trace.Interrupted && float64(c.Before.Total.Skipped) > minErrorIncrease*float64(c.Before.Total.Due):
		// A merge counts the items of a stopped shard as skipped, which would lower the baseline.
		return fmt.Sprintf("%s is incomplete: it was interrupted, and never sent %s", c.Before.Name, format.Plural(c.Before.Total.Skipped, "request"))
	case g.isRelative && isTimeGate && float64(after) < minCoverage*float64(before) && c.After.QueueGrowth() > 0:
		return fmt.Sprintf("the queue in %s was growing, and it ran for %s, not %s", c.After.Name, format.Duration(after), format.Duration(before))
	}
	return ""
}

func (c *Comparison) evaluateAbsoluteGate(g Gate) (Verdict, error) {
	verdicts, err := c.After.Trace.JudgeRecording([]trace.Gate{g.absoluteGate})
	if err != nil {
		return Verdict{}, fmt.Errorf("%s %w", c.After.Name, err)
	}
	return Verdict{Verdict: verdicts[0]}, nil
}

func (c *Comparison) evaluateRelativeGate(g Gate) (Verdict, error) {
	pairs := append([]GroupComparison{c.Total}, c.Requests...)
	i := slices.IndexFunc(pairs, func(p GroupComparison) bool { return p.Name == g.absoluteGate.Group() })
	if i < 0 {
		return Verdict{}, fmt.Errorf("%s cannot be evaluated: request %q is not in both recordings%s", g.text, g.absoluteGate.Group(), c.formatCommonRequests())
	}
	pair := pairs[i]
	newFailure := func(found string) (Verdict, error) {
		return Verdict{Verdict: trace.Verdict{Gate: g.text, Failed: true, Found: found}}, nil
	}
	switch {
	case pair.after.OK == 0:
		return newFailure("nothing succeeded in " + c.After.Name)
	case pair.before.OK == 0:
		return newFailure("nothing succeeded in " + c.Before.Name)
	}
	metricName, percentile := g.absoluteGate.Metric()
	var m Metric
	if metricName == "p" {
		m = pair.comparePercentile(metricName, percentile)
	} else {
		m = pair.Metric(metricName)
		percentile = 100
	}
	if math.IsNaN(m.Change()) {
		return Verdict{}, fmt.Errorf("%s cannot be evaluated: a version 1 recording has only p50, p90, p99, p99.9, max and mean", g.text)
	}
	// Items with no response rank last, so a service cannot pass by failing quickly.
	errorMetric := pair.Metric("errors")
	hasMoreErrors := errorMetric.IsRegression() && (errorMetric.IsSignificant() || errorMetric.Change() > minErrorIncrease)
	if m.Kind == KindRate && errorMetric.Change() > max(g.maxChange, minErrorIncrease) {
		m.Noise = 0 // the errors explain a rate decrease of this size, regardless of the variance of arrivals
	}
	verdict := g.evaluate(m)
	if m.Kind != KindResponseTime || !hasMoreErrors {
		return verdict, nil
	}
	errorText := fmt.Sprintf("%s of items had no good response, up from %s", errorMetric.FormatValue(errorMetric.After), errorMetric.FormatValue(errorMetric.Before))
	if errorMetric.After > 1-percentile/100 {
		return newFailure(errorText)
	}
	// The additional errors move the percentile to a higher rank among the successes.
	if shifted, isKnown := pair.after.Percentile(percentile * (1 - errorMetric.Before) / (1 - errorMetric.After)); isKnown && !verdict.Failed {
		m.After = float64(shifted)
		if ranked := g.evaluate(m); ranked.Failed {
			return newFailure(ranked.Found + ", with errors ranked last: " + errorText)
		}
	}
	return verdict, nil
}

// minErrorIncrease is the increase in the error ratio that is significant regardless of the noise.
const minErrorIncrease = 0.01

// maxInconclusiveRatio is the largest ratio between two values that may pass as noise without a transient to explain it.
const maxInconclusiveRatio = 3

// evaluate returns a failed verdict if the change in m exceeds g's limit, unless less than half the limit remains after
// subtracting the noise. A small drift with one transient therefore passes, but a change need not exceed the limit by
// its entire noise.
func (g Gate) evaluate(m Metric) Verdict {
	const epsilon = 1e-9
	excess := math.Abs(m.Change()) - g.maxChange
	exceedsLimit := m.IsRegression() && (excess > epsilon || g.isInclusive && excess > -epsilon)
	v := Verdict{Verdict: trace.Verdict{Gate: g.text, Failed: exceedsLimit}}
	v.Found = fmt.Sprintf("%s to %s, %s", m.FormatValue(m.Before), m.FormatValue(m.After), m.FormatChange())
	switch {
	case !exceedsLimit, m.Kind == KindErrors: // even a single outage is a regression
	case !m.HasNoiseEstimate():
		v.Found += ", in runs too short to show their noise"
	case m.computeChangeBeyondNoise() > g.maxChange/2:
	case !m.isTransient && max(m.After/m.Before, m.Before/m.After) > maxInconclusiveRatio:
		v.Found += ", too large to pass although the runs are noisy"
	default:
		v.Failed = false
		v.IsInconclusive = true
		v.Found += ", of which " + m.FormatNoise() + " could be noise"
	}
	return v
}

// formatCommonRequests lists the requests that both runs have, as a suffix for an error message.
func (c *Comparison) formatCommonRequests() string {
	if len(c.Requests) == 0 {
		return ""
	}
	var names []string
	for _, pair := range c.Requests {
		names = append(names, pair.Name)
	}
	return fmt.Sprintf("; both have %.200s", strings.Join(names, ", "))
}
