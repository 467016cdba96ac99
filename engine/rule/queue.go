package rule

import "time"

// A QueueOrder determines which entry of a [Queue] is served next.
type QueueOrder uint8

// The values of QueueOrder.
const (
	FIFO QueueOrder = iota // oldest first
	LIFO                   // newest first
)

// String returns "fifo" or "lifo".
func (o QueueOrder) String() string { return [...]string{"fifo", "lifo"}[o] }

// MaxQueueLength is the length at which a [Queue] rejects entries whatever its policy is, which bounds its memory.
const MaxQueueLength = 500_000

// A QueuePolicy configures a [Queue]. The zero value is an unbounded FIFO queue with no timeout.
type QueuePolicy struct {
	IsBounded bool
	MaxLength int // used if IsBounded; 0 means that no entry may wait
	Order     QueueOrder
	Timeout   time.Duration // the maximum time in the queue; 0 is no limit
}

// A Queue holds the requests that wait for a server's workers. The zero value is empty.
type Queue[T any] struct {
	// Policy may change between calls. If MaxLength is lowered, the oldest entries beyond it expire at once.
	Policy QueuePolicy

	ring         []queueEntry[T] // its length is 0 or a power of two
	head, length int             // the oldest entry is ring[head]
}

type queueEntry[T any] struct {
	pushTime time.Duration
	value    T
}

// Len returns the number of entries.
func (q *Queue[T]) Len() int { return q.length }

func (q *Queue[T]) entryAt(index int) *queueEntry[T] { return &q.ring[(q.head+index)&(len(q.ring)-1)] }

// At returns the entry at index, where 0 is the oldest.
func (q *Queue[T]) At(index int) T { return q.entryAt(index).value }

// TryPush appends value at now, and reports false if the queue is full.
func (q *Queue[T]) TryPush(now time.Duration, value T) bool {
	if q.Policy.IsBounded && q.length >= q.Policy.MaxLength || q.length >= MaxQueueLength {
		return false
	}
	if q.length == len(q.ring) {
		ring := make([]queueEntry[T], max(2*q.length, 16))
		for i := range q.length {
			ring[i] = *q.entryAt(i)
		}
		q.ring, q.head = ring, 0
	}
	*q.entryAt(q.length) = queueEntry[T]{now, value}
	q.length++
	return true
}

// Pop removes and returns the entry to serve next. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	if q.Policy.Order == FIFO {
		return q.PopOldest()
	}
	q.length--
	return q.clearEntry(q.length)
}

// PopOldest removes and returns the oldest entry, which is the first to expire. The queue must not be empty.
func (q *Queue[T]) PopOldest() T {
	value := q.clearEntry(0)
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.length--
	return value
}

// clearEntry returns the value at index, and releases it for garbage collection.
func (q *Queue[T]) clearEntry(index int) T {
	entry := q.entryAt(index)
	value := entry.value
	*entry = queueEntry[T]{}
	return value
}

// NextExpiryTime returns when the oldest entry must be rejected, for the policy's Timeout or MaxLength, or [Never].
func (q *Queue[T]) NextExpiryTime() time.Duration {
	switch {
	case q.Policy.IsBounded && q.length > q.Policy.MaxLength:
		return q.entryAt(0).pushTime
	case q.length == 0 || q.Policy.Timeout == 0:
		return Never
	}
	return q.entryAt(0).pushTime + q.Policy.Timeout
}
