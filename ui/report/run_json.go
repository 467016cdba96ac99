package report

import (
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
)

type runJSON struct {
	Target      string     `json:"target"`
	Interrupted bool       `json:"interrupted"`
	Duration    jsonNumber `json:"duration_s"`
	countsJSON
	Rate struct {
		Requested jsonNumber `json:"asked"`
		Achieved  jsonNumber `json:"achieved"`
		OK        jsonNumber `json:"ok"`
	} `json:"rate"`
	LimitedBy      nullableString   `json:"limited_by"`
	Response       distributionJSON `json:"response_ms"`
	Service        distributionJSON `json:"service_ms"`
	Lag            distributionJSON `json:"lag_ms"`
	FailureLatency distributionJSON `json:"failed_ms"`
	Outcomes       map[string]int64 `json:"outcomes"`
	*trafficJSON
	Requests map[string]requestJSON `json:"requests,omitzero"`
	Stages   []stageJSON            `json:"stages,omitzero"`
	Errors   []errorJSON            `json:"errors"`
	Warmup   *countsJSON            `json:"warmup,omitzero"`
	Gates    []verdictJSON          `json:"gates,omitzero"`
}

type countsJSON struct {
	Due       int64 `json:"due"`
	Started   int64 `json:"started"`
	Skipped   int64 `json:"skipped"`
	OK        int64 `json:"ok"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
	Resent    int64 `json:"resent"`
}

func newCountsJSON(c trace.Counts) countsJSON {
	return countsJSON{c.Due, c.Started, c.Skipped, c.OK, c.Failed, c.Cancelled, c.Resent}
}

type verdictJSON struct {
	Gate   string `json:"gate"`
	Failed bool   `json:"failed"`
	Found  string `json:"found"`
}

func newVerdictsJSON(verdicts []trace.Verdict) (encoded []verdictJSON) {
	for _, v := range verdicts {
		encoded = append(encoded, verdictJSON(v))
	}
	return encoded
}

type distributionJSON struct {
	Min  jsonNumber `json:"min"`
	Mean jsonNumber `json:"mean"`
	P50  jsonNumber `json:"p50"`
	P90  jsonNumber `json:"p90"`
	P99  jsonNumber `json:"p99"`
	P999 jsonNumber `json:"p999"`
	Max  jsonNumber `json:"max"`
}

func newDistributionJSON(d trace.Distribution) distributionJSON {
	ms := func(value time.Duration) jsonNumber { return numberOrNull(d.Count > 0, toMilliseconds(value)) }
	return distributionJSON{ms(d.Min), ms(d.Mean), ms(d.P50), ms(d.P90), ms(d.P99), ms(d.P999), ms(d.Max)}
}

// JSON implements [Report].
func (r Run) JSON() ([]byte, error) {
	f := r.finalFrame()
	s := f.Summary
	out := runJSON{
		Target: r.Target, Interrupted: r.Trace.Interrupted, Duration: jsonNumber(s.Span.Seconds()), countsJSON: newCountsJSON(f.Counts),
		LimitedBy: nullableString(s.LimitedBy.String()), Response: newDistributionJSON(s.Response), Service: newDistributionJSON(s.Service), Lag: newDistributionJSON(s.Lag), FailureLatency: newDistributionJSON(s.Failure),
		Outcomes: countOutcomesByName(s.Outcomes), trafficJSON: newTrafficJSON(r.Trace.Traffic), Requests: r.buildRequestsJSON(), Errors: r.buildErrorsJSON(),
	}
	out.Stages = r.buildStagesJSON()
	out.Rate.Requested = numberOrNull(s.Asked > 0, jsonNumber(s.Asked))
	out.Rate.Achieved = jsonNumber(s.Achieved)
	out.Rate.OK = jsonNumber(s.Succeeded)
	if warmup := r.Trace.Warmup; warmup != nil {
		out.Warmup = new(newCountsJSON(*warmup))
	}
	out.Gates = newVerdictsJSON(r.Trace.Verdicts)
	return marshalIndented(out)
}

func countOutcomesByName(outcomes trace.Outcomes) map[string]int64 {
	counts := map[string]int64{}
	for _, o := range outcomes {
		counts[format.Printable(o.Name)] += o.Count
	}
	return counts
}

type trafficJSON struct {
	Connections int64 `json:"connections"`
	BytesIn     int64 `json:"bytes_in"`
	BytesOut    int64 `json:"bytes_out"`
	Phases      struct {
		DNS       distributionJSON `json:"dns"`
		Connect   distributionJSON `json:"connect"`
		TLS       distributionJSON `json:"tls"`
		FirstByte distributionJSON `json:"first_byte"`
	} `json:"phases_ms"`
	Addresses []addressJSON `json:"addresses,omitempty"`
}

type addressJSON struct {
	Address        string `json:"address"`
	Connections    int64  `json:"connections"`
	FailedConnects int64  `json:"failed_connects"`
}

func newTrafficJSON(t *trace.Traffic) *trafficJSON {
	if t == nil {
		return nil
	}
	out := &trafficJSON{Connections: t.Connections, BytesIn: t.BytesIn, BytesOut: t.BytesOut}
	for _, address := range t.Addresses {
		out.Addresses = append(out.Addresses, addressJSON(address))
	}
	out.Phases.DNS = newDistributionJSON(t.DNS.Distribution())
	out.Phases.Connect = newDistributionJSON(t.Connect.Distribution())
	out.Phases.TLS = newDistributionJSON(t.TLS.Distribution())
	out.Phases.FirstByte = newDistributionJSON(t.FirstByte.Distribution())
	return out
}

type requestJSON struct {
	countsJSON
	Response       distributionJSON `json:"response_ms"`
	Service        distributionJSON `json:"service_ms"`
	FailureLatency distributionJSON `json:"failed_ms"`
	Outcomes       map[string]int64 `json:"outcomes"`
}

func (r Run) buildRequestsJSON() map[string]requestJSON {
	if len(ListRequestStats(r.Trace)) == 0 {
		return nil
	}
	requests := map[string]requestJSON{}
	for _, a := range ListRequestStats(r.Trace) {
		requests[a.Name] = requestJSON{
			countsJSON: newCountsJSON(a.Counts), Outcomes: countOutcomesByName(a.Outcomes),
			Response: newDistributionJSON(a.Response.Distribution()), Service: newDistributionJSON(a.Service.Distribution()), FailureLatency: newDistributionJSON(a.Failure.Distribution()),
		}
	}
	return requests
}

type errorJSON struct {
	Request nullableString `json:"request"`
	Outcome string         `json:"outcome"`
	Count   int64          `json:"count"`
	Sample  *string        `json:"sample,omitzero"`
}

func (r Run) buildErrorsJSON() []errorJSON {
	encoded := []errorJSON{}
	for _, failure := range ListFailures(r.Trace) {
		e := errorJSON{Request: nullableString(failure.Request), Outcome: failure.Outcome, Count: failure.Count}
		if r.ShouldShowErrors {
			e.Sample = &failure.Text
		}
		encoded = append(encoded, e)
	}
	return encoded
}

type stageJSON struct {
	StartTime jsonNumber `json:"from_s"`
	EndTime   jsonNumber `json:"to_s"`
	Rate      jsonNumber `json:"rate"`
	OKRate    jsonNumber `json:"ok_per_s"`
	countsJSON
	Response distributionJSON `json:"response_ms"`
}

func (r Run) buildStagesJSON() (stages []stageJSON) {
	for _, s := range r.Trace.Lanes[0].Stages {
		stages = append(stages, stageJSON{
			StartTime: jsonNumber(s.From.Seconds()), EndTime: jsonNumber(s.To.Seconds()), Rate: numberOrNull(!isRateUnlimited(s), jsonNumber(s.TargetRate)), OKRate: jsonNumber(s.SuccessRate),
			countsJSON: newCountsJSON(s.Counts), Response: newDistributionJSON(s.Response.Distribution()),
		})
	}
	return stages
}
