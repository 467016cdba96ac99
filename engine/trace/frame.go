package trace

import (
	"math"
	"time"
)

// Counts are totals since the start of a run.
// Due − Started − Skipped items are waiting.
type Counts struct {
	Due       int64
	Started   int64
	Skipped   int64
	OK        int64
	Failed    int64
	Cancelled int64
	Resent    int64 // items whose request was sent again; see [Outcome]
}

// Backlog returns the number of items that are due and waiting to start.
func (c Counts) Backlog() int64 { return c.Due - c.Started - c.Skipped }

// Ended returns the number of items that have succeeded, failed or been cancelled.
func (c Counts) Ended() int64 { return c.OK + c.Failed + c.Cancelled }

// Running returns the number of items in flight.
func (c Counts) Running() int64 { return c.Started - c.Ended() }

// Plus returns the sum of c and other.
func (c Counts) Plus(other Counts) Counts { return c.addMultiple(other, 1) }

// addMultiple returns c + factor × other.
func (c Counts) addMultiple(other Counts, factor int64) Counts {
	c.Due += factor * other.Due
	c.Started += factor * other.Started
	c.Skipped += factor * other.Skipped
	c.OK += factor * other.OK
	c.Failed += factor * other.Failed
	c.Cancelled += factor * other.Cancelled
	c.Resent += factor * other.Resent
	return c
}

// A Frame is a lane's state at an instant, with the maximum latencies since the previous frame.
type Frame struct {
	At time.Duration
	Counts
	TargetRate  float64       // items per second; 0 at [rule.Max] and during a pause
	ScheduleLag time.Duration // how overdue the oldest waiting item is
	WindowCount int           // the number of starts in the sliding window

	MaxServiceTime  time.Duration
	MaxResponseTime time.Duration
	Latencies       *Latencies // nil in lessons that have no responses, and in version 1 recordings
	IsSampled       bool       // some of the frame's items or lesson events were not retained

	Summary *Summary    // the summary of the run up to At; nil in lessons that have no rates
	Lesson  LessonState // nil in a benchmark
}

// CountExcessInFlight returns the number of items in flight beyond what Little's law predicts from the latency of earlier
// items, or 0 if the excess is not statistically significant. f.Summary must not be nil.
func (f *Frame) CountExcessInFlight() int64 {
	s := f.Summary
	totalSeconds := s.Service.Mean.Seconds()*float64(f.OK) + s.Failure.Mean.Seconds()*float64(f.Failed)
	expected := max(f.TargetRate, s.Achieved) * totalSeconds / float64(max(f.OK+f.Failed, 1))
	excess := float64(f.Running()) - expected
	if excess <= 3*math.Sqrt(expected)+2 {
		return 0
	}
	return int64(excess)
}

// Latencies are the coarse histograms of the items that ended in one frame.
type Latencies struct {
	Response, Service Histogram // the response times and service times of successful items
	Failure           Histogram // the response times (end − due) of failed items
}

// MergeLatencies returns the merged histograms of frames. Nil elements are ignored.
func MergeLatencies(frames []*Latencies) Latencies {
	var response, service, failure []Histogram
	for _, t := range frames {
		if t != nil {
			response = append(response, t.Response)
			service = append(service, t.Service)
			failure = append(failure, t.Failure)
		}
	}
	var none Histogram
	return Latencies{none.Merge(response...), none.Merge(service...), none.Merge(failure...)}
}
