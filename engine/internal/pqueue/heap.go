package pqueue

import (
	"math/bits"
	"time"

	"github.com/takt/takt/engine/rule"
)

// An Entry is a value with a non-negative time. Entries are ordered by At, and then by [Entry.TieBreaker].
type Entry[T any] struct {
	At         time.Duration
	TieBreaker uint64
	Value      T
}

// lessBit returns 1 if e sorts before other, and otherwise 0. It is branch-free, because comparisons
// are much of a simulation's work and a branch would be mispredicted half of the time.
func (e *Entry[T]) lessBit(other *Entry[T]) int {
	_, borrow := bits.Sub64(e.TieBreaker, other.TieBreaker, 0)
	_, borrow = bits.Sub64(uint64(e.At), uint64(other.At), borrow)
	return int(borrow)
}

// A Heap is a binary min-heap of entries. Unlike container/heap, it does not allocate for each entry.
type Heap[T any] []Entry[T]

// NextTime returns the time of the minimum entry, or [rule.Never] if h is empty.
func (h Heap[T]) NextTime() time.Duration {
	if len(h) == 0 {
		return rule.Never
	}
	return h[0].At
}

// Push inserts e.
func (h *Heap[T]) Push(e Entry[T]) {
	*h = append(*h, e)
	heap := *h
	child := len(heap) - 1
	for child > 0 && e.lessBit(&heap[(child-1)/2]) == 1 {
		heap[child] = heap[(child-1)/2]
		child = (child - 1) / 2
	}
	heap[child] = e
}

// Pop removes the minimum entry and returns its value. The heap must not be empty.
func (h *Heap[T]) Pop() T {
	heap := *h
	value := heap[0].Value
	last := len(heap) - 1
	*h = heap[:last]
	if last > 0 {
		h.Replace(0, heap[last])
	}
	return value
}

// Replace overwrites the entry at index parent with e, and sifts e down to restore the heap order.
func (h Heap[T]) Replace(parent int, e Entry[T]) {
	for child := 2*parent + 1; child < len(h); child = 2*parent + 1 {
		if child+1 < len(h) {
			child += h[child+1].lessBit(&h[child])
		}
		if h[child].lessBit(&e) == 0 {
			break
		}
		h[parent] = h[child]
		parent = child
	}
	h[parent] = e
}
