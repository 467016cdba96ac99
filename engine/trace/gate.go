package trace

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
)

// A Gate is a condition under which a run has failed, such as p99>200ms.
type Gate struct {
	text        string
	groupName   string  // the name of a group of the mix; "" for all items
	metric      string  // "p", "mean", "errors" or "rate"
	percentile  float64 // 0 to 100
	isInclusive bool
	threshold   float64 // in nanoseconds, items, items per second or percent
	isPercent   bool
}

var gatePattern = regexp.MustCompile(`^(?i)(?:([^<>]+)\.)?(p\d+(?:\.\d+)?|max|mean|errors|rate) *([<>])(=?) *(\S.*)$`)

// ParseGate parses p99>200ms (any percentile, max or mean), errors>1% (or a count), or rate<95% (or a rate). A prefix
// such as "search." selects a group of the mix. The error message has no subject; the caller prefixes the parameter's
// name and value.
func ParseGate(text string) (Gate, error) {
	parts := gatePattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Gate{}, errors.New("is not a gate")
	}
	g := Gate{text: parts[0], groupName: parts[1], metric: strings.ToLower(parts[2]), isInclusive: parts[4] != ""}
	if (parts[3] == "<") != (g.metric == "rate") {
		return Gate{}, errors.New("points the wrong way: a gate says when to fail")
	}
	if g.metric == "errors" || g.metric == "rate" {
		return g, g.parseThreshold(parts[5])
	}
	limit, err := time.ParseDuration(strings.ReplaceAll(parts[5], " ", ""))
	if err != nil || limit < 0 {
		return Gate{}, errors.New("needs a time with a unit")
	}
	g.threshold = float64(limit)
	return g, g.parsePercentile()
}

func (g *Gate) parseThreshold(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	g.isPercent = percent
	if !percent && g.metric == "rate" {
		rate, err := rule.ParseRate(text)
		g.threshold = rate.PerSecond()
		if err != nil || rate == rule.Max {
			return errors.New("needs a percentage or a rate")
		}
		return nil
	}
	var err error
	g.threshold, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	inRange := g.threshold >= 0 && (percent && g.threshold <= 100 || !percent && g.threshold == math.Floor(g.threshold) && g.threshold < 1e18)
	if err != nil || !inRange {
		return errors.New("needs 0% to 100%, or a whole count")
	}
	return nil
}

func (g *Gate) parsePercentile() error {
	switch digits := g.metric[1:]; {
	case g.metric == "mean":
		return nil
	case g.metric == "max":
		g.percentile = 100
	case len(digits) > 2 && strings.HasPrefix(digits, "99") && !strings.Contains(digits, "."):
		g.percentile, _ = strconv.ParseFloat("99."+digits[2:], 64) // p999 is p99.9
	default:
		g.percentile, _ = strconv.ParseFloat(digits, 64)
	}
	g.metric = "p"
	if g.percentile <= 0 || g.percentile > 100 {
		return errors.New("needs a percentile above 0 and up to 100")
	}
	return nil
}

func (g Gate) String() string { return g.text }

// Group returns the name of the group to which the gate applies, or "" for all items.
func (g Gate) Group() string { return g.groupName }

// TimeLimit returns the limit of a gate on response times, and false for any other gate.
func (g Gate) TimeLimit() (time.Duration, bool) {
	return time.Duration(g.threshold), g.metric == "p" || g.metric == "mean"
}

// Statistic returns the name of the statistic that a gate on response time tests, such as p99, max or mean.
func (g Gate) Statistic() string {
	switch {
	case g.metric == "mean":
		return "mean"
	case g.percentile == 100:
		return "max"
	}
	return "p" + strconv.FormatFloat(g.percentile, 'f', -1, 64)
}

// ValueOf returns the gate's [Gate.Statistic] of h.
func (g Gate) ValueOf(h Histogram) time.Duration {
	if g.metric == "mean" {
		return h.Distribution().Mean
	}
	return h.Percentile(g.percentile)
}

// CountsErrors reports whether g is a gate on errors.
func (g Gate) CountsErrors() bool { return g.metric == "errors" }

// IsAbsoluteRate reports whether g's limit is in items per second, rather than a percentage of the target rate.
func (g Gate) IsAbsoluteRate() bool { return g.metric == "rate" && !g.isPercent }

// PredictFailure returns a failed verdict if a run of itemCount items must fail g regardless of its remaining items. a
// holds the statistics of the items that have ended or been skipped. overdueCount is the number of pending items that
// already exceed g's time limit.
func (g Gate) PredictFailure(a Account, itemCount, overdueCount int64) Verdict {
	unsuccessfulCount := a.Failed + a.Skipped + a.Cancelled
	unsuccessfulPercent := 100 * float64(unsuccessfulCount) / float64(itemCount)
	verdict := Verdict{Gate: g.text, Found: fmt.Sprintf("%s failed or skipped", format.Integer(unsuccessfulCount))}
	switch {
	case g.IsAbsoluteRate():
	case g.metric == "rate":
		verdict.Failed = roundFloatError(100-unsuccessfulPercent) < g.threshold
	case g.metric == "errors" && g.isPercent:
		verdict.Failed = unsuccessfulPercent > g.threshold
	case g.metric == "errors":
		verdict.Failed = float64(unsuccessfulCount) > g.threshold
	case g.metric == "mean":
		totalLatency := float64(a.Response.Distribution().Mean)*float64(a.OK) + g.threshold*float64(overdueCount)
		if totalLatency > g.threshold*float64(itemCount) {
			return Verdict{g.text, true, "a mean of " + format.Duration(time.Duration(totalLatency/float64(a.OK+overdueCount)))}
		}
		verdict.Failed = unsuccessfulCount > 0
	default:
		allowed := itemCount - PercentileRank(g.percentile, itemCount)
		late := overdueCount + a.Response.countBucketsAbove(time.Duration(g.threshold))
		if unsuccessfulCount <= allowed && late+unsuccessfulCount > allowed {
			return Verdict{g.text, true, fmt.Sprintf("%s over %s", format.Integer(late), format.ExactDuration(time.Duration(g.threshold)))}
		}
		verdict.Failed = unsuccessfulCount > allowed
	}
	return verdict
}

// countBucketsAbove returns the total count of the buckets that are entirely above limit.
func (h Histogram) countBucketsAbove(limit time.Duration) (count int64) {
	for index, n := range h.buckets() {
		if low, _ := h.precision.bucketBounds(index); low > limit {
			count += n
		}
	}
	return count
}

// RequiresAllShards reports whether g cannot be evaluated on one shard's statistics, because g tests an absolute rate or
// the shard has no item in g's group.
func (g Gate) RequiresAllShards(accounts []Account) bool {
	return g.IsAbsoluteRate() ||
		slices.ContainsFunc(accounts, func(a Account) bool { return a.Name == g.groupName && a.Due == 0 })
}
