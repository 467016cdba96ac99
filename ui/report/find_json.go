package report

import "github.com/takt/takt/engine/search"

type searchJSON struct {
	Target           string            `json:"target"`
	SustainedRate    jsonNumber        `json:"sustains"`
	FailingRate      jsonNumber        `json:"breaks_at"`
	LimitedBy        nullableString    `json:"limited_by"`
	IsConfirmed      bool              `json:"confirmed"`
	UnevaluatedGates []string          `json:"unevaluated_gates,omitzero"`
	RateLimiter      *rateLimiterJSON  `json:"rate_limiter"`
	Interrupted      bool              `json:"interrupted"`
	Duration         jsonNumber        `json:"duration_s"`
	Gates            []verdictJSON     `json:"gates,omitzero"`
	Stages           []searchStageJSON `json:"stages"`
}

type rateLimiterJSON struct {
	Rate  jsonNumber `json:"rate"`
	Burst jsonNumber `json:"burst"`
}

type searchStageJSON struct {
	Purpose       search.TrialPurpose `json:"purpose"`
	Rate          jsonNumber          `json:"rate"`
	OKRate        jsonNumber          `json:"ok_per_s"`
	Duration      jsonNumber          `json:"duration_s"`
	Passed        bool                `json:"passed"`
	FailureReason *string             `json:"why"`
	EndedEarly    bool                `json:"ended_early"`
	countsJSON
	Response distributionJSON             `json:"response_ms"`
	Service  distributionJSON             `json:"service_ms"`
	Requests map[string]searchRequestJSON `json:"requests,omitempty"`
}

type searchRequestJSON struct {
	countsJSON
	Response distributionJSON `json:"response_ms"`
}

// JSON implements [Report].
func (f Search) JSON() ([]byte, error) {
	highestPass, passed := f.HighestPassedStage()
	lowestFailure, failed := f.LowestFailedStage()
	out := searchJSON{
		Target: f.TargetName(), SustainedRate: numberOrNull(passed, jsonNumber(highestPass.Rate)), FailingRate: numberOrNull(failed, jsonNumber(lowestFailure.Rate)),
		LimitedBy: nullableString(lowestFailure.LimitedBy.String()), IsConfirmed: f.IsConfirmed(), Interrupted: f.Interrupted,
		Duration: jsonNumber(f.Elapsed.Seconds()), Stages: []searchStageJSON{},
	}
	if f.IsComplete() && !failed {
		out.LimitedBy = "range"
	}
	if f.Limiter != nil {
		out.RateLimiter = &rateLimiterJSON{jsonNumber(f.Limiter.Rate), jsonNumber(f.Limiter.Burst)}
		out.LimitedBy = ""
	}
	for _, g := range f.UnevaluatedGates() {
		out.UnevaluatedGates = append(out.UnevaluatedGates, g.String())
	}
	out.Gates = newVerdictsJSON(f.Verdicts())
	for _, s := range f.Stages {
		out.Stages = append(out.Stages, newSearchStageJSON(s))
	}
	return marshalIndented(out)
}

func newSearchStageJSON(s search.Stage) searchStageJSON {
	total := s.FindStats("")
	out := searchStageJSON{
		Purpose: s.Purpose, Rate: jsonNumber(s.Rate), OKRate: jsonNumber(s.SuccessRate), Duration: jsonNumber(s.Elapsed.Seconds()),
		Passed: s.Passed, EndedEarly: s.HasEndedEarly, countsJSON: newCountsJSON(total.Counts),
		Response: newDistributionJSON(total.Response.Distribution()), Service: newDistributionJSON(total.Service.Distribution()),
		Requests: map[string]searchRequestJSON{},
	}
	if !s.Passed {
		out.FailureReason = new(FormatStageFailure(s))
	}
	for _, a := range s.Stats[1:] {
		out.Requests[a.Name] = searchRequestJSON{newCountsJSON(a.Counts), newDistributionJSON(a.Response.Distribution())}
	}
	return out
}
