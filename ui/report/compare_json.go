package report

import (
	"math"

	"github.com/takt/takt/engine/compare"
)

type comparisonJSON struct {
	Before   recordingJSON                    `json:"before"`
	After    recordingJSON                    `json:"after"`
	Metrics  map[string]changeJSON            `json:"figures"`
	Requests map[string]map[string]changeJSON `json:"requests"`
	Settings map[string]settingJSON           `json:"settings"`
	Gates    []verdictJSON                    `json:"gates,omitzero"`
}

type recordingJSON struct {
	File        string     `json:"file"`
	Version     int        `json:"version"`
	Target      string     `json:"target"`
	Interrupted bool       `json:"interrupted"`
	Duration    jsonNumber `json:"duration_s"`
	OK          int64      `json:"ok"`
	QueueGrowth jsonNumber `json:"queue_growth_ms_per_s"`
}

type changeJSON struct {
	Before        jsonNumber `json:"before"`
	After         jsonNumber `json:"after"`
	Change        jsonNumber `json:"change"`
	Noise         jsonNumber `json:"noise"`
	IsSignificant *bool      `json:"beyond_noise"`
}

type settingJSON struct {
	Before nullableString `json:"before"`
	After  nullableString `json:"after"`
}

func newRecordingJSON(r *compare.Run) recordingJSON {
	return recordingJSON{r.Name, r.Header.Version, r.Header.Target, r.Trace.Interrupted, jsonNumber(r.Total.Span.Seconds()), r.Total.OK, jsonNumber(1000 * r.QueueGrowth())}
}

func newChangesJSON(pair compare.GroupComparison) map[string]changeJSON {
	changes := map[string]changeJSON{}
	for _, f := range pair.Metrics {
		change := changeJSON{
			Before: jsonNumber(convertToReportUnits(f, f.Before)), After: jsonNumber(convertToReportUnits(f, f.After)),
			Change: jsonNumber(f.Change()), Noise: jsonNumber(math.Round(f.Noise*1e6) / 1e6),
		}
		if f.HasNoiseEstimate() || f.Change() == 0 {
			change.IsSignificant = new(f.IsSignificant())
		}
		changes[f.Name] = change
	}
	return changes
}

// JSON implements [Report].
func (c Comparison) JSON() ([]byte, error) {
	out := comparisonJSON{
		Before: newRecordingJSON(c.Before), After: newRecordingJSON(c.After), Metrics: newChangesJSON(c.Total),
		Requests: map[string]map[string]changeJSON{}, Settings: map[string]settingJSON{},
	}
	for _, request := range c.Requests {
		out.Requests[request.Name] = newChangesJSON(request)
	}
	for _, s := range c.SettingDiffs {
		out.Settings[s.Key] = settingJSON{nullableString(s.Before), nullableString(s.After)}
	}
	out.Gates = newVerdictsJSON(c.Verdicts)
	return marshalIndented(out)
}
