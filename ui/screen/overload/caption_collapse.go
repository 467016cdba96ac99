package overload

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
)

// suggestMaxQueue returns a queue bound that is at most half the length at which attempts time out.
func (m *viewModel) suggestMaxQueue() int {
	return min(2*m.config.Workers, int(m.computeCriticalLength()/2+1e-9))
}

// diagnoseCollapse explains a FIFO queue whose wait exceeds the timeout, at a request rate within capacity.
func (m *viewModel) diagnoseCollapse() diagnosis {
	config, queue := &m.config, m.config.Queue
	timeout, wait := format.Duration(config.Timeout), format.RoundedDuration(m.estimateQueueWait())
	load, sustainedLoad := m.rates[attemptCounter], computeSustainedLoad(config)
	hasGoodput := m.rates[successCounter] >= minVisibleRate
	title := m.formatCollapseTitle(hasGoodput)
	suggestion := fmt.Sprintf(" Try queue order lifo or max queue %d.", m.suggestMaxQueue())
	isRejecting := m.rates[rejectedCounter] >= minVisibleRate

	switch {
	case queue.IsBounded && isRejecting && m.state.QueueLength >= queue.MaxLength*3/4:
		return diagnosis{title, fmt.Sprintf("A max queue of %s is too long: an accepted attempt waits about %s, too long for its %s timeout, so the work on it is wasted.",
			format.Count(int64(queue.MaxLength)), wait, timeout) + suggestion}
	case queue.Timeout > 0 && (isRejecting || sustainedLoad >= m.capacity):
		return diagnosis{title, fmt.Sprintf("A queue timeout of %s is too long: after that wait, %s of work overruns the client's %s timeout. Try a queue timeout under %s.",
			format.Duration(queue.Timeout), format.Duration(config.Work), timeout, format.Duration(config.Timeout-config.Work))}
	case sustainedLoad < m.capacity:
		return m.diagnoseSlowDrain(sustainedLoad, suggestion)
	case config.Retries == 0:
		return diagnosis{title, fmt.Sprintf("Requests use all of the capacity of %s, so the backlog never drains, and attempts wait past their %s timeout.", m.formatCapacity(), timeout) + suggestion}
	case hasGoodput || load <= m.capacity || m.state.AbandonedCount == 0:
		return diagnosis{title, fmt.Sprintf("A new attempt waits about %s, too long for its %s timeout. Each timeout causes a retry, which lengthens the queue. The load is %s, and the capacity %s.",
			wait, timeout, m.formatRateOf(attemptCounter), m.formatCapacity())}
	case config.RetryBudget > 0 && config.RetryBudget < float64(config.Retries):
		return diagnosis{title, fmt.Sprintf("A retry budget of %s is not enough: it allows a load of %s, and the capacity is %s. The queue cannot drain, so attempts keep timing out: a metastable failure.",
			format.Percent(config.RetryBudget), format.Rate(sustainedLoad), m.formatCapacity()) + suggestion}
	case config.Backoff.Strategy != rule.NoBackoff:
		return diagnosis{title, fmt.Sprintf("Backoff delays retries but removes none: each request still makes %d attempts. The load of %s exceeds the capacity of %s, so the queue grows and all work is wasted.",
			config.Retries+1, m.formatRateOf(attemptCounter), m.formatCapacity()) + suggestion}
	}
	return diagnosis{title, fmt.Sprintf("Every attempt waits past its %s timeout and is retried, so %s became %s, above the capacity of %s. All work is wasted, and the overload sustains itself: a metastable failure.",
		timeout, m.formatRequestRate(), m.formatRateOf(attemptCounter), m.formatCapacity()) + suggestion}
}

func (m *viewModel) formatCollapseTitle(hasGoodput bool) string {
	elapsed := formatSeconds(m.At - m.state.Recovery.DisturbanceEnd)
	switch name := m.nameDisturbance(); {
	case hasGoodput:
		return "Goodput is collapsing"
	case name == "stall":
		return "The stall ended " + elapsed + " ago. Why does nothing succeed?"
	case name == "herd":
		return "The herd came " + elapsed + " ago. Why does nothing succeed?"
	}
	return "There was no stall. Why does nothing succeed?"
}

// diagnoseSlowDrain explains a long queue under a sustained load that is below capacity.
func (m *viewModel) diagnoseSlowDrain(sustainedLoad float64, suggestion string) diagnosis {
	cause := "Even with every retry, the load is at most"
	switch {
	case m.config.Retries == 0:
		cause = "With no retries, the load is"
	case m.config.RetryBudget > 0 && m.config.RetryBudget < float64(m.config.Retries):
		cause = "The retry budget limits the load to"
	}
	title := fmt.Sprintf("The queue of %s drains slowly, and must fall to %s", format.Count(int64(m.state.QueueLength)), format.Count(int64(m.computeCriticalLength()+1e-9)))
	spareCapacity := m.capacity - sustainedLoad
	remaining := estimateDrainTime(float64(m.state.QueueLength)-m.computeCriticalLength(), spareCapacity)
	return diagnosis{title, fmt.Sprintf(
		"%s %s, under the capacity of %s. But the queue shrinks by only %s, and until it is short, attempts time out and work is wasted: about %s more.",
		cause, format.Rate(sustainedLoad), m.formatCapacity(), format.Rate(spareCapacity), formatSeconds(remaining)) + suggestion}
}
