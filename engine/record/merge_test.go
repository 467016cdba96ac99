package record

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// newMixedPlan returns a plan whose mix repeats every three items, so that each of three shards gets only one group.
func newMixedPlan() engine.Plan {
	plan := newSteadyPlan(300, 4*time.Second)
	plan.Arrivals = rule.Poisson
	plan.Mix, _ = rule.NewMix(rule.Group{Name: "a", Weight: 2}, rule.Group{Name: "b", Weight: 1})
	plan.Changes = []rule.Change{{At: 1500 * ms, Burst: 7, Label: "burst"}, {At: 2 * time.Second, Over: 2 * time.Second, Turn: func(k *rule.Knobs) { k.Rate = rule.PerSecond(500) }}}
	return plan
}

func recordShards(t *testing.T, plan engine.Plan, count int64) (recordings []string) {
	t.Helper()
	for index := range count {
		var out bufferCloser
		plan.Shard = rule.Shard{Index: index, Count: count}
		header := newHeader(plan)
		header.Shard = plan.Shard
		header.Gates = []string{"b.errors>50%"}
		synctest.Test(t, func(t *testing.T) {
			w, err := NewWriter(&out, header)
			if err == nil {
				_, err = runAndRecord(w, plan, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
		recordings = append(recordings, out.String())
	}
	return recordings
}

func newTestMerger(t *testing.T, recordings ...string) (*Merger, error) {
	t.Helper()
	var sources []Source
	for i, recording := range recordings {
		sources = append(sources, Source{string(rune('a' + i)), openRecording(t, recording)})
	}
	return NewMerger(sources)
}

func mergeRecordings(t *testing.T, recordings ...string) *trace.Trace {
	t.Helper()
	var out bufferCloser
	m, err := newTestMerger(t, recordings...)
	if err == nil {
		err = m.Write(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	sum := replayToEnd(openRecording(t, out.String()))
	if sum.Err != nil {
		t.Fatal(sum.Err)
	}
	return sum
}

func TestMergeOfShardsMatchesUnshardedRun(t *testing.T) {
	live, _ := recordRun(t, newMixedPlan(), nil)
	sum := mergeRecordings(t, recordShards(t, newMixedPlan(), 3)...)
	complete, actual := &live.Lanes[0], &sum.Lanes[0]
	if sum.Interrupted || len(sum.Marks) != 3 || len(sum.Verdicts) != 1 || sum.Verdicts[0].Failed {
		t.Errorf("interrupted %t, marks %v, verdicts %v", sum.Interrupted, sum.Marks, sum.Verdicts)
	}
	for i, expected := range complete.Accounts {
		a := actual.Accounts[i]
		if a.Name != expected.Name || a.Counts != expected.Counts || a.Response != expected.Response || a.Failure != expected.Failure || a.Lag != expected.Lag {
			t.Errorf("account %q is %+v; expected %+v", expected.Name, a.Counts, expected.Counts)
		}
		if ratio := a.Succeeded / expected.Succeeded; ratio < 0.9999 || ratio > 1.0001 {
			t.Errorf("account %q has %v successes per second; expected %v", expected.Name, a.Succeeded, expected.Succeeded)
		}
	}
	for i, expected := range complete.Frames {
		if f := actual.Frames[i]; f.Counts != expected.Counts || *f.Latencies != *expected.Latencies {
			t.Fatalf("the frame at %s has %+v; expected %+v", f.At, f.Counts, expected.Counts)
		}
	}
	if len(complete.Stages) < 2 || len(actual.Stages) != len(complete.Stages) {
		t.Fatalf("%d stages; expected %d", len(actual.Stages), len(complete.Stages))
	}
	for i, expected := range complete.Stages {
		if s := actual.Stages[i]; s.Counts != expected.Counts || s.Response != expected.Response || math.Abs(s.TargetRate/expected.TargetRate-1) > 0.01 {
			t.Errorf("stage %d has %+v at %v/s; expected %+v at %v/s", i, s.Counts, s.TargetRate, expected.Counts, expected.TargetRate)
		}
	}
	items := map[trace.Item]bool{}
	for _, item := range complete.Items {
		items[item] = true
	}
	for _, item := range actual.Items {
		delete(items, item)
	}
	if len(items) > 0 {
		t.Errorf("%d items of the unsharded run are missing from the merge; expected 0", len(items))
	}
}

func TestMergeCountsTruncatedShardUpToLastFrame(t *testing.T) {
	shards := recordShards(t, newMixedPlan(), 3)
	complete := mergeRecordings(t, shards...).Lanes[0].Head
	for _, truncated := range []string{shards[0][:len(shards[0])*2/3], strings.SplitAfter(shards[0], "\n")[0]} {
		expected := complete.OK - openRecording(t, shards[0]).ReadFinalTrace().Lanes[0].Head.OK + openRecording(t, truncated).ReadFinalTrace().Lanes[0].Head.OK
		if sum := mergeRecordings(t, truncated, shards[1], shards[2]); !sum.Interrupted || sum.Lanes[0].Head.OK != expected {
			t.Errorf("interrupted %t, with %d ok; expected %d", sum.Interrupted, sum.Lanes[0].Head.OK, expected)
		}
	}
}

func TestNewMergerNamesIncompatibleSource(t *testing.T) {
	shards, twoShards := recordShards(t, newSteadyPlan(30, time.Second), 3), recordShards(t, newSteadyPlan(30, time.Second), 2)
	faster := recordShards(t, newSteadyPlan(60, time.Second), 3)
	_, complete := recordRun(t, newSteadyPlan(30, time.Second), nil)
	for expectedPrefix, recordings := range map[string][]string{
		"c duplicates shard 1/3, which is already in a": {shards[0], shards[1], shards[0]},
		`b is from another run: its rate is "60/s"`:     {shards[0], faster[1]},
		"b is from another run: its number of shards":   {shards[0], twoShards[1]},
		"b duplicates a":   {complete, complete},
		"a is a version 1": {readVersion1Fixture(t)},
	} {
		if _, err := newTestMerger(t, recordings...); err == nil || !strings.HasPrefix(err.Error(), expectedPrefix) {
			t.Errorf("%v; expected %s", err, expectedPrefix)
		}
	}
	if m, err := newTestMerger(t, shards[2], shards[0]); err != nil || len(m.MissingShards) != 1 || m.MissingShards[0].String() != "2/3" {
		t.Errorf("%+v, %v; expected 2/3 missing", m, err)
	}
}

func TestNewMergerCountsCopiesOfMergedSources(t *testing.T) {
	plan := newSteadyPlan(30, time.Second)
	var sources []Source
	for i := range 2 {
		header := newHeader(plan)
		header.StartTime = time.Unix(int64(i), 0)
		header.Settings = map[string]string{"copies": "3"}
		var out bufferCloser
		if _, err := NewWriter(&out, header); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, Source{Reader: openRecording(t, out.String())})
	}
	m, err := NewMerger(sources)
	if err != nil {
		t.Fatal(err)
	}
	if actual := m.Header.Settings["copies"]; actual != "6" {
		t.Errorf("copies is %q; expected 6", actual)
	}
}
