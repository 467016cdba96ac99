package trace

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/takt/takt/engine/format"
)

// A Verdict is the result of evaluating a gate.
type Verdict struct {
	Gate   string
	Failed bool
	Found  string // the measured value, as text
}

// Judge evaluates each gate on the element of accounts that has the name of the gate's group, or on the first element if
// the gate has no group. A gate fails if no element has its group's name.
func Judge(gates []Gate, accounts ...Account) []Verdict {
	var verdicts []Verdict
	for _, g := range gates {
		verdict := Verdict{g.text, true, "no request has that name"}
		if i := slices.IndexFunc(accounts, func(a Account) bool { return g.groupName == "" || a.Name == g.groupName }); i >= 0 {
			verdict = g.Judge(accounts[i])
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// Judge evaluates g on the statistics a. Every gate fails if no item succeeded.
func (g Gate) Judge(a Account) Verdict {
	if a.OK == 0 {
		return Verdict{g.text, true, "nothing succeeded"}
	}
	value, found := g.measureValue(a)
	isViolated := value > g.threshold
	if g.metric == "rate" {
		isViolated = value < g.threshold
	}
	return Verdict{g.text, isViolated || g.isInclusive && value == g.threshold, found}
}

func (g Gate) measureValue(a Account) (value float64, found string) {
	unsuccessfulCount := a.Due - a.OK
	switch {
	case g.metric == "errors" && g.isPercent:
		value = 100 * float64(unsuccessfulCount) / float64(a.Due)
		return value, fmt.Sprintf("%.3g%% %s", value, describeUnsuccessfulItems(a.Counts))
	case g.metric == "errors":
		return float64(unsuccessfulCount), fmt.Sprintf("%d %s", unsuccessfulCount, describeUnsuccessfulItems(a.Counts))
	case g.metric == "rate" && g.isPercent:
		value = roundFloatError(100 * a.successFraction())
		if drawn, differs := a.Drawn(); differs {
			return value, fmt.Sprintf("%.4g%% of the %s that the Poisson arrivals drew succeeded", value, format.Rate(drawn))
		}
		return value, fmt.Sprintf("%.4g%% of the rate asked succeeded", value)
	case g.metric == "rate":
		return roundFloatError(a.Succeeded), fmt.Sprintf("%.1f/s succeeded", a.Succeeded)
	}
	// Items with no response have infinite latency: they rank last, and make the mean infinite.
	rank := PercentileRank(g.percentile, a.Due)
	if rank > a.OK || g.metric == "mean" && unsuccessfulCount > 0 {
		return math.Inf(1), fmt.Sprintf("%d of %d items %s", unsuccessfulCount, a.Due, describeUnsuccessfulItems(a.Counts))
	}
	duration := a.Response.Distribution().Mean
	if g.metric == "p" {
		duration = a.Response.ValueAtRank(rank)
	}
	found = format.Duration(duration)
	if unsuccessfulCount > 0 {
		found += fmt.Sprintf(", with the %d that %s ranked last", unsuccessfulCount, describeUnsuccessfulItems(a.Counts))
	}
	return float64(duration), found
}

// describeUnsuccessfulItems returns a phrase for the outcome of the items that did not succeed.
func describeUnsuccessfulItems(c Counts) string {
	if c.Due-c.OK == c.Failed {
		return "failed"
	}
	return "failed, or were skipped or cancelled"
}

// roundFloatError rounds x to 12 significant digits, so that 95 of 100 is not under 95%.
func roundFloatError(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 11, 64), 64)
	return rounded
}
