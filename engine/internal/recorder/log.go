// Package recorder records a run in progress, on the real or the virtual clock. Its types are not safe for concurrent
// use.
package recorder

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/trace"
)

// These constants bound the history that a trace retains.
const (
	MinRetainedFrames = int(trace.HistoryDuration / trace.FrameDuration)
	MinRetainedItems  = 8192
	MinRetainedMarks  = 1024
	MaxOpenItems      = 256 // applies separately to running items and to waiting items
	MaxItemsPerFrame  = 128
)

// PublishInterval is the maximum age of a live trace. It is shorter than one frame of the dashboard.
const PublishInterval = 20 * time.Millisecond

// A Log retains at least the latest MinRetained entries. It never overwrites an entry, so a returned slice can be read
// while the log grows.
type Log[T any] struct {
	MinRetained int
	entries     []T
	isTrimmed   bool
}

// Add appends an entry.
func (l *Log[T]) Add(entry T) {
	if n := len(l.entries); n == cap(l.entries) && n > l.MinRetained {
		l.entries = append(make([]T, 0, l.MinRetained+l.MinRetained/4), l.entries[n-l.MinRetained:]...)
		l.isTrimmed = true
	}
	l.entries = append(l.entries, entry)
}

// DropOldest removes the oldest n entries.
func (l *Log[T]) DropOldest(n int) { l.entries = l.entries[n:] }

// Entries returns the entries, oldest first.
func (l *Log[T]) Entries() []T { return slices.Clip(l.entries) }

// IsTrimmed reports whether Add has dropped any entry.
func (l *Log[T]) IsTrimmed() bool { return l.isTrimmed }
