package poll

import (
	"slices"
	"time"
)

// blockedWorkerQueue is a FIFO queue of the simulated workers that are in a blocking call.
type blockedWorkerQueue struct {
	workers     []*simulatedWorker // longest-blocked first
	isUnordered bool               // workers may not be in order of deadline
	buffer      []*simulatedWorker // backing array of workers, reused to avoid allocations
}

func (w *simulatedWorker) deadline() time.Duration { return w.roundTrip.SendTime + w.roundTrip.Timeout }

func (p *blockedWorkerQueue) add(w *simulatedWorker) {
	if n := len(p.workers); n > 0 && w.deadline() < p.workers[n-1].deadline() {
		p.isUnordered = true
	}
	w.isBlocked = true
	if len(p.workers) == cap(p.workers) {
		p.buffer = slices.Grow(p.buffer, 2*len(p.workers)+1)
		p.workers = append(p.buffer, p.workers...)
	}
	p.workers = append(p.workers, w)
}

func (p *blockedWorkerQueue) removeAt(i int) *simulatedWorker {
	w := p.workers[i]
	w.isBlocked = false
	copy(p.workers[1:], p.workers[:i])
	p.workers = p.workers[1:]
	return w
}

// findEarliestDeadline returns the index of the worker that will time out first.
func (p *blockedWorkerQueue) findEarliestDeadline() (first int) {
	if !p.isUnordered {
		return 0
	}
	p.isUnordered = false
	for i := 1; i < len(p.workers); i++ {
		deadline := p.workers[i].deadline()
		p.isUnordered = p.isUnordered || deadline < p.workers[i-1].deadline()
		if deadline < p.workers[first].deadline() {
			first = i
		}
	}
	return first
}
