package overload

import (
	"fmt"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
)

// A diagnosis explains the state at the cursor: a title for the chart, and a caption whose last sentences are optional.
type diagnosis struct{ title, caption string }

// diagnose returns the first explanation that applies to the state at the cursor.
func (m *viewModel) diagnose() diagnosis {
	config, health := &m.config, m.state.Recovery.Health
	switch {
	case m.state.HasReachedQueueLimit && m.state.QueueLength > rule.MaxQueueLength*9/10:
		return diagnosis{"The queue has reached takt's limit", fmt.Sprintf(
			"The queue reached %s attempts, the most that takt keeps, and rejects any more. A real server would run out of memory. Try a lower max queue.",
			format.Integer(rule.MaxQueueLength))}
	case m.isStalled():
		return m.diagnoseStall()
	case config.Workers == 0:
		return diagnosis{"The server has no workers", "No attempt can be served. Add a worker."}
	case config.Timeout > 0 && config.Work > config.Timeout:
		return diagnosis{"The timeout is shorter than the work", fmt.Sprintf(
			"The mean service time is %s and the timeout is %s, so attempts time out even with no queue. Goodput is %s. Try a longer timeout.",
			format.Duration(config.Work), format.Duration(config.Timeout), m.formatRateOf(successCounter))}
	case config.Rate.PerSecond() > m.capacity*(1+1e-9):
		return m.diagnoseExcessRate()
	case m.isHerdActive():
		return m.diagnoseHerd()
	case config.Rate.PerSecond() == 0:
		return m.diagnoseNoArrivals()
	case m.isQueueTooLong() && (health == overload.Collapsed || m.rates[timeoutCounter] >= minVisibleRate):
		return m.diagnoseCollapse()
	case health == overload.Collapsed || health == overload.Disturbed:
		return m.diagnoseTransient()
	case health == overload.Recovered:
		return m.diagnoseRecovery()
	}
	return m.diagnoseSteadyState()
}

func (m *viewModel) formatRateOf(k counter) string { return formatMeasuredRate(m.rates[k]) }

func (m *viewModel) formatRequestRate() string { return format.Rate(m.config.Rate.PerSecond()) }

// formatSeconds formats d in whole seconds, or in tenths below 1 s.
func formatSeconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return format.Duration(d.Round(time.Second))
}

// nameDisturbance returns "stall" or "herd" for the latest disturbance, or "" if there has been none.
func (m *viewModel) nameDisturbance() string {
	recovery := m.state.Recovery
	switch {
	case m.state.Stall.End > 0 && m.state.Stall.End == recovery.DisturbanceEnd:
		return "stall"
	case recovery.DisturbanceEnd > 0 || m.config.Rate.PerSecond() == 0 && recovery.Health != overload.Undisturbed:
		return "herd"
	}
	return ""
}

// suggestKey returns hint if the run accepts a stall and is not scripted, and otherwise "".
func (m *viewModel) suggestKey(hint string) string {
	if m.IsGuided || !m.AcceptsChange("stall", "1s") {
		return ""
	}
	return hint
}

func (m *viewModel) diagnoseStall() diagnosis {
	caption := "The workers take nothing from the queue. "
	switch {
	case m.rates[rejectedCounter] >= minVisibleRate && m.config.Queue.IsBounded && m.state.QueueLength >= m.config.Queue.MaxLength:
		caption += fmt.Sprintf("It is full, so %s are rejected at once and the backlog stays at %s. A rejection may be retried, but it costs the workers nothing.", m.formatRateOf(rejectedCounter), format.Count(int64(m.state.QueueLength)))
	case m.state.AbandonedCount > 0:
		caption += "Clients time out and abandon their attempts, but the server does not know, so those stay queued."
		if m.rates[retryCounter] >= minVisibleRate {
			caption += fmt.Sprintf(" Retries join them, and the load is now %s.", m.formatRateOf(attemptCounter))
		}
	case m.config.Rate.PerSecond() > 0 && m.config.Timeout > 0:
		caption += fmt.Sprintf("Requests still arrive at %s, and each client waits up to its %s timeout.", m.formatRequestRate(), format.Duration(m.config.Timeout))
	case m.config.Rate.PerSecond() > 0:
		caption += fmt.Sprintf("Requests still arrive at %s, and with no timeout their clients keep waiting.", m.formatRequestRate())
	}
	return diagnosis{"The server stalls for " + format.Duration(m.state.Stall.End-m.state.Stall.Start), caption}
}

func (m *viewModel) diagnoseExcessRate() diagnosis {
	caption := fmt.Sprintf("New requests alone, at %s, exceed the capacity of %s. This is plain overload, not a metastable failure. ", m.formatRequestRate(), m.formatCapacity())
	goodput := m.formatRateOf(successCounter)
	switch {
	case m.isQueueTooLong():
		caption += fmt.Sprintf("Attempts wait past their timeout, and goodput is %s. Try more workers, or max queue %d to shed the excess.", goodput, m.suggestMaxQueue())
	case m.rates[rejectedCounter] >= minVisibleRate:
		caption += fmt.Sprintf("Load shedding rejects %s and keeps goodput at %s.", m.formatRateOf(rejectedCounter), goodput)
	case m.isLIFO():
		caption += fmt.Sprintf("LIFO serves the newest attempts and leaves the rest queued, and goodput is %s.", goodput)
	default:
		caption += "The queue absorbs the excess, so latency keeps rising."
	}
	return diagnosis{"The request rate is above capacity", caption}
}

// diagnoseTransient explains a backlog or a goodput deficit while the queue is short enough for attempts to succeed.
func (m *viewModel) diagnoseTransient() diagnosis {
	title, goodput := "Goodput is below the request rate", m.rates[successCounter]
	caption := fmt.Sprintf("Goodput is %s, with new requests at %s. ", m.formatRateOf(successCounter), m.formatRequestRate())
	switch name := m.nameDisturbance(); {
	case m.state.Recovery.Health == overload.Disturbed && name == "herd":
		title = "A herd has arrived"
	case name == "stall" && m.At < m.state.Stall.End+time.Second:
		title = "The stall has ended"
	case goodput >= 0.9*m.config.Rate.PerSecond():
		title = "Goodput keeps up for now"
	}
	if mechanism := m.explainShedding(); mechanism != "" {
		if m.state.AbandonedCount > 0 && !m.isLIFO() {
			caption = fmt.Sprintf("The queue holds only %s. ", format.Plural(int64(m.state.AbandonedCount), "abandoned attempt"))
		}
		return diagnosis{title, caption + mechanism}
	}
	if m.rates[timeoutCounter] >= minVisibleRate {
		caption += fmt.Sprintf("Attempts time out at %s. ", m.formatRateOf(timeoutCounter))
	}
	if m.state.QueueLength > 0 {
		caption += fmt.Sprintf("The backlog of %s adds about %s of latency.", format.Count(int64(m.state.QueueLength)), format.RoundedDuration(m.estimateQueueWait()))
	}
	return diagnosis{title, caption}
}

// explainShedding returns how the queue's policy keeps the wait below the timeout, or "" if it does not.
func (m *viewModel) explainShedding() string {
	queue, timeout := m.config.Queue, m.config.Timeout
	maxWait := estimateDrainTime(float64(queue.MaxLength), m.capacity)
	switch {
	case timeout == 0:
	case queue.IsBounded && queue.MaxLength == 0:
		return "With no queue, the server rejects what it cannot start at once (load shedding), so no attempt waits."
	case queue.IsBounded && maxWait+m.config.Work <= timeout && m.state.QueueLength <= queue.MaxLength:
		return fmt.Sprintf("A full queue rejects attempts at once (load shedding). The workers clear a full queue in about %s, so attempts can finish inside the %s timeout.",
			format.RoundedDuration(maxWait), format.Duration(timeout))
	case queue.Timeout > 0 && queue.Timeout+m.config.Work <= timeout:
		return fmt.Sprintf("The server rejects an attempt after %s in the queue (load shedding), so workers only start those whose clients are still waiting.", format.Duration(queue.Timeout))
	case m.isLIFO():
		return "LIFO serves the newest attempt first, while its client is still waiting. Abandoned attempts get only the spare capacity."
	}
	return ""
}

func (m *viewModel) diagnoseRecovery() diagnosis {
	recovery, name := m.state.Recovery, m.nameDisturbance()
	title := "Recovered"
	switch {
	case name != "" && recovery.Duration >= time.Second/2:
		title = fmt.Sprintf("Recovered %s after the %s", formatSeconds(recovery.Duration.Round(time.Second)), name)
	case name != "":
		title = "Recovered at once after the " + name
	}
	caption := fmt.Sprintf("Goodput is %s. ", m.formatRateOf(successCounter))
	switch mechanism, load := m.explainShedding(), computeSustainedLoad(&m.config); {
	case mechanism != "":
		caption += mechanism
	case m.config.Timeout == 0:
		caption += "With no timeout, no attempt is abandoned and no work is wasted. The cost of a backlog is latency."
	case load < m.capacity && m.config.Retries == 0:
		caption += fmt.Sprintf("With no retries, the load stays at %s, under the capacity of %s, so a backlog drains.", m.formatRequestRate(), m.formatCapacity())
	case load < m.capacity && m.config.RetryBudget > 0:
		caption += fmt.Sprintf("The retry budget holds the load to %s, under the capacity of %s, so a backlog drains, if slowly.", format.Rate(load), m.formatCapacity())
	case load < m.capacity:
		caption += fmt.Sprintf("Even with every retry the load is %s, under the capacity of %s, so a backlog drains.", format.Rate(load), m.formatCapacity())
	default:
		caption += fmt.Sprintf("The queue is short enough for attempts to finish inside their %s timeout. A longer stall could still start a retry storm.", format.Duration(m.config.Timeout))
	}
	return diagnosis{title, caption}
}

func (m *viewModel) diagnoseSteadyState() diagnosis {
	caption := fmt.Sprintf("Requests arrive at %s and the capacity is %s, so utilization is %s. ", m.formatRequestRate(), m.formatCapacity(), format.Percent(m.config.Utilization()))
	switch {
	case m.rates[timeoutCounter] >= minVisibleRate:
		return diagnosis{"Some attempts time out", caption + fmt.Sprintf("Even so, slow attempts pass the %s timeout at %s, and the work on them is wasted.",
			format.Duration(m.config.Timeout), m.formatRateOf(timeoutCounter))}
	case m.rates[rejectedCounter] >= minVisibleRate:
		return diagnosis{"Some attempts are rejected", caption + fmt.Sprintf("Even so, the queue rejects %s when it fills (load shedding).", m.formatRateOf(rejectedCounter))}
	case m.isQueueTooLong():
		return diagnosis{"The queue is too long", caption + "A new attempt is now likely to wait past its timeout."}
	}
	return diagnosis{"Healthy: goodput keeps up with requests", caption + "Goodput counts the responses that arrive in time." +
		m.suggestKey(" Press s to stall the server, or b to send a herd.")}
}
