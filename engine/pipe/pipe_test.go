package pipe

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine/rule"
)

const ms = time.Millisecond

// A recordingWriter records its data and the time at which each newline is written.
type recordingWriter struct {
	startTime       time.Time
	data            []byte
	lineTimes       []time.Duration
	writeCount      int
	firstWriteDelay time.Duration // how long the first call to Write blocks
	elapsed         time.Duration // the duration of Run
}

func (w *recordingWriter) Write(p []byte) (int, error) {
	w.data = append(w.data, p...)
	w.lineTimes = append(w.lineTimes, slices.Repeat([]time.Duration{time.Since(w.startTime)}, bytes.Count(p, []byte("\n")))...)
	w.writeCount++
	if w.writeCount == 1 {
		time.Sleep(w.firstWriteDelay)
	}
	return len(p), nil
}

// runPipe copies in to w on the fake clock, and runs each of concurrentActions on its own goroutine.
func (w *recordingWriter) runPipe(t *testing.T, plan Plan, in io.Reader, concurrentActions ...func(*Pipe)) *recordingWriter {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w.startTime = time.Now()
		p := New(w, in, plan)
		for _, action := range concurrentActions {
			go action(p)
		}
		if err := p.Run(); err != nil {
			t.Fatal(err)
		}
		w.elapsed = time.Since(w.startTime)
	})
	return w
}

func (w *recordingWriter) assertLineTimes(t *testing.T, milliseconds ...time.Duration) {
	t.Helper()
	for i := range milliseconds {
		milliseconds[i] *= ms
	}
	if !slices.Equal(w.lineTimes, milliseconds) {
		t.Errorf("lines were written at %v, expected %v", w.lineTimes, milliseconds)
	}
}

func newLineSource(n int) io.Reader { return strings.NewReader(strings.Repeat("x\n", n)) }

// An delayedEOFReader blocks for its duration and then returns io.EOF.
type delayedEOFReader time.Duration

func (r delayedEOFReader) Read([]byte) (int, error) {
	time.Sleep(time.Duration(r))
	return 0, io.EOF
}

var tenPerSecondPlan = Plan{Rate: rule.PerSecond(10)}

func TestRunWritesEachLineWhenDue(t *testing.T) {
	w := new(recordingWriter).runPipe(t, Plan{Rate: rule.PerSecond(1000)}, newLineSource(2001))
	for n, at := range w.lineTimes {
		if at != time.Duration(n)*ms {
			t.Fatalf("line %d was written at %v", n, at)
		}
	}
	if w.writeCount != 2001 || w.elapsed != 2*time.Second {
		t.Errorf("%d writes in %v", w.writeCount, w.elapsed)
	}
}

func TestRunBatchesWritesAtHighRate(t *testing.T) {
	if testing.Short() {
		t.Skip("copies 1.5 million lines")
	}
	w := new(recordingWriter).runPipe(t, Plan{Rate: rule.PerSecond(5e6)}, newLineSource(1_500_001))
	if (w.elapsed-300*ms).Abs() > minWriteInterval || w.writeCount > 6002 {
		t.Errorf("%d writes in %v", w.writeCount, w.elapsed)
	}
}

func TestRunPreservesBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("copies 32 MiB")
	}
	randomBytes := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(randomBytes)
	longLine := strings.Repeat("y", 9<<20)
	for text, expected := range map[string]int64{
		"": 0, "\n\n": 2, "a\r\nb\r\n": 2, "a\nb": 2, "\xff\x00\n": 1, longLine: 1, "a\n" + longLine + "\nb\n" + longLine: 4,
		string(randomBytes) + "\n": int64(bytes.Count(randomBytes, []byte("\n")) + 1),
	} {
		var pipe *Pipe
		capturePipe := func(p *Pipe) { pipe = p }
		w := new(recordingWriter).runPipe(t, tenPerSecondPlan, iotest.HalfReader(strings.NewReader(text)), capturePipe)
		if string(w.data) != text {
			t.Errorf("%.20q was written as %.20q", text, w.data)
		}
		if actual := pipe.Progress(); actual.LineCount != expected || actual.ByteCount != int64(len(text)) {
			t.Errorf("%.20q: %+v, expected %d lines", text, actual, expected)
		}
		if due := tenPerSecondPlan.Rate.Due(max(expected-1, 0)); w.elapsed < due || w.elapsed > due+ms {
			t.Errorf("%.20q took %v, expected %v", text, w.elapsed, due)
		}
		if bufferedBytes := cap(pipe.reader.buffer) + cap(pipe.reader.readAheadBytes); bufferedBytes > 7<<20 {
			t.Errorf("%.20q needed %d bytes", text, bufferedBytes)
		}
	}
}

func TestRunWritesBacklogInOneCall(t *testing.T) {
	w := (&recordingWriter{firstWriteDelay: 350 * ms}).runPipe(t, tenPerSecondPlan, newLineSource(6))
	w.assertLineTimes(t, 0, 350, 350, 350, 400, 500)
	if w.writeCount != 4 {
		t.Errorf("%d writes", w.writeCount)
	}
}

func TestRunClearsBacklogLargerThanReadAhead(t *testing.T) {
	if testing.Short() {
		t.Skip("copies 20 MB")
	}
	text := strings.Repeat(strings.Repeat("x", 9999)+"\n", 2001)
	if w := (&recordingWriter{firstWriteDelay: time.Second}).runPipe(t, Plan{Rate: rule.PerSecond(1000)}, strings.NewReader(text)); w.elapsed != 2*time.Second {
		t.Errorf("Run took %v", w.elapsed)
	}
}

func TestRunEnforcesQPSDuringCatchUp(t *testing.T) {
	plan := Plan{Rate: rule.PerSecond(10), QPS: 3, Window: 200 * ms}
	(&recordingWriter{firstWriteDelay: 550 * ms}).runPipe(t, plan, newLineSource(8)).assertLineTimes(t, 0, 550, 550, 550, 750, 750, 750, 950)
	new(recordingWriter).runPipe(t, Plan{Rate: rule.Max, QPS: 2}, newLineSource(5)).assertLineTimes(t, 0, 0, 1000, 1000, 2000)
}

func TestRunCreatesNoBacklogFromIdleInput(t *testing.T) {
	in := io.MultiReader(delayedEOFReader(time.Second), newLineSource(2), delayedEOFReader(5*time.Second), newLineSource(3))
	new(recordingWriter).runPipe(t, tenPerSecondPlan, in).assertLineTimes(t, 1000, 1100, 6000, 6100, 6200)

	in = io.MultiReader(newLineSource(1), delayedEOFReader(900*ms), newLineSource(4))
	(&recordingWriter{firstWriteDelay: time.Second}).runPipe(t, tenPerSecondPlan, in).assertLineTimes(t, 0, 1000, 1000, 1100, 1200)
}

func TestRunCreatesNoBacklogFromSlowInput(t *testing.T) {
	var parts []io.Reader
	for range 100 {
		parts = append(parts, newLineSource(1), delayedEOFReader(5*ms))
	}
	w := new(recordingWriter).runPipe(t, Plan{Rate: rule.PerSecond(1000)}, io.MultiReader(append(parts, newLineSource(3))...))
	w.lineTimes = w.lineTimes[99:]
	w.assertLineTimes(t, 495, 500, 501, 502)
}

func TestRunBuffersIncompleteLine(t *testing.T) {
	w := new(recordingWriter).runPipe(t, tenPerSecondPlan, io.MultiReader(strings.NewReader("a\nb"), delayedEOFReader(time.Second), newLineSource(2)))
	w.assertLineTimes(t, 0, 1000, 1100)
	if w.writeCount != 3 {
		t.Errorf("%d writes", w.writeCount)
	}
}

func TestSuspendCreatesNoBacklog(t *testing.T) {
	new(recordingWriter).runPipe(t, tenPerSecondPlan, newLineSource(4), func(p *Pipe) {
		time.Sleep(150 * ms)
		defer p.Suspend()()
		time.Sleep(time.Second)
	}).assertLineTimes(t, 0, 100, 1200, 1300)
}

func TestRunContinuesAtFinalRateAfterRamp(t *testing.T) {
	w := new(recordingWriter).runPipe(t, Plan{Rate: rule.PerSecond(100), RampDuration: 2 * time.Second}, newLineSource(201))
	w.lineTimes = []time.Duration{w.lineTimes[25], w.lineTimes[100], w.lineTimes[200]}
	w.assertLineTimes(t, 1000, 2000, 3000)
}

func TestRunFollowsPoissonSchedule(t *testing.T) {
	plan := Plan{Rate: rule.PerSecond(10), Arrivals: rule.Poisson, Seed: 7}
	schedule := rule.NewSchedule(plan.Rate, plan.Arrivals, plan.Seed)
	for n, at := range new(recordingWriter).runPipe(t, plan, newLineSource(500)).lineTimes {
		if lag := at - schedule.NextDueTime(); lag < 0 || lag > minWriteInterval {
			t.Fatalf("line %d was written at %v, expected %v", n, at, schedule.NextDueTime())
		}
		schedule.Advance()
	}
}

func TestRunFlushesDataBeforeReadError(t *testing.T) {
	errRead := errors.New("broken")
	var out bytes.Buffer
	err := New(&out, io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(errRead)), Plan{Rate: rule.Max}).Run()
	if !errors.Is(err, errRead) || out.String() != "a\nb" {
		t.Errorf("wrote %q, and returned %v", &out, err)
	}
}

func TestRunStopsReadingAfterWriteError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		_ = r.Close()
		if err := New(w, newLineSource(5<<20), tenPerSecondPlan).Run(); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("Run returned %v, expected io.ErrClosedPipe", err)
		}
	})
}
