package e2e

import "testing"

func TestPollReportsCostAndIntervalForBudget(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const line = "poll --interval 200ms --rate 2 --price 0.40/M --wait-budget 150ms --duration 10h"
	runTakt(t, 0, line+" --json").parseJSON().
		assertBetween("predicted.cost_per_month", 7.255, 7.265).assertValue("interval_for_budget_ms", "300").
		assertBetween("lanes.poll.cost_per_month", 7.1, 7.4).assertBetween("lanes.block.cost_per_month", 2, 2.2).
		assertBetween("lanes.block.predicted.cost_per_month", 2.1, 2.12).assertBetween("lanes.wake.predicted.wasted_per_day", 250_000, 270_000)
	assertContains(t, runTakt(t, 0, line+" --plain").stdout.String(), "$7.26", "$105.75", "within 150ms is 300ms")
}

func TestPollReportsUnreachableBudget(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const line = "poll --work 400ms --price off --wait-budget 150ms --duration 1m"
	runTakt(t, 0, line+" --json").parseJSON().assertValue("interval_for_budget_ms", "null").assertValue("predicted.cost_per_month", "null")
	assertContains(t, runTakt(t, 0, line+" --plain").stdout.String(), "No interval")
}

func TestPollRejectsInvalidPriceOrBudget(t *testing.T) {
	t.Parallel()
	for _, price := range []string{"cheap", "-1", "NaN", "Inf", "0.4/s", "1e9"} {
		runTakt(t, 2, "poll --price="+price).assertStderr("--price")
	}
	runTakt(t, 2, "poll --wait-budget 150").assertStderr("--wait-budget", "unit")
}
