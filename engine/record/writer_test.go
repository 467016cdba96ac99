package record

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/trace"
)

var errDiskFull = errors.New("no space left on device")

// A fakeDisk accepts up to capacity bytes, and sleeps for delay before each write.
type fakeDisk struct {
	bufferCloser
	capacity int
	delay    time.Duration
	closeErr error
	isClosed bool
}

func (d *fakeDisk) Write(b []byte) (int, error) {
	time.Sleep(d.delay)
	n, _ := d.bufferCloser.Write(b[:min(len(b), d.capacity-d.Len())])
	if n < len(b) {
		return n, errDiskFull
	}
	return n, nil
}

func (d *fakeDisk) Close() error {
	d.isClosed = true
	return d.closeErr
}

func recordToDisk(t *testing.T, d *fakeDisk, plan engine.Plan, control func(*engine.Runner)) (live *trace.Trace, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var w *Writer
		if w, err = NewWriter(d, newHeader(plan)); err != nil {
			return
		}
		if live, err = runAndRecord(w, plan, control); !errors.Is(w.Err(), err) || !d.isClosed {
			t.Errorf("Follow returned %v, Err %v, closed %v", err, w.Err(), d.isClosed)
		}
	})
	return live, err
}

func TestWriterReportsWriteError(t *testing.T) {
	for name, d := range map[string]*fakeDisk{"header": {capacity: 20}, "frame": {capacity: 12_000}, "close": {capacity: 1 << 20, closeErr: errDiskFull}} {
		live, err := recordToDisk(t, d, newSteadyPlan(10, 5*time.Second), nil)
		if !errors.Is(err, errDiskFull) {
			t.Errorf("%s: error is %v; expected errDiskFull", name, err)
		}
		if name == "header" {
			continue
		}
		if started := live.Lanes[0].Head.Started; started != 50 {
			t.Errorf("%s: the run started %d of 50", name, started)
		}
		if final := openRecording(t, d.String()).ReadFinalTrace(); final.Err != nil || final.Now < time.Second {
			t.Errorf("%s: the recording ends at %v with error %v; expected at least 1s", name, final.Now, final.Err)
		}
	}
}

func TestWriterPreservesTotalsOnSlowDisk(t *testing.T) {
	skipIfShort(t)
	d := &fakeDisk{capacity: 1 << 30, delay: 2 * trace.HistoryDuration}
	live, err := recordToDisk(t, d, newSteadyPlan(1, 3*trace.HistoryDuration), nil)
	if err == nil {
		err = compareFinalStates(live, replayToEnd(openRecording(t, d.String())))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriterFlushesEverySecond(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.takt")
	synctest.Test(t, func(t *testing.T) {
		w, err := Create(path, Header{})
		if err != nil {
			t.Fatal(err)
		}
		_, err = runAndRecord(w, newSteadyPlan(10, 5*time.Second), func(*engine.Runner) {
			time.Sleep(2*time.Second + ms)
			data, _ := os.ReadFile(path)
			if now := openRecording(t, string(data)).ReadFinalTrace().Now; now < 2*time.Second-trace.FrameDuration {
				t.Errorf("after 2s the recording ends at %v; expected at least 1.9s", now)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestCreateNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.takt")
	if err := os.WriteFile(path, []byte("original"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Create(path, Header{}); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("error is %v; expected \"already exists\"", err)
	}
	if data, _ := os.ReadFile(path); string(data) != "original" {
		t.Errorf("the file contains %q; expected it to be unchanged", data)
	}
}
