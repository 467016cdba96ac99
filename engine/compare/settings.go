package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/record"
)

// A SettingDiff is a setting whose value differs between two runs. The value is "" in a run that lacks the setting.
type SettingDiff struct{ Key, Before, After string }

func diffSettings(before, after *Run) (differing []SettingDiff) {
	getSettings := func(r *Run) map[string]string {
		header := r.Header
		if min(before.Header.Version, after.Header.Version) == 1 {
			header.Settings = nil // a version 1 recording has no Settings
		}
		settings := header.AllSettings()
		settings["steps"] = cmp.Or(settings["steps"], describeLoadChanges(r))
		settings["requests"] = joinRequestNames(r)
		return settings
	}
	beforeSettings, afterSettings := getSettings(before), getSettings(after)
	for _, key := range record.FindDifferingKeys(beforeSettings, afterSettings) {
		differing = append(differing, SettingDiff{key, beforeSettings[key], afterSettings[key]})
	}
	return differing
}

// describeLoadChanges returns the changes of load during r as text, or "" if there were none.
func describeLoadChanges(r *Run) string {
	var descriptions []string
	marks := r.Trace.Marks
	for i, mark := range marks[1:] {
		step := mark.Label
		if mark.Knobs.Rate != marks[i].Knobs.Rate {
			step = "to " + mark.Knobs.Rate.String()
		}
		descriptions = append(descriptions, strings.TrimSpace(fmt.Sprintf("%s at %s", step, format.ExactDuration(mark.At))))
	}
	return strings.Join(descriptions, ", ")
}

func joinRequestNames(r *Run) string {
	var names []string
	for i := range r.Groups {
		names = append(names, r.Groups[i].Name)
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
