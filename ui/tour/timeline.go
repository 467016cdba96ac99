package tour

import (
	"iter"
	"strings"
	"time"

	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/tour"
)

// frameDuration is the display time of an animated frame. It is a multiple of the 10 ms resolution of GIF.
const frameDuration = 50 * time.Millisecond

// A Frame is one frame of a scene that plays without user input.
type Frame struct {
	StepIndex int           // the number of manual steps applied
	RunTime   time.Duration // the time on the run's clock
	Duration  time.Duration // how long the frame is displayed
	IsStopped bool          // the run's clock is stopped so that the viewer can read the text
}

// GenerateAnimationFrames returns the frames of scene between the run times from and to.
// Each step plays at its own speed, and then stops for long enough to read its text.
func GenerateAnimationFrames(scene *scenarios.Settings, from, to time.Duration) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		steps := scene.AutoplaySteps()
		for index, step := range steps {
			end := to
			if step.Annotation.PlayDuration > 0 {
				end = min(end, step.At+step.Annotation.PlayDuration)
			}
			if end <= from {
				continue
			}
			interval := time.Duration(float64(frameDuration) * step.Annotation.PlaybackSpeed)
			for at := max(step.At, from); at < end; at += interval {
				if !yield(Frame{StepIndex: index, RunTime: at, Duration: frameDuration}) {
					return
				}
			}
			readingTime := estimateReadingTime(findAnnotation(end, steps[:index+1], scene.TimedSteps))
			if !yield(Frame{StepIndex: index, RunTime: end, Duration: readingTime, IsStopped: true}) || end == to {
				return
			}
		}
	}
}

// ListStopFrames returns the frames at which scene waits for a key.
func ListStopFrames(scene *scenarios.Settings) (frames []Frame) {
	for index, step := range scene.AutoplaySteps() {
		if step.Annotation.PlayDuration > 0 {
			frames = append(frames, Frame{StepIndex: index, RunTime: step.At + step.Annotation.PlayDuration, IsStopped: true})
		}
	}
	return frames
}

// estimateReadingTime returns 2 s for the chart plus the time to read annotation at 200 words per minute.
func estimateReadingTime(annotation tour.Annotation) time.Duration {
	const baseTime, timePerWord = 2 * time.Second, 300 * time.Millisecond
	texts := append([]string{annotation.Caption, annotation.Label, annotation.Text, annotation.Conclusion, annotation.Question.Prompt}, annotation.Question.Choices...)
	return baseTime + time.Duration(len(strings.Fields(strings.Join(texts, " "))))*timePerWord
}
