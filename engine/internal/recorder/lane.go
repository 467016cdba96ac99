package recorder

import (
	"time"

	"github.com/takt/takt/engine/trace"
)

// A LaneWriter records one lane, and divides it into frames.
type LaneWriter struct {
	// CurrentFrame is the frame that is being recorded. Its At field is its end time.
	CurrentFrame trace.Frame
	// RecordingStartTime is the time from which frames are retained.
	RecordingStartTime time.Duration
	// LessonState, if not nil, returns the lesson's state for the frame that ends at the time at.
	LessonState func(at time.Duration) trace.LessonState

	name         string
	fillFrame    func(*trace.Frame)
	onFrameStart func()             // if not nil, called as each retained frame begins
	onFrameEnd   func(*trace.Frame) // if not nil, called with each retained frame as it ends
	sampleCount  int                // the number of items and lesson events in the current frame
	frames       Log[trace.Frame]
	items        Log[trace.Item]
}

// NewLaneWriter returns a writer for an empty lane. fillFrame must set a frame's state as of Frame.At.
func NewLaneWriter(name string, fillFrame func(*trace.Frame)) *LaneWriter {
	return &LaneWriter{
		name: name, fillFrame: fillFrame, CurrentFrame: trace.Frame{At: trace.FrameDuration},
		frames: Log[trace.Frame]{MinRetained: MinRetainedFrames},
		items:  Log[trace.Item]{MinRetained: MinRetainedItems},
	}
}

// AdvanceTo closes the frames that end at or before now. Call it before any state changes at now.
func (w *LaneWriter) AdvanceTo(now time.Duration) {
	if now >= w.CurrentFrame.At {
		w.closeFrames(now)
	}
}

func (w *LaneWriter) closeFrames(now time.Duration) {
	// Skip frames that would be dropped before any reader saw them.
	firstRequired := max(w.RecordingStartTime, now-trace.HistoryDuration)
	for w.CurrentFrame.At <= now {
		next := w.CurrentFrame.At + trace.FrameDuration
		if w.CurrentFrame.At >= firstRequired {
			w.appendFrame()
		} else {
			next = max(next, min(firstRequired, now+trace.FrameDuration).Truncate(trace.FrameDuration))
		}
		w.CurrentFrame = trace.Frame{At: next, Counts: w.CurrentFrame.Counts}
		w.sampleCount = 0
		if w.onFrameStart != nil && next >= w.RecordingStartTime {
			w.onFrameStart()
		}
	}
}

func (w *LaneWriter) appendFrame() {
	f := w.frameAt(w.CurrentFrame.At)
	w.frames.Add(f)
	if w.onFrameEnd != nil {
		w.onFrameEnd(&f)
	}
}

func (w *LaneWriter) frameAt(at time.Duration) trace.Frame {
	f := w.CurrentFrame
	f.At = at
	w.fillFrame(&f)
	if w.LessonState != nil {
		f.Lesson = w.LessonState(at)
	}
	return f
}

// DropFrames drops the frames that end at or before upTo.
func (w *LaneWriter) DropFrames(upTo time.Duration) {
	retained := trace.Lane{Frames: w.frames.Entries()}
	w.frames.DropOldest(len(retained.FramesIn(0, upTo)))
}

// SampleEvent counts an item or a lesson event in the current frame, and reports whether the caller should retain it. At most
// MaxItemsPerFrame are retained in each frame.
func (w *LaneWriter) SampleEvent() bool {
	w.sampleCount++
	w.CurrentFrame.IsSampled = w.sampleCount > MaxItemsPerFrame
	return !w.CurrentFrame.IsSampled
}

// RecordItemEnd records an item that succeeded or failed.
func (w *LaneWriter) RecordItemEnd(item *trace.Item) {
	f := &w.CurrentFrame
	if item.Failed {
		f.Failed++
	} else {
		f.OK++
		f.MaxServiceTime = max(f.MaxServiceTime, item.End-item.Start)
		f.MaxResponseTime = max(f.MaxResponseTime, item.End-item.Due)
	}
	if w.SampleEvent() {
		w.items.Add(*item)
	}
}

// Snapshot returns the lane at now. open lists the items that are running or waiting at now.
func (w *LaneWriter) Snapshot(now time.Duration, open []trace.Item) trace.Lane {
	w.AdvanceTo(now)
	l := trace.Lane{
		Name: w.name, Head: w.frameAt(now), OpenItems: open,
		Frames: w.frames.Entries(), Items: w.items.Entries(),
	}
	if w.items.IsTrimmed() {
		l.RetainedFrom = l.Items[0].End + 1
	}
	return l
}
