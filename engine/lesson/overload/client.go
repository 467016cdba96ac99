package overload

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// startRequest sends the first attempt of a new request.
func (s *system) startRequest() {
	a := &attempt{requestIndex: s.totals.Requests, requestTime: s.now}
	s.totals.Requests++
	if s.config.RetryBudget > 0 {
		s.budget.Deposit(s.config.RetryBudget)
	}
	s.sendAttempt(a)
}

func (s *system) sendAttempt(a *attempt) {
	a.sendTime = s.now
	s.totals.Attempts++
	s.awaited.pushBack(a)
	s.recordEvent(Sent, a)
	s.transport.sendAttempt(a)
}

// receiveResponse handles the server's response to a, which is a success or a rejection. It ignores a late response.
func (s *system) receiveResponse(a *attempt, isOK bool) {
	if a.isAbandoned {
		return
	}
	s.awaited.remove(a)
	if isOK {
		s.recordSuccess(a)
		return
	}
	s.totals.Rejected++
	s.recordEvent(Rejected, a)
	s.retryOrFail(a)
}

// nextTimeoutTime returns when the oldest awaited attempt times out, or [rule.Never].
func (s *system) nextTimeoutTime() time.Duration {
	if s.awaited.oldest == nil || s.config.Timeout == 0 {
		return rule.Never
	}
	return s.awaited.oldest.sendTime + s.config.Timeout
}

// timeOutAttempt abandons the oldest awaited attempt.
func (s *system) timeOutAttempt() {
	a := s.awaited.oldest
	s.awaited.remove(a)
	s.totals.TimedOut++
	s.recordEvent(TimedOut, a)
	a.isAbandoned, a.timeoutTime = true, s.now
	switch {
	case a.isQueued:
		s.abandonedCount++
	case a.isServed: // its response is still on a real network
		s.recordWaste(a)
	}
	s.transport.cancelAttempt(a)
	s.retryOrFail(a)
}

// retryOrFail schedules the attempt that follows failed, or counts its request as failed.
func (s *system) retryOrFail(failed *attempt) {
	s.recovery.hasErrors = true
	retryIndex := int(failed.retryCount)
	if retryIndex >= s.config.Retries {
		s.totals.Failed++
		return
	}
	if s.config.RetryBudget > 0 && !s.budget.TryWithdraw() {
		s.totals.Failed++
		s.totals.DeniedRetries++
		return
	}
	delay := s.config.Backoff.Delay(retryIndex, rule.RandomFloat(s.seed, backoffStream, failed.id()))
	s.backoffCount++
	s.retries.Push(s.now+delay, &attempt{requestIndex: failed.requestIndex, requestTime: failed.requestTime, retryCount: failed.retryCount + 1})
}
