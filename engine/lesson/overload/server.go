package overload

import (
	"time"

	"github.com/takt/takt/engine/rule"
)

// acceptAttempt starts, queues or rejects an attempt that has reached the server.
func (s *system) acceptAttempt(a *attempt) {
	switch {
	case s.queue.Len() == 0 && len(s.idleWorkers) > 0 && s.now >= s.stall.End:
		s.startWork(a)
	case s.queue.TryPush(s.now, a):
		a.isQueued = true
		if a.isAbandoned { // it timed out on a real network
			s.abandonedCount++
		}
	default:
		s.hasReachedQueueLimit = s.hasReachedQueueLimit || s.queue.Len() >= rule.MaxQueueLength
		s.transport.sendResponse(a, false)
	}
}

// nextDequeueTime returns when an attempt next leaves the queue, to a worker or by its queue timeout, or [rule.Never].
// No attempt leaves during a stall.
func (s *system) nextDequeueTime() time.Duration {
	if s.queue.Len() > 0 && len(s.idleWorkers) > 0 {
		return s.stall.End
	}
	return max(s.queue.NextExpiryTime(), s.stall.End)
}

// dequeueAttempt rejects the oldest attempt if it has expired, and otherwise gives the next attempt to an idle worker.
func (s *system) dequeueAttempt() {
	if s.queue.NextExpiryTime() <= s.now {
		s.transport.sendResponse(s.markDequeued(s.queue.PopOldest()), false)
		return
	}
	s.startWork(s.markDequeued(s.queue.Pop()))
}

func (s *system) markDequeued(a *attempt) *attempt {
	a.isQueued = false
	if a.isAbandoned {
		s.abandonedCount--
	}
	return a
}

func (s *system) startWork(a *attempt) {
	index := s.idleWorkers[len(s.idleWorkers)-1]
	s.idleWorkers = s.idleWorkers[:len(s.idleWorkers)-1]
	endTime := s.now + s.config.drawServiceTime(s.seed, a.id())
	s.workers[index] = workerSlot{a, s.now, endTime}
	s.completions.Push(endTime, index)
	s.addBusyWorkers(1)
	s.recordEvent(Started, a)
}

// finishWork completes the work that ends first, and responds to its attempt.
func (s *system) finishWork() {
	index := s.completions.Pop()
	a := s.workers[index].attempt
	s.workers[index] = workerSlot{}
	if index < s.config.Workers {
		s.idleWorkers = append(s.idleWorkers, index)
	}
	s.addBusyWorkers(-1)
	a.isServed = true
	if a.isAbandoned {
		s.recordWaste(a)
	}
	s.transport.sendResponse(a, true)
}

// resizeWorkerPool adapts to config.Workers. A surplus worker first finishes its work.
func (s *system) resizeWorkerPool() {
	for len(s.workers) < s.config.Workers {
		s.workers = append(s.workers, workerSlot{})
	}
	s.idleWorkers = s.idleWorkers[:0]
	for index := s.config.Workers - 1; index >= 0; index-- {
		if s.workers[index].attempt == nil {
			s.idleWorkers = append(s.idleWorkers, index)
		}
	}
}

// startStall stops the workers from starting attempts for duration. Work in progress continues.
func (s *system) startStall(duration time.Duration) {
	if s.now >= s.stall.End {
		if s.stall.End > 0 {
			s.earlierStalls.Add(s.stall)
		}
		s.stall.Start = s.now
	}
	s.stall.End = max(s.stall.End, s.now+duration)
	s.recovery.recordDisturbance(s.now, s.stall.End)
}
