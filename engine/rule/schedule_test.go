package rule_test

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
)

func TestBacklogEqualsAdmittedCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.Custom(func(t *rapid.T) rule.Rate {
			return rule.Every(rapid.Int64Range(0, 900).Draw(t, "n"), enginetest.DrawMilliseconds(t, "per", 300, 3000))
		})
		pacing := rule.Pacing{Knobs: rule.Knobs{Rate: rate.Draw(t, "rate")}, Arrivals: rule.Arrivals(rapid.IntRange(0, 1).Draw(t, "arrivals")), Seed: 7}
		p := rule.NewPacer(pacing, rule.CatchUp)
		u := rule.Update{Knobs: pacing.Knobs}
		for range rapid.IntRange(0, 4).Draw(t, "changes") {
			u.At += enginetest.DrawMilliseconds(t, "gap", 0, 900)
			u.Previous = u.Knobs
			u.Knobs.Rate = rate.Draw(t, "to")
			u.Over = enginetest.DrawMilliseconds(t, "over", 0, 900)
			p.Apply(u)
		}
		until := enginetest.DrawMilliseconds(t, "until", 1, 5000)
		backlog := p.CountBacklog(until)
		var previous, s rule.Admission
		for p.Admit(until-1, &s) {
			if s.Due < previous.Due {
				t.Fatalf("item %d is due at %v, before %v", s.N, s.Due, previous.Due)
			}
			previous = s
		}
		if p.StartedCount() != backlog {
			t.Fatalf("counted %d, took %d", backlog, p.StartedCount())
		}
	})
}

func TestPoissonGapsAreExponential(t *testing.T) {
	const n = 200_000
	s := rule.NewSchedule(rule.PerSecond(100), rule.Poisson, 1)
	longGapCount := 0
	var previous time.Duration
	for range n {
		if s.NextDueTime()-previous > 10*ms {
			longGapCount++
		}
		previous = s.NextDueTime()
		s.Advance()
	}
	if mean, longGapFraction := s.NextDueTime().Seconds()/n, float64(longGapCount)/n; math.Abs(mean-0.01) > 1e-4 || math.Abs(longGapFraction-1/math.E) > 0.005 {
		t.Errorf("mean gap %v s with %v above it, expected 0.01 and 1/e", mean, longGapFraction)
	}
}
