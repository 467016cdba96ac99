package events

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

// baseEpochMillis is the epoch time, in milliseconds, to which test events add an offset.
const baseEpochMillis = 1586380104000

// baseEpochNanos is baseEpochMillis in nanoseconds.
const baseEpochNanos = int64(baseEpochMillis * time.Millisecond)

// A recordingSink records a stream as tokens: "@name" for the clock, "+5" for an event 5 ms after baseEpochMillis, "." for
// an arrival at time 0, "-" for an untimed line, and "!3" for a malformed event on line 3.
type recordingSink struct {
	clock            Clock
	tokens           []string
	malformedReasons []string
	beforeReadErr    error
}

func (r *recordingSink) BeginStream(clock Clock) {
	*r = recordingSink{clock: clock, beforeReadErr: r.beforeReadErr}
}

func (r *recordingSink) ExtendClock(name string, retimedCount int) {
	r.clock.Name = name
	for i := len(r.tokens) - 1; retimedCount > 0; i-- {
		if r.tokens[i] == "-" {
			r.tokens = slices.Delete(r.tokens, i, i+1)
			retimedCount--
		}
	}
}

func (r *recordingSink) AddEvent(timeNs, _ int64) { r.AddArrivals(timeNs, 1) }

func (r *recordingSink) AddUntimed() { r.tokens = append(r.tokens, "-") }

func (r *recordingSink) AddArrivals(timeNs int64, n int) {
	token := "."
	if timeNs != 0 {
		token = fmt.Sprintf("%+d", timeNs/1e6-baseEpochMillis)
	}
	for range n {
		r.tokens = append(r.tokens, token)
	}
}

func (r *recordingSink) AddMalformed(line int64, reason string) {
	r.tokens = append(r.tokens, fmt.Sprintf("!%d", line))
	r.malformedReasons = append(r.malformedReasons, reason)
}

func (r *recordingSink) BeforeRead() error { return r.beforeReadErr }

func (r *recordingSink) String() string {
	if len(r.tokens) == 0 {
		return ""
	}
	return "@" + r.clock.Name + " " + strings.Join(r.tokens, " ")
}

func getZeroTime() int64 { return 0 }

// recordStream reads source into a recordingSink, with the arrival clock fixed at 0.
func recordStream(source io.Reader, opts Options) (*recordingSink, error) {
	r := &recordingSink{}
	opts.Now = getZeroTime
	return r, Read(source, opts, r)
}

// expandTimePlaceholders replaces each Tn, for a digit n, with a "timestamp" member n ms after baseEpochMillis, and each Nn with only
// the number.
var expandTimePlaceholders = func() func(string) string {
	var pairs []string
	for i := range 10 {
		pairs = append(pairs,
			fmt.Sprint("T", i), fmt.Sprint(`"timestamp":`, baseEpochMillis+i),
			fmt.Sprint("N", i), fmt.Sprint(baseEpochMillis+i))
	}
	return strings.NewReplacer(pairs...).Replace
}()

func assertEvents(t *testing.T, source io.Reader, opts Options, expected string) {
	t.Helper()
	actual, err := recordStream(source, opts)
	if err != nil || actual.String() != expected {
		t.Errorf("actual %q, error %v, reasons %q; expected %q", actual, err, actual.malformedReasons, expected)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// newChunkedReader returns a reader of text whose reads cycle through the given sizes.
func newChunkedReader(text string, sizes ...int) io.Reader {
	source, readCount := strings.NewReader(text), 0
	return readerFunc(func(p []byte) (int, error) {
		readCount++
		return source.Read(p[:min(len(p), sizes[readCount%len(sizes)])])
	})
}

// A countingSink counts events without allocating.
type countingSink struct{ eventCount, malformedCount int }

func (c *countingSink) BeginStream(Clock)          { *c = countingSink{} }
func (*countingSink) ExtendClock(string, int)      {}
func (*countingSink) AddUntimed()                  {}
func (c *countingSink) AddEvent(_, _ int64)        { c.eventCount++ }
func (c *countingSink) AddArrivals(_ int64, n int) { c.eventCount += n }
func (c *countingSink) AddMalformed(int64, string) { c.malformedCount++ }
func (*countingSink) BeforeRead() error            { return nil }
