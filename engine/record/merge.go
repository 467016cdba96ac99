package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A mergeInput is one of the recordings being merged, with its state at the current read position.
type mergeInput struct {
	Source
	nextEntry           *frameEntry // nil after the last entry
	frame               trace.Frame
	stats               []trace.Account // the latest cumulative statistics that were read
	latenciesSinceStats trace.Latencies // merged histograms of the frames after the latest statistics
	result              *runResult
}

// Write merges the sources frame by frame and writes the resulting recording to out. Memory use is independent of the
// length of the sources.
func (m *Merger) Write(out io.WriteCloser) error {
	w, err := NewWriter(out, m.Header)
	if err != nil {
		return err
	}
	inputs := make([]*mergeInput, len(m.sources))
	for i, source := range m.sources {
		inputs[i] = &mergeInput{Source: source, frame: trace.Frame{Summary: &trace.Summary{}}}
		if err := inputs[i].readNextEntry(); err != nil {
			return err
		}
	}
	for {
		e, err := m.mergeNextFrame(inputs)
		if err != nil {
			return err
		}
		isLast := !slices.ContainsFunc(inputs, func(p *mergeInput) bool { return p.nextEntry != nil })
		if isLast {
			m.finalizeEntry(&e, inputs)
		}
		w.buffer = w.buffer[:0]
		if err := w.appendEntry(&e); err != nil {
			return err
		}
		if _, err := out.Write(w.buffer); err != nil || isLast {
			return err
		}
	}
}

// readNextEntry reads the input's next entry into p.nextEntry.
func (p *mergeInput) readNextEntry() error {
	e, err := p.Reader.readEntry(true)
	p.nextEntry = &e
	if errors.Is(err, io.EOF) {
		p.nextEntry = nil
		p.Reader.IsTruncated = p.result == nil
	} else if err != nil {
		return fmt.Errorf("%s %w", p.Name, err)
	}
	return nil
}

// mergeNextFrame consumes the next frame of every input that has one, and returns their sum. An exhausted input contributes
// its final totals.
func (m *Merger) mergeNextFrame(inputs []*mergeInput) (frameEntry, error) {
	frameEnd := rule.Never
	for _, p := range inputs {
		if p.nextEntry != nil {
			frameEnd = min(frameEnd, (p.nextEntry.frame.At + trace.FrameDuration - 1).Truncate(trace.FrameDuration))
		}
	}
	sum := frameEntry{frame: trace.Frame{At: frameEnd}}
	var times []*trace.Latencies
	marksInputIndex := slices.IndexFunc(inputs, func(p *mergeInput) bool { return p.nextEntry != nil }) // every input has the same marks
	for i, p := range inputs {
		for p.nextEntry != nil && p.nextEntry.frame.At <= frameEnd {
			times = append(times, p.nextEntry.frame.Latencies)
			if i == marksInputIndex {
				sum.marks = append(sum.marks, p.nextEntry.marks...)
			}
			if err := p.consumeEntry(&sum); err != nil {
				return frameEntry{}, err
			}
		}
	}
	sum.frame.Latencies = new(trace.MergeLatencies(times))
	slices.SortStableFunc(sum.items, func(a, b trace.Item) int { return cmp.Compare(a.End, b.End) })
	fillSummary(&sum.frame, inputs, m.sumStats(inputs, 1)[0])
	return sum, nil
}

// consumeEntry adds the items and per-frame maximums of p.nextEntry to sum, updates p's totals, and reads the following
// entry.
func (p *mergeInput) consumeEntry(sum *frameEntry) error {
	e, f := p.nextEntry, &sum.frame
	for _, item := range e.items {
		item.N = p.Reader.Header.Shard.GlobalIndex(item.N)
		sum.items = append(sum.items, item)
	}
	f.MaxResponseTime = max(f.MaxResponseTime, e.frame.MaxResponseTime)
	f.MaxServiceTime = max(f.MaxServiceTime, e.frame.MaxServiceTime)
	f.IsSampled = f.IsSampled || e.frame.IsSampled
	p.frame = e.frame
	p.result = e.result
	p.latenciesSinceStats = trace.MergeLatencies([]*trace.Latencies{&p.latenciesSinceStats, e.frame.Latencies})
	if e.stats != nil {
		p.stats = e.stats
		p.latenciesSinceStats = trace.Latencies{}
	}
	return p.readNextEntry()
}

// sumStats returns the sum, by name, of the first maxCount current statistics of each input. The items that a missing
// or stopped shard did not send count as skipped.
func (m *Merger) sumStats(inputs []*mergeInput, maxCount int) []trace.Account {
	var sum []trace.Account
	add := func(stats []trace.Account) {
		for _, a := range stats {
			if i := slices.IndexFunc(sum, func(other trace.Account) bool { return other.Name == a.Name }); i >= 0 {
				sum[i] = sum[i].Merge(a)
			} else {
				sum = append(sum, a)
			}
		}
	}
	longest := findFrameWithMaxSpan(inputs)
	for _, p := range inputs {
		stats := advanceStats(p.stats[:min(maxCount, len(p.stats))], p.latenciesSinceStats, p.frame)
		if p.Reader.IsTruncated {
			for i := range stats {
				stats[i].Skipped += stats[i].Backlog()
				stats[i].Cancelled += stats[i].Running()
			}
		}
		if p.hasStoppedEarly(longest) {
			extendStatsToFrame(stats, longest)
		}
		add(stats)
	}
	for range m.MissingShards {
		stats := make([]trace.Account, 1)
		extendStatsToFrame(stats, longest)
		add(stats)
	}
	return sum
}

// fillSummary sets f's counts and summary from total and inputs. LimitedBy comes from the first input that has a limiting
// cause.
func fillSummary(f *trace.Frame, inputs []*mergeInput, total trace.Account) {
	f.Counts = total.Counts
	f.Summary = &trace.Summary{
		Rates: total.Rates, Outcomes: total.Outcomes, Response: total.Response.Distribution(),
		Service: total.Service.Distribution(), Lag: total.Lag.Distribution(), Failure: total.Failure.Distribution(),
	}
	for _, p := range inputs {
		f.Summary.LimitedBy = cmp.Or(f.Summary.LimitedBy, p.frame.Summary.LimitedBy)
		f.Summary.GeneratorLag = max(f.Summary.GeneratorLag, p.frame.Summary.GeneratorLag)
		if p.frame.At == f.At {
			f.TargetRate += p.frame.TargetRate
			f.WindowCount += p.frame.WindowCount
			f.ScheduleLag = max(f.ScheduleLag, p.frame.ScheduleLag)
		}
	}
}

// finalizeEntry adds the merged result, statistics and gate verdicts to e, the last entry.
func (m *Merger) finalizeEntry(e *frameEntry, inputs []*mergeInput) {
	e.result = &runResult{isInterrupted: len(m.MissingShards) > 0}
	e.frame.At = time.Nanosecond
	for _, p := range inputs {
		e.frame.At = max(e.frame.At, p.frame.At)
		e.result.merge(p.result)
		if p.hasStoppedEarly(findFrameWithMaxSpan(inputs)) {
			m.IncompleteSourceNames = append(m.IncompleteSourceNames, p.Name)
		}
	}
	if len(m.IncompleteSourceNames) > 0 || slices.ContainsFunc(inputs, func(p *mergeInput) bool { return p.result == nil }) {
		e.result.stages = nil // the stages of an incomplete input are missing or shorter
	}
	e.stats = m.sumStats(inputs, 1+rule.MaxGroups)
	for i := range e.stats {
		e.stats[i].At = e.frame.At
	}
	for _, gate := range m.gates {
		e.result.verdicts = append(e.result.verdicts, gate.JudgeIncomplete(e.stats))
	}
}

// merge merges an input's result into e. other is nil if the input is truncated.
func (e *runResult) merge(other *runResult) {
	if other == nil {
		e.isInterrupted = true
		return
	}
	e.isInterrupted = e.isInterrupted || other.isInterrupted
	for i, stage := range other.stages {
		if i < len(e.stages) {
			e.stages[i] = e.stages[i].Plus(stage)
		} else {
			e.stages = append(e.stages, stage)
		}
	}
	if other.warmup != nil {
		e.warmup = new(other.warmup.Plus(*cmp.Or(e.warmup, &trace.Counts{})))
	}
	if other.traffic != nil {
		e.traffic = new(other.traffic.Plus(*cmp.Or(e.traffic, &trace.Traffic{})))
	}
}
