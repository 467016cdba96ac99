package record

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// recordShortShard records shard index of 2 for a mix. The recording is small, so that the fuzzer can mutate it effectively.
func recordShortShard(f *testing.F, index int64) string {
	f.Helper()
	plan := newMixedPlan()
	plan.Rate = rule.PerSecond(40)
	plan.Work = 20 * ms
	plan.Duration = 250 * time.Millisecond
	plan.Changes = []rule.Change{{At: 100 * ms, Burst: 2, Label: "burst"}}
	plan.Shard = rule.Shard{Index: index, Count: 2}
	header := newHeader(plan)
	header.Shard = plan.Shard
	header.Gates = []string{"b.errors>50%"}
	var out bufferCloser
	w, err := NewWriter(&out, header)
	if err == nil {
		err = w.writeNewFrames(sim.Simulate(sim.NewBenchmark(plan, nil), rule.Never, trace.HistoryDuration))
	}
	if err != nil {
		f.Fatal(err)
	}
	return out.String()
}

func FuzzReaderVersion2(f *testing.F) {
	f.Add(recordShortShard(f, 0))
	f.Fuzz(func(t *testing.T, recording string) {
		r, err := NewReader(strings.NewReader(recomputeChecksums(recording)))
		if err != nil {
			return
		}
		tr := replayToEnd(r)
		texts := collectStrings(r, tr)
		for _, a := range tr.FinalAccounts() {
			texts = append(texts, a.Name)
			if a.Backlog() < 0 || a.Running() < 0 || a.Response.Percentile(50) > a.Response.Percentile(99) {
				t.Errorf("invalid account %+v", a)
			}
		}
		for _, text := range texts {
			if text != format.Printable(text) {
				t.Errorf("%q contains unprintable characters", text)
			}
		}
	})
}

func FuzzMergeOutputIsReadable(f *testing.F) {
	second := recordShortShard(f, 1)
	f.Add(recordShortShard(f, 0))
	f.Fuzz(func(t *testing.T, first string) {
		r, err := NewReader(strings.NewReader(recomputeChecksums(first)))
		if err != nil {
			return
		}
		var out bufferCloser
		m, err := NewMerger([]Source{{"a", r}, {"b", openRecording(t, second)}})
		if err == nil {
			err = m.Write(&out)
		}
		if err != nil {
			return
		}
		if sum := replayToEnd(openRecording(t, out.String())); sum.Err != nil {
			t.Errorf("the merged recording %v:\n%s", sum.Err, out.String())
		}
	})
}
