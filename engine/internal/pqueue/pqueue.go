// Package pqueue provides the priority queue that orders the events of a simulation by time.
package pqueue

import (
	"iter"
	"time"
)

// A Queue is a priority queue of values, ordered by time and then by insertion order. The zero value is empty.
type Queue[T any] struct {
	heap      Heap[T]
	pushCount uint64
}

// NextTime returns the time of the earliest value, or rule.Never if q is empty.
func (q *Queue[T]) NextTime() time.Duration { return q.heap.NextTime() }

// Push inserts value with the time at, which must not be negative.
func (q *Queue[T]) Push(at time.Duration, value T) {
	q.pushCount++
	q.heap.Push(Entry[T]{at, q.pushCount, value})
}

// Pop removes and returns the earliest value. The queue must not be empty.
func (q *Queue[T]) Pop() T { return q.heap.Pop() }

// All yields each value with its time, in unspecified order.
func (q *Queue[T]) All() iter.Seq2[time.Duration, T] {
	return func(yield func(time.Duration, T) bool) {
		for _, e := range q.heap {
			if !yield(e.At, e.Value) {
				return
			}
		}
	}
}
