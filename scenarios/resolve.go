package scenarios

import (
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/feed"
	"github.com/takt/takt/scenarios/schema"
)

// Resolve applies the defaults, validates every value, and returns the settings. Its error is one line.
func (sc Scenario) Resolve() (*Settings, error) {
	if sc.files == nil {
		sc.files, sc.feeds = new(input.Files), new(feed.Cache)
	}
	draft, err := sc.parseTopLevel()
	if err != nil {
		return nil, err
	}
	s := &Settings{Config: draft.Config, Kind: sc.Kind, Source: sc}
	if err := s.resolveSteps(); err != nil {
		return nil, err
	}
	if finalRate := draft.RampEndRate; finalRate != nil {
		s.Changes = slices.Insert(s.Changes, 0, rule.Change{Turn: func(k *rule.Knobs) { k.Rate = *finalRate }, Over: s.Duration})
	}
	return s, nil
}

// computeDefaults returns the defaults of sc.Kind, adjusted for the values of sc.
func (sc Scenario) computeDefaults() schema.Values {
	definition := sc.Kind.Definition()
	defaults := Defaults(sc.Kind)
	if sc.Values.Has(definition.GroupedDefaultKeys...) {
		defaults = defaults.Without(definition.GroupedDefaultKeys...)
	}
	if definition.AdjustDefaults != nil {
		defaults = definition.AdjustDefaults(defaults, sc.Values)
	}
	return defaults
}

// parseTopLevel parses and validates everything in sc except its steps.
func (sc Scenario) parseTopLevel() (*schema.Draft, error) {
	keys := sc.Kind.Definition().Keys
	draft := schema.NewDraft(sc.Kind.Definition(), sc.Values)
	draft.Values, draft.RequestValues = keys.Override(sc.computeDefaults(), sc.Values), sc.Requests
	draft.Files, draft.Feeds = sc.files, sc.feeds

	// A key that expands variables is parsed last, when they have been loaded.
	expandingKeys := keys.Filter(func(k *schema.Key) bool { return k.ExpandEnv != nil })
	if err := keys.Parse(draft, draft.Values.Without(expandingKeys.Names()...)); err != nil {
		return nil, err
	}
	for _, values := range sc.Requests {
		request := schema.NewDraft(draft.Definition, values)
		if err := keys.Parse(request, values); err != nil {
			return nil, err
		}
		draft.Requests = append(draft.Requests, request)
	}
	if err := loadVariables(draft); err != nil {
		return nil, err
	}
	for _, key := range expandingKeys {
		if v := draft.Values.Get(key.Name); draft.Values.Has(key.Name) {
			v.Text = key.ExpandEnv(v.Text, draft.Env)
			if err := keys.Parse(draft, schema.Values{v}); err != nil {
				return nil, err
			}
		}
	}

	draft.Title = format.Printable(draft.Title)
	if options := draft.Options(); options != nil {
		if err := options.Finalize(draft); err != nil {
			return nil, draft.AddErrorLocation(err)
		}
	}
	return draft, keys.Validate(draft)
}
