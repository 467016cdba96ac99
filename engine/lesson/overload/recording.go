package overload

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// The bounds on the snapshots that are taken between frames.
const (
	maxSnapshotsPerFrame = 32
	minRetainedSnapshots = 2048
)

// A recording holds what a system has observed of itself. Nothing in it affects the clients or the server.
type recording struct {
	writer *recorder.LaneWriter
	// isDetailed enables events, and snapshots between frames.
	isDetailed bool

	totals               Totals        // BusyTime is as of busyCountTime
	busyCountTime        time.Duration // when busyCount last changed
	busyCount            int
	backoffCount         int
	abandonedCount       int
	hasReachedQueueLimit bool
	lateness             time.Duration
	recovery             recoveryDetector
	responseTimes        trace.Collector

	measurementStart  time.Duration
	totalsAtStart     Totals  // of the measurement
	responseTimeTotal float64 // in nanoseconds, since measurementStart

	events           recorder.Log[Event]
	snapshots        recorder.Log[Snapshot]
	snapshotsInFrame int
	earlierStalls    recorder.Log[Interval]

	seconds        []Second
	nextSecondTime time.Duration // the end of the current second; Never after MaxSeconds
	totalsAtSecond Totals        // at the start of the current second
}

func (s *system) initRecording(name string) {
	s.writer = recorder.NewLaneWriter(name, s.fillFrame)
	s.events.MinRetained = recorder.MinRetainedItems
	s.snapshots.MinRetained = minRetainedSnapshots
	s.earlierStalls.MinRetained = recorder.MinRetainedMarks
	s.nextSecondTime = time.Second
}

// advanceTo closes the seconds and frames that end by now. Call it before any state changes at now.
func (s *system) advanceTo(now time.Duration) {
	if now >= s.writer.CurrentFrame.At {
		for now >= s.nextSecondTime {
			s.seconds = append(s.seconds, s.currentSecond())
			s.totalsAtSecond = s.totals
			s.nextSecondTime += time.Second
			if len(s.seconds) == MaxSeconds {
				s.nextSecondTime = rule.Never
			}
		}
		s.writer.AdvanceTo(now)
		s.snapshotsInFrame = 0
	}
	s.now = now
}

func (s *system) currentSecond() Second {
	t := s.totals.Sub(s.totalsAtSecond)
	return Second{Requests: t.Requests, Attempts: t.Attempts, OK: t.OK, Wasted: t.Wasted, Rejected: t.Rejected, QueueLength: s.queue.Len()}
}

// isRecordingDetail reports whether events at s.now can appear in a trace.
func (s *system) isRecordingDetail() bool {
	return s.isDetailed && s.writer.CurrentFrame.At >= s.writer.RecordingStartTime
}

func (s *system) recordEvent(kind EventKind, a *attempt) {
	if s.isRecordingDetail() && s.writer.SampleEvent() {
		s.events.Add(Event{At: s.now, Kind: kind, Attempt: a.kind()})
	}
}

// recordSnapshot records the state once every event at s.now has been executed.
func (s *system) recordSnapshot() {
	if s.isRecordingDetail() && s.snapshotsInFrame < maxSnapshotsPerFrame && s.nextEventTime() > s.now {
		s.snapshotsInFrame++
		s.snapshots.Add(s.takeSnapshot(s.now))
	}
}

func (s *system) recordSuccess(a *attempt) {
	s.totals.OK++
	s.responseTimes.Add(s.now - a.requestTime)
	s.responseTimeTotal += float64(s.now - a.requestTime)
	s.recovery.recordSuccess()
	s.recordEvent(Succeeded, a)
}

func (s *system) recordWaste(a *attempt) {
	s.totals.Wasted++
	s.lateness = s.now - a.timeoutTime
	s.recordEvent(Wasted, a)
}

func (s *system) addBusyWorkers(delta int) {
	s.totals = s.totalsAt(s.now)
	s.busyCountTime = s.now
	s.busyCount += delta
}

// totalsAt returns the totals at an instant at or after the latest event.
func (s *system) totalsAt(at time.Duration) Totals {
	totals := s.totals
	totals.BusyTime += time.Duration(s.busyCount) * (at - s.busyCountTime)
	return totals
}

func (s *system) restartMeasurement() {
	s.measurementStart, s.totalsAtStart, s.responseTimeTotal = s.now, s.totalsAt(s.now), 0
}

// takeSnapshot returns the state at an instant at or after the latest event. Only a detailed one has Response, Queue and Workers.
func (s *system) takeSnapshot(at time.Duration) Snapshot {
	totals := s.totalsAt(at)
	snapshot := Snapshot{
		At: at, Totals: totals, BackoffCount: s.backoffCount, BudgetTokens: s.budget.Tokens(),
		QueueLength: s.queue.Len(), AbandonedCount: s.abandonedCount, HasReachedQueueLimit: s.hasReachedQueueLimit,
		BusyCount: s.busyCount, Lateness: s.lateness, Stall: s.stall, Recovery: s.recovery.status(at),
		Measured: Measurement{Duration: at - s.measurementStart, Totals: totals.Sub(s.totalsAtStart)},
	}
	if m := &snapshot.Measured; m.OK > 0 {
		m.MeanResponseTime = time.Duration(s.responseTimeTotal / float64(m.OK))
	}
	if !s.isDetailed {
		return snapshot
	}
	snapshot.Response = s.responseTimes.Distribution()
	snapshot.Queue = make([]AttemptKind, min(s.queue.Len(), MaxQueueSamples))
	for i := range snapshot.Queue {
		snapshot.Queue[i] = s.queue.At(i * s.queue.Len() / len(snapshot.Queue)).kind()
	}
	snapshot.Workers = make([]Worker, min(s.config.Workers, MaxWorkerSamples))
	for i := range snapshot.Workers {
		if slot := s.workers[i]; slot.attempt != nil {
			snapshot.Workers[i] = Worker{IsBusy: true, Kind: slot.attempt.kind(), StartTime: slot.startTime, EndTime: slot.endTime}
		}
	}
	return snapshot
}

func (s *system) fillFrame(f *trace.Frame) {
	f.Counts = trace.Counts{Due: s.totals.Requests, Started: s.totals.Requests, OK: s.totals.OK, Failed: s.totals.Failed}
	f.Lesson = s.takeSnapshot(f.At)
}

// snapshotLane returns the system's lane at t.Now, with the lanes to compare it with.
func (s *system) snapshotLane(t *trace.Trace, comparison []ComparedLane) trace.Lane {
	s.advanceTo(max(t.Now, s.now))
	history := History{
		Events: s.events.Entries(), Stalls: s.earlierStalls.Entries(), Seconds: slices.Clip(s.seconds),
		snapshots: s.snapshots.Entries(), comparison: comparison,
	}
	if s.stall.End > 0 {
		history.Stalls = append(history.Stalls, s.stall)
	}
	if t.Done && s.now > s.nextSecondTime-time.Second {
		history.Seconds = append(history.Seconds, s.currentSecond())
	}
	lane := s.writer.Snapshot(s.now, nil)
	if s.events.IsTrimmed() {
		lane.RetainedFrom = history.Events[0].At + 1
	}
	lane.Lesson = history
	return lane
}
