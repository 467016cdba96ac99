package record

import (
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// The decode methods remove control characters from every string, because a recording is untrusted input.

func (h headerJSON) decode() Header {
	header := Header{
		Version: h.Version, Revision: h.Revision, Target: format.Printable(h.Target), Title: format.Printable(h.Title), StartTime: h.StartTime,
		Duration: h.Duration, Count: h.Count, Knobs: h.Knobs.decode(), Gates: mapSlice(h.Gates, format.Printable),
		Shard: rule.Shard(h.Shard), ScheduledStartTime: h.ScheduledStartTime,
	}
	if h.Settings != nil {
		header.Settings = map[string]string{}
	}
	for key, value := range h.Settings {
		header.Settings[format.Printable(key)] = format.Printable(value)
	}
	return header
}

func (k knobsJSON) decode() rule.Knobs {
	knobs := rule.Knobs{
		Rate: k.Rate, MaxLag: k.MaxLag, Work: k.WorkDuration,
		Limits: rule.Limits{Outstanding: k.MaxOutstanding, QPS: k.MaxQPS, Window: k.Window},
	}
	if k.BatchSize != 0 {
		knobs.Lesson = monitor.Params{Batch: k.BatchSize}
	}
	return knobs
}

func (l *lineJSON) decode(version int) frameEntry {
	e := frameEntry{
		frame: trace.Frame{
			At: l.At, Counts: l.countsJSON.decode(), TargetRate: l.TargetRate, ScheduleLag: l.ScheduleLag, WindowCount: l.WindowCount,
			MaxServiceTime: l.MaxServiceTime, MaxResponseTime: l.MaxResponseTime, IsSampled: l.IsSampled,
			Latencies: (*trace.Latencies)(l.Histograms), Summary: l.Summary.decode(),
		},
		maxInFlightAge: l.MaxInFlightAge, marks: mapSlice(l.Marks, markJSON.decode), stats: mapSlice(l.Accounts, statsJSON.decode),
	}
	if f := &e.frame; version == 1 && f.Ended() > 0 {
		f.Summary.Succeeded = f.Summary.Achieved * float64(f.OK) / float64(f.Ended())
	}
	if l.Result != nil {
		e.result = l.Result.decode()
	}
	return e
}

func (c countsJSON) decode() trace.Counts {
	return trace.Counts{Due: c.Due, Started: c.Started, Skipped: c.Skipped, OK: c.OK, Failed: c.Failed, Cancelled: c.Cancelled, Resent: c.Resent}
}

func (s *summaryJSON) decode() *trace.Summary {
	return &trace.Summary{
		Rates: rule.Rates(s.ratesJSON), LimitedBy: s.LimitedBy, GeneratorLag: s.GeneratorLag,
		Response: trace.Distribution(s.Response), Service: trace.Distribution(s.Service),
		Lag: trace.Distribution(s.Lag), Failure: trace.Distribution(s.Failure),
		Outcomes: mapSlice(s.Outcomes, outcomeJSON.decode),
	}
}

func (o outcomeJSON) decode() trace.OutcomeCount {
	o.Name = format.Printable(o.Name)
	return trace.OutcomeCount(o)
}

func (m markJSON) decode() trace.Mark {
	return trace.Mark{At: m.At, Label: format.Printable(m.Label), Caption: format.Printable(m.Caption), Knobs: m.Knobs.decode(), Ramp: rule.Ramp(m.Ramp)}
}

func (a statsJSON) decode() trace.Account {
	return trace.Account{
		Name: format.Printable(a.Name), At: a.At, Counts: a.countsJSON.decode(), Rates: rule.Rates(a.ratesJSON),
		Response: a.Response, Service: a.Service, Lag: a.Lag, Failure: a.Failure, Outcomes: mapSlice(a.Outcomes, outcomeJSON.decode),
	}
}

func (s stageJSON) decode() trace.Stage {
	return trace.Stage{From: s.From, To: s.To, Counts: s.countsJSON.decode(), TargetRate: s.TargetRate, SuccessRate: s.SuccessRate, Response: s.Response}
}

func (v verdictJSON) decode() trace.Verdict {
	return trace.Verdict{Gate: format.Printable(v.Gate), Failed: v.Failed, Found: format.Printable(v.Found)}
}

func (e *runResultJSON) decode() *runResult {
	end := &runResult{isInterrupted: e.Interrupted, verdicts: mapSlice(e.Verdicts, verdictJSON.decode)}
	if t := e.Traffic; t != nil {
		end.traffic = &trace.Traffic{
			Connections: t.Connections, BytesIn: t.BytesIn, BytesOut: t.BytesOut,
			DNS: t.DNS, Connect: t.Connect, TLS: t.TLS, FirstByte: t.FirstByte,
		}
		for _, address := range t.Addresses {
			address.Address = format.Printable(address.Address)
			end.traffic.Addresses = end.traffic.Addresses.Add(trace.Address(address))
		}
	}
	end.stages = mapSlice(e.Stages, stageJSON.decode)
	if e.Warmup != nil {
		end.warmup = new(e.Warmup.decode())
	}
	return end
}
