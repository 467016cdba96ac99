package report

import (
	"fmt"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/report/table"
)

var paceReporter = Reporter{
	Kind:     kinds.Pace,
	Simulate: func(s Simulation) error { return s.PrintReport(Pace{Trace: s.runModel()}) },
}

// Pace is the report of a pace lesson.
type Pace struct{ Trace *trace.Trace }

// Text implements [Report].
func (p Pace) Text() string {
	last := p.Trace.Lanes[rule.CatchUp].Head
	loops := table.New("loop", "started", "rate", "no sleep", "skipped", "behind")
	for _, lane := range p.Trace.Lanes {
		f := lane.Head
		loops.AddRow(table.Text(strings.ReplaceAll(lane.Name, "-", " ")), table.Count(f.Started), table.Rate(f.Summary.Achieved),
			table.Count(pace.FrameStateOf(f).NoSleepCount), table.Count(f.Skipped), table.Duration(f.ScheduleLag))
	}
	return fmt.Sprintf("%s due: %s for %s on the virtual clock.\n\n%s",
		format.Integer(last.Due), format.Rate(last.Summary.Asked), format.Duration(p.Trace.Now), loops.Text())
}

// JSON implements [Report].
func (p Pace) JSON() ([]byte, error) {
	type loopJSON struct {
		Started      int64      `json:"started"`
		Rate         jsonNumber `json:"rate"`
		NoSleepCount int64      `json:"no_sleep"`
		Skipped      int64      `json:"skipped"`
		Backlog      int64      `json:"backlog"`
		Lag          jsonNumber `json:"behind_ms"`
	}
	newLoopJSON := func(l rule.LoopStrategy) loopJSON {
		f := p.Trace.Lanes[l].Head
		return loopJSON{f.Started, jsonNumber(f.Summary.Achieved), pace.FrameStateOf(f).NoSleepCount, f.Skipped, f.Backlog(), toMilliseconds(f.ScheduleLag)}
	}
	type loops struct {
		FixedSleep   loopJSON `json:"fixed-sleep"`
		SubtractWork loopJSON `json:"subtract-work"`
		CatchUp      loopJSON `json:"catch-up"`
	}
	return marshalIndented(struct {
		Duration jsonNumber `json:"duration_s"`
		Due      int64      `json:"due"`
		Loops    loops      `json:"loops"`
	}{
		jsonNumber(p.Trace.Now.Seconds()), p.Trace.Lanes[rule.CatchUp].Head.Due,
		loops{newLoopJSON(rule.FixedSleep), newLoopJSON(rule.SubtractWork), newLoopJSON(rule.CatchUp)},
	})
}
