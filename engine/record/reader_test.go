package record

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// Every later release must read testdata/version-1.takt and produce these values.
func TestReaderDecodesVersion1(t *testing.T) {
	r := openRecording(t, readVersion1Fixture(t))
	tr := replayToEnd(r)
	knobs := rule.Knobs{
		Rate: rule.PerSecond(20), MaxLag: 10 * time.Second, Work: 25 * ms, Lesson: monitor.Params{Batch: 100},
		Limits: rule.Limits{Outstanding: 1, QPS: 100, Window: time.Second},
	}
	faster := knobs
	faster.Rate = rule.PerSecond(50)
	lane := tr.Lanes[0]
	third := lane.Frames[2]
	third.Summary = nil
	for _, pair := range [][2]any{
		{r.Header, Header{
			Version: 1, Target: "http://127.0.0.1:8080/", Title: "Version 1",
			StartTime: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC), Duration: 400 * ms, Count: 50, Knobs: knobs,
		}},
		{[]any{r.IsTruncated, tr.Interrupted, tr.Err, tr.Now, len(lane.Frames), len(lane.Items)}, []any{false, false, nil, 534*ms + 1, 5, 14}},
		{third, trace.Frame{
			At: 300 * ms, Counts: trace.Counts{Due: 9, Started: 7, OK: 5, Failed: 1},
			TargetRate: 50, ScheduleLag: 40 * ms, WindowCount: 7, MaxServiceTime: 46 * ms, MaxResponseTime: 63 * ms,
		}},
		{*lane.Head.Summary, trace.Summary{
			Rates:    rule.Rates{Span: 400 * ms, Asked: 35, Achieved: 35, Succeeded: 22.90076331507488, Delivered: 1},
			Response: trace.Distribution{Count: 12, Min: ms, Mean: 67416666, P50: 69206015, P90: 119013375, P99: 154 * ms, P999: 154 * ms, Max: 154 * ms},
			Service:  trace.Distribution{Count: 12, Min: ms, Mean: 28 * ms, P50: 28049407, P90: 55 * ms, P99: 55 * ms, P999: 55 * ms, Max: 55 * ms},
			Lag:      trace.Distribution{Count: 14, Mean: 37285714, P50: 43253759, P90: 78118911, P99: 99 * ms, P999: 99 * ms, Max: 99 * ms},
			Outcomes: []trace.OutcomeCount{{Name: "200", Count: 12}, {Name: "503", Failed: true, Count: 2}},
		}},
		{lane.Items[9], trace.Item{N: 9, Due: 300 * ms, Start: 349 * ms, End: 368 * ms, BlockedBy: rule.ByOutstanding, Failed: true}},
		{tr.Marks, []trace.Mark{{Knobs: knobs}, {At: 200 * ms, Label: "rate 50/s", Caption: "Faster.", Knobs: faster}}},
		{tr.Verdicts, []trace.Verdict{{Gate: "errors>1%", Failed: true, Found: "14.3% failed"}}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("actual   %+v\nexpected %+v", pair[0], pair[1])
		}
	}
}

func TestReaderAcceptsTruncationAtAnyByte(t *testing.T) {
	complete := readVersion1Fixture(t)
	frameEndTimes := []time.Duration{0, 100 * ms, 200 * ms, 300 * ms, 400 * ms, 500 * ms, 534*ms + 1}
	stride := 1
	if testing.Short() {
		stride = 53
	}
	for size := 0; size < len(complete); size += stride {
		frames := strings.Count(complete[:size+1], "\n") - 1 // a line is complete without its newline
		for _, read := range []func(*Reader) *trace.Trace{replayToEnd, (*Reader).ReadFinalTrace} {
			r, err := NewReader(strings.NewReader(complete[:size]))
			if (err != nil) != (frames < 0) {
				t.Fatalf("%d bytes: %v", size, err)
			} else if err != nil {
				continue
			}
			tr, truncated := read(r), frames < len(frameEndTimes)-1
			if tr.Err != nil || !tr.Done || tr.Now != frameEndTimes[frames] || tr.Interrupted != truncated || r.IsTruncated != truncated {
				t.Fatalf("%d bytes: truncated %v, %+v", size, r.IsTruncated, tr)
			}
			if tr.Lanes[0].StateAt(tr.Now).Summary == nil {
				t.Fatalf("%d bytes: Summary is nil", size)
			}
		}
	}
}

func TestReaderReportsLineOfCorruption(t *testing.T) {
	complete := readVersion1Fixture(t)
	lines := strings.SplitAfter(complete, "\n")
	edit := func(old, replacement string) string {
		return recomputeChecksums(strings.Replace(complete, old, replacement, 1))
	}
	for name, c := range map[string]struct{ recording, line string }{
		"a changed digit":       {strings.Replace(complete, `"due":9`, `"due":8`, 1), "4"},
		"in the last line":      {strings.Replace(complete, "14.3%", "14.4%", 1), "7"},
		"a frame twice":         {lines[0] + lines[1] + lines[1], "3"},
		"frames out of order":   {lines[0] + lines[2] + lines[1], "3"},
		"two recordings":        {complete + complete, "8"},
		"a frame after the end": {complete + lines[6], "8"},
		"an oversized line":     {lines[0] + strings.Repeat("x", maxLineBytes+1), "2"},
		"no summary":            {edit(`"summary"`, `"other"`), "2"},
		"between frames":        {edit(`"at":300000000`, `"at":300000001`), "4"},
		"a time out of range":   {edit(`"at":300000000`, `"at":9000000000000000000`), "4"},
		"more started than due": {edit(`"due":9`, `"due":1`), "4"},
		"a decreasing total":    {edit(`"ok":5`, `"ok":3`), "4"},
		"a huge rate":           {edit(`"asked":50`, `"asked":1e308`), "4"},
		"a negative time":       {edit(`"mean":24200000`, `"mean":-1`), "4"},
		"an unknown cause":      {edit(`"limited_by":0`, `"limited_by":9`), "2"},
		"a mark in the future":  {edit(`[{"at":200000000`, `[{"at":900000000`), "4"},
		"an item in the future": {edit("\t2 100000000", "\t2 900000000"), "3"},
		"an invalid item cause": {edit("19000000 0 0", "19000000 7 0"), "3"},
		"an incomplete item":    {edit("19000000 0 0", "19000000 0"), "3"},
	} {
		tr := replayToEnd(openRecording(t, c.recording))
		if expected := "is corrupt at line " + c.line + ";"; tr.Err == nil || !strings.HasPrefix(tr.Err.Error(), expected) {
			t.Errorf("%s: error is %v; expected %q", name, tr.Err, expected)
		}
	}
	if final := openRecording(t, edit(`"ok":5`, `"ok":3`)).ReadFinalTrace(); final.Err == nil || final.Lanes[0].Head.OK != 4 {
		t.Errorf("final frame is %+v with error %v; expected 4 successes and an error", final.Lanes[0].Head, final.Err)
	}
}

func TestReaderIgnoresLineEndingsAndUnknownFields(t *testing.T) {
	complete := readVersion1Fixture(t)
	for name, recording := range map[string]string{
		"CRLF":          strings.ReplaceAll(complete, "\n", "\r\n"),
		"blank line":    complete + "\n",
		"unknown field": recomputeChecksums(strings.ReplaceAll(complete, `{"at"`, `{"later":[1],"at"`)),
	} {
		if err := compareFinalStates(replayToEnd(openRecording(t, complete)), replayToEnd(openRecording(t, recording))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNewReaderRejectsInvalidHeader(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                "is not a takt recording",
		"kind = \"run\"\n":                "is not a takt recording",
		`{"format":"other","version":9}`:  "is not a takt recording",
		`{"format":"takt-recording","ver`: "truncated or corrupt header",
		`{"format":"takt-recording","version":1,"count":-1}`:                "truncated or corrupt header",
		`{"began":"noon","format":"takt-recording","version":3,"knobs":[]}`: "version 3 recording, and this takt reads up to version 2",
	} {
		if _, err := NewReader(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: error is %v; expected %q", text, err, expected)
		}
	}
}

func TestReaderReportsReadError(t *testing.T) {
	r, err := NewReader(io.MultiReader(strings.NewReader(readVersion1Fixture(t)[:1500]), iotest.ErrReader(errDiskFull)))
	if err != nil {
		t.Fatal(err)
	}
	if final := r.ReadFinalTrace(); !errors.Is(final.Err, errDiskFull) || final.Now != 100*ms {
		t.Errorf("Now is %v with error %v; expected 100ms and the read error", final.Now, final.Err)
	}
}

func collectStrings(r *Reader, tr *trace.Trace) []string {
	texts := []string{r.Header.Target, r.Header.Title}
	if tr.Err != nil {
		texts = append(texts, tr.Err.Error())
	}
	for _, frame := range append(tr.Lanes[0].Frames, tr.Lanes[0].Head) {
		for _, outcome := range frame.Summary.Outcomes {
			texts = append(texts, outcome.Name)
		}
	}
	for _, mark := range tr.Marks {
		texts = append(texts, mark.Label, mark.Caption)
	}
	for _, verdict := range tr.Verdicts {
		texts = append(texts, verdict.Gate, verdict.Found)
	}
	return texts
}

// FuzzReader recomputes the checksums of each input, so that mutations reach the parser.
func FuzzReader(f *testing.F) {
	f.Add(readVersion1Fixture(f))
	for _, field := range []string{"target", "title", "name", "label", "say", "gate", "found"} {
		f.Add(strings.ReplaceAll(readVersion1Fixture(f), `"`+field+`":"`, `"`+field+`":"\u001b[2J\u009b\n`))
	}
	f.Fuzz(func(t *testing.T, recording string) {
		r, err := NewReader(strings.NewReader(recomputeChecksums(recording)))
		if err != nil {
			return
		}
		tr := replayToEnd(r)
		for _, text := range collectStrings(r, tr) {
			if text != format.Printable(text) {
				t.Errorf("%q contains unprintable characters", text)
			}
		}
		lane := tr.Lanes[0]
		inOrder := slices.IsSortedFunc(lane.Frames, func(a, b trace.Frame) int { return int((a.At - b.At) / ms) })
		if !tr.Done || !inOrder || lane.Head.At != tr.Now || lane.Head.Backlog() < 0 || lane.StateAt(tr.Now/2).Summary == nil {
			t.Errorf("invalid trace %+v", tr)
		}
	})
}
