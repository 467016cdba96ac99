package record

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Source is a named recording to merge. Its Reader must not have read past the header.
type Source struct {
	Name   string
	Reader *Reader
}

// A Merger merges the shards of one run, or unsharded runs with the same settings, into one recording.
type Merger struct {
	Header        Header       // the header of the merged recording
	MissingShards []rule.Shard // the shards that no source contains
	// IncompleteSourceNames names the sources that were interrupted or truncated before another source ended. Write sets it.
	IncompleteSourceNames []string
	// StartTimeSpread is the time between the earliest and the latest start of the sources. Merging ignores this offset.
	StartTimeSpread time.Duration

	sources []Source
	gates   []trace.Gate
}

// NewMerger returns a Merger for sources, which must not be empty. Its error names the first source that is incompatible
// with an earlier one.
func NewMerger(sources []Source) (*Merger, error) {
	m := &Merger{Header: sources[0].Reader.Header, sources: sources}
	latestStartTime := m.Header.StartTime
	for i, source := range sources {
		if err := source.checkCompatible(sources[:i]); err != nil {
			return nil, fmt.Errorf("%s %w", source.Name, err)
		}
		startTime := source.Reader.Header.StartTime
		m.Header.StartTime = slices.MinFunc([]time.Time{m.Header.StartTime, startTime}, time.Time.Compare)
		latestStartTime = slices.MaxFunc([]time.Time{latestStartTime, startTime}, time.Time.Compare)
	}
	m.StartTimeSpread = latestStartTime.Sub(m.Header.StartTime)
	for index := range m.Header.Shard.Count {
		shard := rule.Shard{Index: index, Count: m.Header.Shard.Count}
		if !slices.ContainsFunc(sources, func(s Source) bool { return s.Reader.Header.Shard == shard }) {
			m.MissingShards = append(m.MissingShards, shard)
		}
	}
	if m.Header.Shard.Count == 0 && len(sources) > 1 {
		m.Header.Settings = maps.Collect(maps.All(m.Header.Settings))
		copiesPerSource, _ := strconv.Atoi(m.Header.Settings["copies"]) // only a merged recording has this setting
		m.Header.Settings["copies"] = strconv.Itoa(max(copiesPerSource, 1) * len(sources))
	}
	m.Header.Shard = rule.Shard{}
	for _, text := range m.Header.Gates {
		gate, err := trace.ParseGate(text)
		if err != nil {
			return nil, fmt.Errorf("%s has an invalid gate: %q %w", sources[0].Name, text, err)
		}
		m.gates = append(m.gates, gate)
	}
	return m, nil
}

// checkCompatible returns an error if s cannot be merged with the earlier sources.
func (s Source) checkCompatible(earlier []Source) error {
	h := s.Reader.Header
	if h.Version == 1 {
		return fmt.Errorf("is a version %d recording, which has no histograms to merge", h.Version)
	}
	if len(earlier) == 0 {
		return nil
	}
	first := earlier[0]
	settings, firstSettings := h.collectSharedSettings(), first.Reader.Header.collectSharedSettings()
	if differing := FindDifferingKeys(settings, firstSettings); len(differing) > 0 {
		key := differing[0]
		return fmt.Errorf("is from another run: its %s is %q, but %s has %q", key, settings[key], first.Name, firstSettings[key])
	}
	for _, other := range earlier {
		switch o := other.Reader.Header; {
		case h.Shard.Count > 0 && h.Shard == o.Shard:
			return fmt.Errorf("duplicates shard %s, which is already in %s", h.Shard, other.Name)
		case h.Shard.Count == 0 && h.StartTime.Equal(o.StartTime):
			return fmt.Errorf("duplicates %s: both have the same start time", other.Name)
		}
	}
	return nil
}

// collectSharedSettings returns the settings that must be equal in all the recordings of a merge.
func (h Header) collectSharedSettings() map[string]string {
	settings := h.AllSettings()
	delete(settings, "shard")
	settings["number of shards"] = fmt.Sprint(h.Shard.Count)
	if !h.ScheduledStartTime.IsZero() {
		settings["start-at"] = h.ScheduledStartTime.UTC().Format(time.RFC3339Nano)
	}
	return settings
}
