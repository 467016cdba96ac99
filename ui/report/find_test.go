package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/engine/trace"
)

func TestFindReportsLimiterUnevaluatedGateAndLocalError(t *testing.T) {
	rareGate, err := trace.ParseGate("rare.p99>100ms")
	if err != nil {
		t.Fatal(err)
	}
	mix, _ := rule.NewMix(rule.Group{Name: "common", Weight: 9999}, rule.Group{Name: "rare", Weight: 1})
	confirmed := search.Stage{Trial: search.Trial{Purpose: search.PurposeConfirm, Rate: 40, Duration: 15 * time.Second}, Passed: true, Stats: []trace.Account{{}}}
	failed := search.Stage{Trial: search.Trial{Purpose: search.PurposeRetry, Rate: 80}, Stats: []trace.Account{{}}}
	localFailure := failed
	localFailure.LimitedBy = rule.ByGenerator
	localFailure.Stats = []trace.Account{{Outcomes: trace.Outcomes{{Name: "takt: out of file descriptors", Failed: true, Count: 9}}}}
	for _, c := range []struct {
		result     search.Result
		text, json string
	}{
		{
			search.Result{Stages: []search.Stage{failed, confirmed}, Limiter: &search.RateLimiter{Rate: 40, Burst: 240}},
			"of 40/s with a burst of about 240", `"confirmed":true,"rate_limiter":{"rate":40,"burst":240}`,
		},
		{
			search.Result{Stages: []search.Stage{confirmed}, Config: search.Config{Gates: []trace.Gate{rareGate}, Mix: mix}},
			"40/s is not confirmed: gate rare.p99>100ms needs 5 requests and had 0", `"confirmed":false,"unevaluated_gates":["rare.p99`,
		},
		{search.Result{Stages: []search.Stage{localFailure, confirmed}}, "raise ulimit -n", `"limited_by":"generator"`},
	} {
		c.result.Done = true
		f := Search{Result: c.result, Target: "localhost"}
		if answer := f.FormatConclusion(); !strings.Contains(answer, c.text) {
			t.Errorf("Answer() is %q; expected it to contain %q", answer, c.text)
		}
		encoded, err := f.JSON()
		if err == nil {
			encoded, err = json.Marshal(json.RawMessage(encoded))
		}
		if err != nil || !strings.Contains(string(encoded), c.json) {
			t.Errorf("JSON() is %s, %v; expected it to contain %s", encoded, err, c.json)
		}
	}
}
