package poll

import (
	"sort"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Command is a Redis command that a worker sends to its queue.
type Command uint8

// The commands that workers send.
const (
	Move             Command = iota // take a job if there is one, without blocking
	BlockMove                       // block until there is a job
	WaitNotification                // block until the producer sends a notification
)

// String returns the command's name in Redis.
func (c Command) String() string { return [...]string{"LMOVE", "BLMOVE", "BLPOP"}[c] }

// A RoundTrip is one request from a worker for a job or a notification, with its response.
type RoundTrip struct {
	SendTime, ReceiveTime time.Duration // when the request was sent, and when the response arrived
	Timeout               time.Duration // the block timeout; 0 for a non-blocking command
	JobNumber             int64         // sequence number of the returned job, if any
	PickupTime            time.Duration // how long the returned job waited in the queue
	WorkerIndex           int
	Command               Command
	HasResult             bool // the response had a job or a notification
	RanHousekeeping       bool // the worker ran its housekeeping after the response
}

// HasJob reports whether the round trip returned a job.
func (t RoundTrip) HasJob() bool { return t.HasResult && t.Command != WaitNotification }

// A Cost is the measured overhead and latency of one [Strategy].
type Cost struct {
	Duration                 time.Duration      // duration of the measurement
	Arrivals                 rule.Arrivals      // arrival process of the measured jobs
	EmptyRate, RoundTripRate float64            // empty and total round trips per second
	PickupTime               trace.Distribution // time from a job's arrival until a worker takes it
	// InterruptedCount is the number of blocking commands interrupted by a suspension or by the end of a real run. The server counts
	// them as calls, but they are not counted as round trips.
	InterruptedCount int64
}

// RoundTripCounts holds a lane's totals since the start of the run.
type RoundTripCounts struct {
	RoundTripCount    int64 // round trips to the queue
	EmptyCount        int64 // round trips that returned nothing
	HousekeepingCount int64 // times that blocked workers ran their housekeeping
}

// FrameState is a lane's state at the end of a frame.
type FrameState struct {
	trace.NoEvents
	RoundTripCounts
	MeasuredCost Cost // measured since the knobs last changed
}

// FrameStateOf returns the state in a frame of the poll lesson, or the zero FrameState for any other frame.
func FrameStateOf(f trace.Frame) FrameState {
	state, _ := f.Lesson.(FrameState)
	return state
}

// RoundTrips holds the retained round trips of a lane, in order of completion.
type RoundTrips []RoundTrip

// RoundTripsOf returns the round trips in a lane of the poll lesson, or nil for any other lane.
func RoundTripsOf(lane *trace.Lane) RoundTrips {
	roundTrips, _ := lane.Lesson.(RoundTrips)
	return roundTrips
}

// InRange returns the round trips that completed in [from, to).
func (roundTrips RoundTrips) InRange(from, to time.Duration) RoundTrips {
	index := func(t time.Duration) int {
		return sort.Search(len(roundTrips), func(i int) bool { return roundTrips[i].ReceiveTime >= t })
	}
	return roundTrips[index(min(from, to)):index(to)]
}

// EventTimes implements [trace.LessonState].
func (roundTrips RoundTrips) EventTimes(yield func(time.Duration) bool) {
	for i := range roundTrips {
		if !yield(roundTrips[i].ReceiveTime) {
			return
		}
	}
}
