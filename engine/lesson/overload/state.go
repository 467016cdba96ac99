package overload

import (
	"sort"
	"time"

	"github.com/takt/takt/engine/trace"
)

// Totals are cumulative counts since the start of a run.
type Totals struct {
	// Requests = OK + Failed + [Totals.Pending].
	Requests, OK, Failed int64
	// Attempts = OK + Rejected + TimedOut + those that a client still waits for. The outcomes are the client's.
	Attempts, Rejected, TimedOut int64
	// Wasted counts the attempts in TimedOut on which a worker has finished its work.
	Wasted int64
	// DeniedRetries counts the requests in Failed that had retries left, but no token in the retry budget.
	DeniedRetries int64
	// BusyTime is the sum of all workers' time at work.
	BusyTime time.Duration
}

// Pending returns the number of requests that have neither succeeded nor failed.
func (t Totals) Pending() int64 { return t.Requests - t.OK - t.Failed }

// Retries returns the number of attempts that were not a request's first.
func (t Totals) Retries() int64 { return t.Attempts - t.Requests }

// Sub returns the counts since the earlier totals.
func (t Totals) Sub(earlier Totals) Totals {
	return Totals{
		Requests: t.Requests - earlier.Requests, OK: t.OK - earlier.OK, Failed: t.Failed - earlier.Failed,
		Attempts: t.Attempts - earlier.Attempts, Rejected: t.Rejected - earlier.Rejected, TimedOut: t.TimedOut - earlier.TimedOut,
		Wasted: t.Wasted - earlier.Wasted, DeniedRetries: t.DeniedRetries - earlier.DeniedRetries, BusyTime: t.BusyTime - earlier.BusyTime,
	}
}

// An AttemptKind classifies an attempt at the server.
type AttemptKind uint8

// The values of AttemptKind.
const (
	FirstAttempt     AttemptKind = iota // its client waits for it
	RetryAttempt                        // its client waits for it
	AbandonedAttempt                    // it has timed out, and the server does not know
)

// The bounds on the detail in a [Snapshot].
const (
	MaxQueueSamples  = 512
	MaxWorkerSamples = 16
)

// A Worker is one of the server's workers at an instant. The other fields are zero unless IsBusy is set.
type Worker struct {
	IsBusy             bool
	Kind               AttemptKind
	StartTime, EndTime time.Duration // of its current work
}

// A Snapshot is the state of the clients and the server at an instant.
type Snapshot struct {
	trace.NoEvents
	At time.Duration
	Totals

	BackoffCount int     // requests that wait to be retried
	BudgetTokens float64 // in the retry budget

	QueueLength    int
	AbandonedCount int // of the attempts in the queue
	// Queue has the queued attempts, oldest first. A queue longer than MaxQueueSamples is sampled at even intervals.
	Queue []AttemptKind
	// HasReachedQueueLimit is set once the queue has rejected an attempt at [rule.MaxQueueLength].
	HasReachedQueueLimit bool

	BusyCount int      // workers at work
	Workers   []Worker // the first MaxWorkerSamples
	// Lateness is how long after its timeout the latest wasted attempt ended.
	Lateness time.Duration
	// Stall is the latest stall of the server, which may end after At. It is zero if there has been none.
	Stall    Interval
	Recovery Recovery

	// Response is the distribution of the time from a request's arrival to its success, since the start of the run.
	Response trace.Distribution
	// Measured covers the time since the knobs last changed.
	Measured Measurement
}

// IsStalled reports whether the server is stalled at s.At.
func (s *Snapshot) IsStalled() bool { return s.At < s.Stall.End }

// An Interval is the time range [Start, End).
type Interval struct{ Start, End time.Duration }

// A Measurement holds the counts and the mean response time over a time range.
type Measurement struct {
	Duration time.Duration
	Totals
	MeanResponseTime time.Duration // from a request's arrival to its success; 0 if OK is 0
}

// An EventKind is a step in the life of an attempt.
type EventKind uint8

// The values of EventKind.
const (
	Sent      EventKind = iota // the client sent it
	Started                    // a worker took it
	Succeeded                  // the client received its response
	Rejected                   // the client received a rejection
	TimedOut                   // the client gave up on it
	Wasted                     // a worker finished it after it had timed out
)

// An Event is one step of one attempt.
type Event struct {
	At      time.Duration
	Kind    EventKind
	Attempt AttemptKind // just before the event
}

// MaxSeconds is the maximum length of [History.Seconds]: one day.
const MaxSeconds = 86_400

// A Second holds the counts for one second of a run.
type Second struct {
	Requests, Attempts, OK, Wasted, Rejected int64
	QueueLength                              int // at the end of the second
}

// History is what a lane records besides its frames, each of which has a [Snapshot].
type History struct {
	// Events are the latest events, oldest first. They are sampled in a frame whose IsSampled is set.
	Events []Event
	// Stalls are the server's latest stalls, oldest first.
	Stalls []Interval
	// Seconds has the completed seconds from the start of the run, and any partial second at its end.
	Seconds []Second

	snapshots  []Snapshot // taken after the latest events, if they are few enough
	comparison []ComparedLane
}

// EventTimes implements [trace.LessonState].
func (h History) EventTimes(yield func(time.Duration) bool) {
	for i := range h.Events {
		if !yield(h.Events[i].At) {
			return
		}
	}
}

// EventsIn returns the retained events in [from, to).
func (h History) EventsIn(from, to time.Duration) []Event {
	findIndex := func(t time.Duration) int {
		return sort.Search(len(h.Events), func(i int) bool { return h.Events[i].At >= t })
	}
	return h.Events[findIndex(min(from, to)):findIndex(to)]
}

// HistoryOf returns the history in a lane of the overload lesson, or the zero History for any other lane.
func HistoryOf(lane *trace.Lane) History {
	history, _ := lane.Lesson.(History)
	return history
}

// SnapshotOf returns the state in a frame of the overload lesson, or the zero Snapshot for any other frame.
func SnapshotOf(f trace.Frame) Snapshot {
	snapshot, _ := f.Lesson.(Snapshot)
	return snapshot
}

// SnapshotAt returns the latest state of a lane before the instant at. It includes every event before at, unless
// events are too frequent or too old, in which case it is up to a frame old.
func SnapshotAt(lane *trace.Lane, at time.Duration) Snapshot {
	latest := SnapshotOf(lane.FrameAt(at))
	snapshots := HistoryOf(lane).snapshots
	if i := sort.Search(len(snapshots), func(i int) bool { return snapshots[i].At >= at }); i > 0 && snapshots[i-1].At >= latest.At {
		latest = snapshots[i-1]
	}
	return latest
}
