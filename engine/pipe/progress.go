package pipe

import "time"

// A State identifies what a [Pipe] is waiting for.
type State int32

// These are the states of a [Pipe].
const (
	StatePacing  State = iota // waiting until the next line is due
	StateReading              // blocked on the input
	StateWriting              // blocked on the output
)

// Progress is a snapshot of a [Pipe]'s counters and state.
type Progress struct {
	Elapsed              time.Duration // excludes suspensions
	LineCount, ByteCount int64         // totals written
	State                State
}

// Progress returns the current progress. It never blocks on the input or the output.
func (p *Pipe) Progress() Progress {
	return Progress{Elapsed: p.stopwatch.Elapsed(), LineCount: p.linesWritten.Load(), ByteCount: p.bytesWritten.Load(), State: State(p.state.Load())}
}

func (p *Pipe) setState(s State) { p.state.Store(int32(s)) }
