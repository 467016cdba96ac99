package kinds

import (
	"strings"

	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
)

// Overload is the lesson on how timeouts and retries turn a short stall into a long outage.
const Overload Kind = "overload"

func defineOverload() *schema.Definition {
	return addCommonKeysAndMetrics(schema.Definition{
		Name: string(Overload),
		Command: schema.Command{
			Summary: "how retries turn a short stall into a long outage",
			Examples: []string{
				"takt overload  watch a retry storm",
				"takt overload --max-queue 8 --plain  load shedding ends it",
				"takt overload --backoff full-jitter --json  backoff alone does not",
				"takt overload --real  the same over HTTP on loopback",
			},
		},
		Keys: schema.Table{
			requestRateKey, durationKey, arrivalsKey, seedKey,
			attemptTimeoutKey, retriesKey, backoffKey, backoffBaseKey, backoffCapKey, retryBudgetKey,
			serverWorkersKey, serviceTimeKey, serviceJitterKey, workDistributionKey, maxQueueKey, queueOrderKey, queueTimeoutKey, serverStallKey,
			realKey, burstKey,
		},
		Knobs: schema.Table{
			retriesKey, backoffKey, attemptTimeoutKey, maxQueueKey, queueOrderKey, retryBudgetKey, queueTimeoutKey,
			requestRateKey, serverWorkersKey, serviceTimeKey, workDistributionKey, backoffBaseKey, backoffCapKey, serviceJitterKey,
		},
		Metrics:           newOverloadMetrics(),
		Components:        strings.Fields("clients queue workers chart policies curve"),
		Views:             strings.Fields("system compare utilization"),
		NewModel:          overload.NewModel,
		EstimateEventRate: estimateOverloadEventRate,
		ValidateRate:      validateOverloadRate,
		Start:             startOverload,
	})
}

// estimateOverloadEventRate returns the attempts per second if every request uses all of its retries.
func estimateOverloadEventRate(k rule.Knobs, _ rule.Arrivals) float64 {
	return k.Rate.PerSecond() * float64(1+overload.ConfigOf(k).Retries)
}
