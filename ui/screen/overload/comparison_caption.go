package overload

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/ui/screen"
)

// formatAttemptRate returns the lane's current attempts per second, with the unit.
func (l *policyLane) formatAttemptRate() string {
	rate := math.Round(l.attemptRate*10) / 10
	if rate >= 15 {
		rate = math.Round(rate)
	}
	return format.Number(rate) + " attempts/s"
}

// buildReason returns why the lane's policy does or does not work at the cursor, in at most maxReasonWidth cells, and
// a detail for larger canvases.
func (m *comparison) buildReason(lane policyLane) (reason, detail string) {
	if m.isHerd {
		return m.buildHerdReason(lane)
	}
	state, attempts := &lane.state, lane.formatAttemptRate()
	queue := format.Count(int64(state.QueueLength)) + " queued"
	if state.AbandonedCount > 0 {
		queue += ", " + format.Count(int64(state.AbandonedCount)) + " abandoned"
	}
	switch {
	case state.IsStalled():
		return queue, attempts
	case lane.hasHealth(overload.Collapsed):
		return m.buildCollapseReason(lane), queue
	case !lane.hasHealth(overload.Recovered):
		return attempts, queue
	case lane.Policy == overload.ServeNewestFirst && state.TimedOut > 0:
		return "serves the newest first, before it times out", "abandoned ones run last"
	case lane.Policy == overload.LimitRetries && state.DeniedRetries > 0 && !lane.Config.Queue.IsBounded:
		return "denied " + format.Count(state.DeniedRetries) + " retries, so the queue drained", "abandoned ones ran first"
	case state.Rejected > 0:
		detail = "this is load shedding"
		if m.config.Retries > 0 {
			detail = "rejected ones are retried"
		}
		return "rejected " + format.Count(state.Rejected) + " attempts; queue stays short", detail
	}
	return "goodput keeps up, at " + attempts, queue
}

func (m *comparison) buildCollapseReason(lane policyLane) string {
	attempts := lane.formatAttemptRate()
	isAmplified := lane.attemptRate > m.config.Capacity() && m.config.Retries > 0
	switch {
	case m.config.Workers == 0:
		return "the server has no workers"
	case m.config.Timeout > 0 && m.config.Work > m.config.Timeout:
		return "the service time exceeds the timeout"
	case m.config.Utilization() > 1:
		return "load exceeds capacity; goodput is " + format.Rate(lane.goodputRate)
	case lane.attemptRate < m.config.Capacity() && lane.state.AbandonedCount > 0:
		return "only " + attempts + ": the queue is draining"
	case lane.Config.Queue.IsBounded && lane.state.AbandonedCount == 0, !isAmplified:
		return attempts + "; goodput is still low"
	case lane.Policy == overload.RetryImmediately:
		return "retries make " + attempts + ", over capacity"
	case lane.Policy == overload.BackOff:
		return "retries come later, but still " + attempts
	case lane.Policy == overload.BackOffWithJitter:
		return "retries spread out, but still " + attempts
	}
	return "still " + attempts + ", over capacity"
}

func (m *comparison) buildHerdReason(lane policyLane) (reason, detail string) {
	totals := lane.totals
	attempts := format.Count(totals.Attempts) + " attempts"
	detail = format.Count(totals.Rejected) + " rejected"
	if totals.TimedOut > totals.Rejected {
		detail = format.Count(totals.TimedOut) + " timed out"
	}
	switch {
	case totals.Retries() <= 0:
		return attempts + ", no retries", detail
	case lane.Policy == overload.RetryImmediately && totals.Rejected > 0:
		return attempts + ": all retries spent at once", detail
	case lane.Policy == overload.BackOff:
		return attempts + ", in synchronized waves", detail
	case lane.Policy == overload.BackOffWithJitter:
		return attempts + ", spread out at random", detail
	case totals.DeniedRetries > 0:
		return attempts + ": " + format.Count(totals.DeniedRetries) + " retries denied", detail
	case lane.Policy == overload.BoundQueue && totals.Rejected > 0:
		return attempts + ": the queue holds only " + format.Count(int64(lane.Config.Queue.MaxLength)), detail
	case lane.Policy == overload.ServeNewestFirst && totals.Rejected > 0:
		return attempts + ": order adds no capacity", detail
	}
	return attempts, detail
}

// buildComparisonCaption explains the comparison of policies at the cursor.
func buildComparisonCaption(v screen.View) string {
	m := newComparison(v)
	if len(m.lanes) == 0 {
		return "A real run has one server. Run the simulation to compare policies on the same arrivals."
	}
	if m.isHerd {
		return m.buildHerdCaption()
	}
	var counts [overload.Recovered + 1]int
	for _, lane := range m.lanes {
		counts[lane.state.Recovery.Health]++
	}
	switch {
	case m.lanes[0].state.IsStalled():
		return "The server is stalled in every lane, so nothing leaves the queue. The policies differ in what is waiting there when it resumes."
	case counts[overload.Undisturbed] == len(m.lanes) && slices.ContainsFunc(m.lanes, func(l policyLane) bool { return l.totals.Failed > 0 }):
		return "Every lane gets the same requests, and serves most of them. Compare how many have failed under each policy."
	case counts[overload.Undisturbed] == len(m.lanes):
		return "Every lane gets the same requests. Goodput (responses that arrive in time) keeps up under every policy, and no request has failed."
	case counts[overload.Collapsed] > 0 && m.config.Utilization() > 1 && m.config.HasCurve():
		return fmt.Sprintf("New requests alone are %s of capacity, so no policy can serve them all. Load shedding can only keep the workers on useful work.",
			format.Percent(m.config.Utilization()))
	case counts[overload.Recovered] == len(m.lanes):
		return "Every lane has recovered. Compare how long each took, and how many requests failed on the way."
	case counts[overload.Collapsed] == 0:
		return "No lane has collapsed so far. A lane has recovered once its goodput keeps up with new requests."
	}
	return m.buildCollapseCaption()
}

// buildCollapseCaption states what backoff and then what the other policies have achieved, while some lane is collapsed.
func (m *comparison) buildCollapseCaption() string {
	jitter, budget, bounded := m.lanes[overload.BackOffWithJitter], m.lanes[overload.LimitRetries], m.lanes[overload.BoundQueue]
	var sentences []string
	switch {
	case jitter.hasHealth(overload.Collapsed) && jitter.attemptRate > m.config.Capacity() && m.config.Retries > 0:
		sentences = append(sentences, "Backoff delays retries but still sends them all, so the overload goes on.")
	case jitter.hasHealth(overload.Recovered):
		sentences = append(sentences, "Here backoff with jitter recovered, in "+formatPolicyRecovery(jitter)+".")
	default:
		sentences = append(sentences, "In a collapsed lane, most attempts time out or are rejected.")
	}
	switch {
	case bounded.hasHealth(overload.Recovered) && bounded.state.Rejected > 0:
		sentences = append(sentences, "Load shedding (a max queue) works: a short queue drains in time.")
	case m.lanes[overload.ServeNewestFirst].hasHealth(overload.Recovered):
		sentences = append(sentences, "LIFO works: the newest attempt's client is still waiting.")
	}
	switch {
	case budget.state.DeniedRetries == 0:
	case budget.hasHealth(overload.Recovered):
		sentences = append(sentences, "The retry budget took "+formatPolicyRecovery(budget)+", since the queue had to drain first.")
	case budget.attemptRate < m.config.Capacity() && budget.state.AbandonedCount > 0:
		sentences = append(sentences, "The retry budget keeps attempts under capacity, but the queue must drain first.")
	}
	return strings.Join(sentences, " ")
}

func (m *comparison) buildHerdCaption() string {
	backoff, jitter := m.lanes[overload.BackOff].totals, m.lanes[overload.BackOffWithJitter].totals
	if backoff.Retries() <= 0 {
		return "A thundering herd: many requests arrive at the same instant. None has been retried so far."
	}
	caption := "With plain backoff, clients that fail together retry together, in waves. "
	if jitter.OK > backoff.OK {
		return caption + fmt.Sprintf("Jitter breaks up the herd: %s succeeded, against %s.", format.Count(jitter.OK), format.Count(backoff.OK))
	}
	return caption + fmt.Sprintf("Jitter spreads them out, but has not served more: %s against %s.", format.Count(jitter.OK), format.Count(backoff.OK))
}
