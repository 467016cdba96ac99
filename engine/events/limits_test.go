package events

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
)

func newInfiniteReader(b byte) io.Reader {
	block := strings.Repeat(string(b), maxReadBytes)
	return readerFunc(func(p []byte) (int, error) { return copy(p, block), nil })
}

// newPaddedReader returns a reader of size bytes: head, padding, then tail.
func newPaddedReader(head string, size int, tail string) io.Reader {
	padding := io.LimitReader(newInfiniteReader('x'), int64(size-len(head)-len(tail)))
	return io.MultiReader(strings.NewReader(head), padding, strings.NewReader(tail))
}

func TestReadEnforcesMaxEventBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("reads eight 16 MiB events")
	}
	for _, c := range []struct{ before, head, tail string }{
		{"\n", "", ""}, {"a\n", "", ""}, {"[\n", `{"a":"`, `"}`}, {"{}\n", `{"a":"`, `"}`},
	} {
		for size, expected := range map[int]error{MaxEventBytes: nil, MaxEventBytes + 1: errEventTooLarge} {
			source := io.MultiReader(strings.NewReader(c.before), newPaddedReader(c.head, size, c.tail), strings.NewReader("\r\n"))
			if _, err := recordStream(source, Options{}); !errors.Is(err, expected) {
				t.Errorf("%q, %d bytes: actual %v, expected %v", c, size, err, expected)
			}
		}
	}
}

func TestReadRejectsUnterminatedEvent(t *testing.T) {
	if testing.Short() {
		t.Skip("reads four 16 MiB events")
	}
	for _, start := range []string{"\n", "a\n", "{}\n{\"a\":\"", "{}\n{oops"} {
		_, err := recordStream(io.MultiReader(strings.NewReader(start), newInfiniteReader('x')), Options{})
		if expected := "line 2: event or line exceeds the maximum size of 16 MiB"; err == nil || err.Error() != expected {
			t.Errorf("%q: actual %v, expected %q", start, err, expected)
		}
	}
}

// measureAllocation returns the bytes allocated while reading source, and asserts that it has the expected number of
// events.
func measureAllocation(t *testing.T, source io.Reader, expected int) uint64 {
	t.Helper()
	var before, after runtime.MemStats
	var actual countingSink
	runtime.ReadMemStats(&before)
	err := Read(source, Options{}, &actual)
	runtime.ReadMemStats(&after)
	if err != nil || actual != (countingSink{eventCount: expected}) {
		t.Errorf("actual %+v, error %v; expected %d events", actual, err, expected)
	}
	return after.TotalAlloc - before.TotalAlloc
}

func TestReadUsesBoundedMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 100,000 events in each format")
	}
	const count = 100_000
	for _, s := range logFixtures {
		// The allocation counter is process-wide and varies with goroutine scheduling, so the minimum is tested.
		log := s.generateLog(count)
		measure := func() uint64 { return measureAllocation(t, strings.NewReader(log), count) }
		if size := min(measure(), measure(), measure()); size > 4<<20 {
			t.Errorf("%s: allocated %d bytes", s.name, size)
		}
	}
}

func TestReadReusesBufferAcrossSmallReads(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 16 MiB, 64 bytes at a time")
	}
	event := newPaddedReader(`{"a":"`, MaxEventBytes, expandTimePlaceholders(`",T1}`))
	smallReads := readerFunc(func(p []byte) (int, error) { return event.Read(p[:64]) })
	if size := measureAllocation(t, smallReads, 1); size > MaxEventBytes+16<<20 {
		t.Errorf("allocated %d bytes", size)
	}
}
