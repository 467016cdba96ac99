// Package pipe copies lines from a reader to a writer at a given rate, without modifying or dropping any.
package pipe

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/internal/suspend"
	"github.com/takt/takt/engine/rule"
)

const (
	// minWriteInterval batches writes. Without it, a high rate would use
	// an entire core for writes of a few lines each.
	minWriteInterval = 50 * time.Microsecond
	// idleThreshold is the time without input after which the input counts as idle rather than slow.
	idleThreshold = 50 * time.Millisecond
)

// A Plan defines the schedule on which lines are written.
type Plan struct {
	Rate          rule.Rate     // the rate after any ramp; must not be zero
	RampStartRate rule.Rate     // the rate at the start of the ramp
	RampDuration  time.Duration // the duration of the ramp; 0 means no ramp
	Arrivals      rule.Arrivals
	Seed          uint64
	QPS           int           // the maximum number of lines in any Window; 0 means no limit
	Window        time.Duration // the length of the sliding window; 0 means 1s
}

func (p Plan) newPacer() *rule.Pacer {
	finalKnobs := rule.Knobs{Rate: p.Rate, Limits: rule.Limits{QPS: p.QPS, Window: p.Window}}
	initialKnobs := finalKnobs
	if p.RampDuration > 0 {
		initialKnobs.Rate = p.RampStartRate
	}
	pacer := rule.NewPacer(rule.Pacing{Knobs: initialKnobs, Arrivals: p.Arrivals, Seed: p.Seed}, rule.CatchUp)
	pacer.Apply(rule.Update{Change: rule.Change{Over: p.RampDuration}, Previous: initialKnobs, Knobs: finalKnobs})
	return pacer
}

// A Pipe copies one input to one output. Progress and Suspend may be called from any goroutine.
type Pipe struct {
	out       io.Writer
	reader    *lineReader
	pacer     *rule.Pacer
	stopwatch *suspend.Stopwatch

	lastFillTime        time.Duration // when reader.fillBuffer last returned
	lagAtLastBufferFill time.Duration // how overdue the next line was at lastFillTime

	linesWritten, bytesWritten atomic.Int64
	state                      atomic.Int32
}

// New returns a Pipe from in to out. Its clock starts immediately.
func New(out io.Writer, in io.Reader, plan Plan) *Pipe {
	stopwatch := suspend.NewStopwatch()
	return &Pipe{out: out, reader: newLineReader(in, stopwatch), pacer: plan.newPacer(), stopwatch: stopwatch}
}

// Run copies until the end of the input, and returns as soon as the last line is written. After a read error,
// it first writes the bytes already read. After a write error, one read may remain blocked.
func (p *Pipe) Run() error {
	go p.reader.readAhead()
	defer p.reader.close()
	timer := clock.NewTimer()
	defer timer.Stop()

	var nextWriteTime time.Duration
	for p.waitForData() {
		now := p.stopwatch.Elapsed()
		earliestStart, _ := p.pacer.EarliestStart(now)
		if at := max(earliestStart, nextWriteTime); at > now {
			timer.Set(at - now)
			timer.Wait()
			continue
		}
		if err := p.writeDueLines(now); err != nil {
			return err
		}
		nextWriteTime = now + minWriteInterval
	}
	return p.reader.readError()
}

// waitForData blocks until there are bytes to write. It returns false at the end of the input.
func (p *Pipe) waitForData() bool {
	defer p.setState(StatePacing)
	for len(p.reader.writableBytes) == 0 {
		if p.reader.atEOF {
			return false
		}
		p.setState(StateReading)
		p.excludeIdleTime(p.reader.fillBuffer())
		p.lastFillTime = p.stopwatch.Elapsed()
		p.lagAtLastBufferFill = p.pacer.ScheduleLag(p.lastFillTime)
	}
	return true
}

// excludeIdleTime shifts the schedule so that input which arrives after its due time creates no backlog.
// A backlog caused by a slow consumer is retained across a wait for input shorter than idleThreshold,
// reduced by the duration of that wait.
func (p *Pipe) excludeIdleTime(arrivalTime time.Duration) {
	var retainedLag time.Duration
	if inputWait := max(0, arrivalTime-p.lastFillTime); inputWait < idleThreshold {
		retainedLag = max(0, p.lagAtLastBufferFill-inputWait)
	}
	if shift := p.pacer.ScheduleLag(arrivalTime) - retainedLag; shift > 0 {
		p.pacer.Pause(arrivalTime - shift)
		p.pacer.Resume(arrivalTime)
	}
}

// writeDueLines writes, in one call, every line that the pacer admits at now. At least one must be due.
func (p *Pipe) writeDueLines(now time.Duration) error {
	ready := p.reader.writableBytes
	var byteCount, lineCount int
	var start rule.Admission
	for byteCount < len(ready) {
		lineLength := bytes.IndexByte(ready[byteCount:], '\n') + 1
		if lineLength == 0 && !p.reader.atEOF {
			// This is part of an oversized line, which is counted when its last part is written.
			byteCount = len(ready)
			break
		}
		if !p.pacer.Admit(now, &start) {
			break
		}
		if lineLength == 0 {
			lineLength = len(ready) - byteCount
		}
		byteCount += lineLength
		lineCount++
	}
	p.pacer.Limiter.RecordEnd(now, lineCount)
	p.reader.writableBytes = ready[byteCount:]

	p.setState(StateWriting)
	if _, err := p.out.Write(ready[:byteCount]); err != nil {
		return err
	}
	p.linesWritten.Add(int64(lineCount))
	p.bytesWritten.Add(int64(byteCount))
	return nil
}

// Suspend pauses the Pipe's clock until resume is called, so that no backlog accumulates during Ctrl-Z.
func (p *Pipe) Suspend() (resume func()) { return p.stopwatch.Suspend() }
