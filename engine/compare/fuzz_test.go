package compare

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math"
	"testing"

	"github.com/takt/takt/engine/rule"
)

func FuzzRelativeGatePassesForIdenticalRuns(f *testing.F) {
	for _, text := range []string{"p99>+10%", "rate < -5 %", "errors>=+1%", "a.mean>+1e2%", "p99>200ms", "max>+0%"} {
		f.Add(text)
	}
	run := simulateRun(newServerPlan(200, 8, 20*ms, 0.5, 3000*ms), 1)
	selfComparison := New(run, run)
	f.Fuzz(func(t *testing.T, text string) {
		gate, err := ParseGate(text)
		if err != nil || !gate.isRelative {
			return
		}
		if !(gate.maxChange >= 0) || math.IsInf(gate.maxChange, 0) {
			t.Fatalf("%q has a limit of %v", text, gate.maxChange)
		}
		if verdicts, err := selfComparison.EvaluateGates([]Gate{gate}); err == nil && verdicts[0].Failed {
			t.Errorf("%q failed: %s", text, verdicts[0].Found)
		}
	})
}

// recomputeChecksums returns an edited recording with a valid checksum on each frame's line.
func recomputeChecksums(recording []byte) []byte {
	lines := bytes.Split(recording, []byte("\n"))
	for i, line := range lines {
		if tab := bytes.LastIndexByte(line, '\t'); i > 0 && tab >= 0 {
			lines[i] = fmt.Appendf(nil, "%s\t%08x", line[:tab], crc32.ChecksumIEEE(line[:tab]))
		}
	}
	return bytes.Join(lines, []byte("\n"))
}

func FuzzIdenticalRecordingsHaveNoSignificantChange(f *testing.F) {
	plan := newServerPlan(30, 2, 20*ms, 0.5, 400*ms)
	plan.Mix, _ = rule.NewMix(rule.Group{Name: "a", Weight: 2}, rule.Group{Name: "b", Weight: 1})
	complete := simulateRecording(f, plan, 1)
	f.Add(complete)
	f.Fuzz(func(t *testing.T, recording []byte) {
		run, err := Read("a.takt", bytes.NewReader(recomputeChecksums(recording)))
		if err != nil {
			return
		}
		New(readRun(t, complete), run)
		selfComparison := New(run, run)
		for _, pair := range append(selfComparison.Requests, selfComparison.Total) {
			for _, metric := range pair.Metrics {
				if metric.IsSignificant() {
					t.Errorf("%+v changed", metric)
				}
			}
		}
	})
}
