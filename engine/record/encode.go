package record

import (
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func encodeHeader(h Header) headerJSON {
	return headerJSON{formatName, formatVersion, formatRevision, h.Target, h.Title, h.StartTime, h.Duration, h.Count, encodeKnobs(h.Knobs), h.Settings, h.Gates, shardJSON(h.Shard), h.ScheduledStartTime}
}

func encodeKnobs(k rule.Knobs) knobsJSON {
	return knobsJSON{k.Rate, k.MaxLag, k.Outstanding, k.QPS, k.Window, k.Work, monitor.ParamsOf(k).Batch}
}

// encodeEntry returns the JSON part of e's line, which excludes the items.
func encodeEntry(e *frameEntry) lineJSON {
	f := &e.frame
	line := lineJSON{
		At: f.At, countsJSON: encodeCounts(f.Counts), TargetRate: f.TargetRate, ScheduleLag: f.ScheduleLag, MaxInFlightAge: e.maxInFlightAge, WindowCount: f.WindowCount,
		MaxServiceTime: f.MaxServiceTime, MaxResponseTime: f.MaxResponseTime, IsSampled: f.IsSampled,
		Histograms: (*timesJSON)(f.Latencies), Summary: encodeSummary(f.Summary),
		Marks: mapSlice(e.marks, encodeMark), Accounts: mapSlice(e.stats, encodeStats),
	}
	if e.result != nil {
		line.Result = encodeRunResult(e.result)
	}
	return line
}

func encodeCounts(c trace.Counts) countsJSON {
	return countsJSON{c.Due, c.Started, c.Skipped, c.OK, c.Failed, c.Cancelled, c.Resent}
}

func encodeSummary(s *trace.Summary) *summaryJSON {
	return &summaryJSON{
		ratesJSON: ratesJSON(s.Rates), LimitedBy: s.LimitedBy, GeneratorLag: s.GeneratorLag,
		Response: distributionJSON(s.Response), Service: distributionJSON(s.Service),
		Lag: distributionJSON(s.Lag), Failure: distributionJSON(s.Failure),
		Outcomes: mapSlice(s.Outcomes, encodeOutcome),
	}
}

func encodeOutcome(o trace.OutcomeCount) outcomeJSON { return outcomeJSON(o) }

func encodeMark(m trace.Mark) markJSON {
	return markJSON{m.At, m.Label, m.Caption, encodeKnobs(m.Knobs), rampJSON(m.Ramp)}
}

func encodeStats(a trace.Account) statsJSON {
	return statsJSON{
		Name: a.Name, At: a.At, countsJSON: encodeCounts(a.Counts), ratesJSON: ratesJSON(a.Rates),
		timesJSON: timesJSON{a.Response, a.Service, a.Failure}, Lag: a.Lag, Outcomes: mapSlice(a.Outcomes, encodeOutcome),
	}
}

func encodeStage(s trace.Stage) stageJSON {
	return stageJSON{s.From, s.To, encodeCounts(s.Counts), s.TargetRate, s.SuccessRate, s.Response}
}

func encodeRunResult(e *runResult) *runResultJSON {
	result := &runResultJSON{Interrupted: e.isInterrupted, Verdicts: mapSlice(e.verdicts, func(v trace.Verdict) verdictJSON { return verdictJSON(v) })}
	if t := e.traffic; t != nil {
		result.Traffic = &trafficJSON{t.Connections, t.BytesIn, t.BytesOut, t.DNS, t.Connect, t.TLS, t.FirstByte, nil}
		for _, address := range t.Addresses {
			result.Traffic.Addresses = append(result.Traffic.Addresses, addressJSON(address))
		}
	}
	result.Stages = mapSlice(e.stages, encodeStage)
	if e.warmup != nil {
		result.Warmup = new(encodeCounts(*e.warmup))
	}
	return result
}
