package overload

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
)

// isHerdActive reports whether the requests of a herd are still pending, and have not caused a lasting collapse.
func (m *viewModel) isHerdActive() bool {
	if m.nameDisturbance() != "herd" {
		return false
	}
	if m.config.Rate.PerSecond() == 0 {
		return m.state.Pending() > 0
	}
	return m.state.Recovery.Health == overload.Disturbed && m.rates[timeoutCounter] < minVisibleRate
}

func (m *viewModel) diagnoseHerd() diagnosis {
	const title = "A thundering herd: many requests at once"
	pending := fmt.Sprintf("Pending requests: %s. ", format.Count(m.state.Pending()))
	backoff := fmt.Sprintf("Requests in backoff: %s. ", format.Count(int64(m.state.BackoffCount)))
	switch {
	case m.state.BackoffCount > 0 && m.config.Backoff.Strategy == rule.FullJitterBackoff:
		return diagnosis{"Jitter breaks up the herd", backoff + "Each waits a random time, so the retries arrive spread out, and more of them find a free worker."}
	case m.state.BackoffCount > 0 && m.config.Backoff.Strategy != rule.NoBackoff:
		return diagnosis{title, backoff + "Those that failed together wait equally long, so they return together and collide again, while workers sit idle in between. Try backoff full-jitter."}
	case m.isQueueTooLong():
		return diagnosis{title, pending + fmt.Sprintf("The queue takes about %s to serve, so the attempts at its back will pass their %s timeout.",
			format.RoundedDuration(m.estimateQueueWait()), format.Duration(m.config.Timeout))}
	case m.rates[rejectedCounter] >= minVisibleRate:
		return diagnosis{title, pending + "The server rejects the attempts that it has no space for (load shedding)."}
	case m.state.QueueLength > 0:
		return diagnosis{title, pending + fmt.Sprintf("The queue absorbs them, and takes about %s to serve.", format.RoundedDuration(m.estimateQueueWait()))}
	}
	return diagnosis{title, pending + "The queue is empty."}
}

// diagnoseNoArrivals summarizes a run whose request rate is 0.
func (m *viewModel) diagnoseNoArrivals() diagnosis {
	hint := m.suggestKey(" Press b to send a herd.")
	if m.state.Requests == 0 {
		return diagnosis{"No requests yet", "The request rate is 0." + hint}
	}
	title := fmt.Sprintf("%s of %s succeeded", format.Count(m.state.OK), format.Plural(m.state.Requests, "request"))
	caption := fmt.Sprintf("The clients sent %s: %s rejected and %s timed out.", format.Plural(m.state.Attempts, "attempt"), format.Count(m.state.Rejected), format.Count(m.state.TimedOut))
	switch strategy := m.config.Backoff.Strategy; {
	case m.state.Retries() == 0:
	case strategy == rule.FullJitterBackoff:
		caption += " Jitter spreads retries out, so that fewer collide."
	case m.state.Failed > 0:
		caption += " Without jitter, requests that fail together retry together. Try backoff full-jitter."
	}
	return diagnosis{title, caption + hint}
}
