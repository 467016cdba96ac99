package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/search"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// The defaults of a capacity search. Rates are in items per second.
const (
	defaultMinRate       = 1
	defaultInitialRate   = 10
	defaultMaxRate       = 1e6
	defaultStageDuration = 5 * time.Second
)

// SingleRunKeyNames names the keys that describe a single run, and that a search therefore does not accept.
var SingleRunKeyNames = kinds.Keys.Filter(func(k *schema.Key) bool { return k.IsSingleRunOnly }).Names()

// SearchBounds holds the range of rates that a search tries, and the duration of each stage. A zero field selects its default.
type SearchBounds struct {
	minRate, initialRate, maxRate float64
	stageDuration                 time.Duration
}

// SetRange parses MIN..MAX, in which either rate may be omitted, or a single initial rate.
func (b *SearchBounds) SetRange(text string) error {
	from, to, isRange := strings.Cut(text, "..")
	var rates [2]float64
	for i, rateText := range [...]string{from, to} {
		if rateText == "" && text != "" {
			continue
		}
		rate, err := rule.ParseRate(rateText)
		if err != nil {
			return err
		}
		if rate == rule.Max {
			return errors.New("cannot be max: omit the upper bound")
		}
		rates[i] = rate.PerSecond()
	}
	if rates[1] > 0 && rates[0] > rates[1] {
		return errors.New("needs the lower rate first")
	}
	*b = SearchBounds{initialRate: rates[0], maxRate: rates[1], stageDuration: b.stageDuration}
	if isRange {
		b.minRate = b.initialRate
	}
	return nil
}

// SetStageDuration parses the duration of a stage.
func (b *SearchBounds) SetStageDuration(text string) (err error) {
	b.stageDuration, err = schema.ParseDuration(text, 100*time.Millisecond, time.Hour)
	return err
}

// ForSearch returns sc without its steps and single-run keys. If bounds has
// no range and the rate of sc is a ramp, the returned bounds span that ramp.
func (sc Scenario) ForSearch(bounds SearchBounds) (Scenario, SearchBounds, error) {
	if sc.Kind.Definition().OpenTarget == nil {
		return sc, bounds, fmt.Errorf("find needs a target or a scenario of kind run, and this is of kind %s", sc.Kind)
	}
	if ramp := sc.Values.Get("rate").Text; strings.Contains(ramp, "..") && bounds == (SearchBounds{stageDuration: bounds.stageDuration}) {
		rates := strings.SplitN(ramp, "..", 2)
		if i := slices.Index(rates, "0"); i >= 0 {
			rates = []string{"", rates[1-i]}
		}
		if bounds.SetRange(strings.Join(rates, "..")) != nil {
			slices.Reverse(rates)
			_ = bounds.SetRange(strings.Join(rates, "..")) // a ramp that is invalid in both orders leaves the default range
		}
	}
	sc.Values = sc.Values.Without(SingleRunKeyNames...)
	sc.Steps = nil
	return sc, bounds, nil
}

// StartSearch starts a capacity search, which stops when ctx is done. A simulation runs at speed
// times real time, or as fast as possible if speed is 0. The error is a [*job.ConfigError].
func (s *Settings) StartSearch(ctx context.Context, bounds SearchBounds, speed float64) (*job.Search, error) {
	config, err := s.newSearchConfig(bounds)
	if err != nil {
		return nil, &job.ConfigError{Err: err}
	}
	t, err := s.Definition.OpenTarget(&s.Config)
	if err != nil {
		return nil, &job.ConfigError{Err: err}
	}
	return job.StartSearch(ctx, t, job.SearchConfig{
		Search: config, Plan: s.Plan, IsSimulated: s.IsSimulated(), SimulationSpeed: speed, MaxSimulatedItems: maxSimulatedEvents,
	}), nil
}

// newSearchConfig applies the defaults to b. It returns an error if the search could not give a meaningful result.
func (s *Settings) newSearchConfig(b SearchBounds) (search.Config, error) {
	c := search.Config{
		MaxRate:       cmp.Or(b.maxRate, max(defaultMaxRate, b.initialRate)),
		StageDuration: cmp.Or(b.stageDuration, defaultStageDuration),
		Warmup:        kinds.RunOptionsOf(&s.Config).Warmup,
		Gates:         s.Gates,
	}
	c.StartRate = cmp.Or(b.initialRate, min(defaultInitialRate, c.MaxRate))
	c.MinRate = cmp.Or(b.minRate, min(defaultMinRate, c.StartRate))
	switch {
	case len(s.Gates) == 0:
		return c, errors.New("find needs a gate to evaluate each stage; try --fail-if 'p99>200ms'")
	case s.IsSimulated() && s.Work == 0: // a target omitted by mistake must not pass a CI job
		return c, errors.New("find needs a target; try takt find localhost:8080, or --work 20ms --max-outstanding 6 for a simulated server")
	case s.Arrivals == rule.Poisson && c.MaxRate > kinds.MaxPoissonRate:
		return c, fmt.Errorf("--rate reaches %s, over the limit for Poisson arrivals, %s", format.Rate(c.MaxRate), format.Rate(kinds.MaxPoissonRate))
	}
	return c, nil
}
