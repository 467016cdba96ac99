package screen

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/chart"
)

// A ViewState holds the user's display choices for one tab, and persists while the tab is hidden.
// Starting a new run on the tab resets the scroll offset and the item selection.
type ViewState struct {
	Page         string // the name of the current page
	ZoomLevel    int    // each increment halves the duration of a column
	ScrollOffset int    // offset from the default scroll position, in rows
	SelectedLane int    // an index into the trace's lanes
	SelectedItem int64  // an item number; valid only if [ViewState.HasSelection] is true
	HasSelection bool   // reset when the user resumes playback or jumps to the latest time
}

// A View is the complete input for drawing a screen: a run, a cursor, a size and the view state.
type View struct {
	ViewState
	Screen   *Screen
	Traits   RunTraits // the traits of the run's kind, which may differ from Screen.Kind
	W, H     int       // the canvas size, in cells
	Trace    *trace.Trace
	At       time.Duration       // the cursor time; only earlier events are drawn
	Settings *scenarios.Settings // the initial settings; later knob changes are in Trace
	Target   string              // the target of a real or recorded run; "" for a simulation
	Baseline *View               // the run pinned for comparison, with its own cursor; nil if there is none

	Capabilities job.Capabilities // the operations that the source of Trace supports

	IsReplay      bool // the run is a recording
	IsPaused      bool // playback is paused
	IsNonBlocking bool // drawing must not wait for slow computations; false for snapshots
	IsLoadPaused  bool // a real run's load is paused

	RequestedComponents   []string // the components that the scenario requests; see [View.IsVisible]
	HighlightedComponents []string // the components to highlight by dimming all others
	HasTitle              bool     // the scenario's title replaces the screen's title
	HasCaption            bool     // the scenario's caption replaces the screen's caption
	IsGuided              bool     // the screen is part of a guided scenario, and omits secondary detail
}

// IsExternalSource reports whether the trace comes from an external source that takt observes but cannot control.
func (v View) IsExternalSource() bool {
	return v.Capabilities.CanChangeMeasurement && !v.Capabilities.CanChangeLoad
}

// IsVisible reports whether to draw component. Within each category (panels, lanes, columns), all components are
// visible unless [View.RequestedComponents] lists some of them.
func (v View) IsVisible(component string) bool {
	if len(v.RequestedComponents) == 0 || slices.Contains(v.RequestedComponents, component) {
		return true
	}
	components := v.Screen.Components
	for _, category := range [][]string{components.Panels, components.Lanes, components.Columns} {
		if slices.Contains(category, component) {
			return len(v.FilterRequestedComponents(category)) == 0
		}
	}
	return true
}

// FilterRequestedComponents returns the elements of components that are listed in [View.RequestedComponents].
func (v View) FilterRequestedComponents(components []string) []string {
	return slices.DeleteFunc(slices.Clone(components), func(component string) bool { return !slices.Contains(v.RequestedComponents, component) })
}

const componentZonePrefix = "part:"

// MarkComponent records that all of c belongs to component. A component may have several areas.
func MarkComponent(c chart.Canvas, component string) {
	c.MarkZone(chart.Zone{Name: componentZonePrefix + component})
}

// ComponentOf returns the name of the component that z belongs to, or false if [MarkComponent] did not create z.
func ComponentOf(z chart.Zone) (string, bool) { return strings.CutPrefix(z.Name, componentZonePrefix) }

// Draw draws the screen on c. If any drawn component is listed in [View.HighlightedComponents], it dims all the others.
func (v View) Draw(c chart.Canvas) {
	v.Screen.Draw(c, v)
	var highlighted []chart.Canvas
	for _, z := range c.Zones() {
		if component, ok := ComponentOf(z); ok && slices.Contains(v.HighlightedComponents, component) {
			highlighted = append(highlighted, c.ZoneArea(z))
		}
	}
	if len(highlighted) > 0 {
		c.DimExcept(highlighted...)
	}
}

// AcceptsChange reports whether the run currently accepts a change of the scenario key to value.
func (v View) AcceptsChange(key, value string) bool {
	if !v.Capabilities.CanChangeLoad || v.IsFinished() {
		return false
	}
	_, err := v.Settings.ParseStep(schema.Values{{Key: key, Text: value}})
	return err == nil
}

// IsFinished reports whether the run has ended and accepts no more changes. See [RunTraits.IsResumable] for the exception.
func (v View) IsFinished() bool {
	resumable := v.Traits.IsResumable && v.Settings.Duration == 0
	return (v.Trace.Done || v.Trace.Draining) && !v.IsExternalSource() && !resumable
}

// IsLargeCanvas reports whether the canvas is at least 110x30 cells, which is enough to show several pages at once.
func (v View) IsLargeCanvas() bool { return v.W >= 110 && v.H >= 30 }

// Knobs returns the knob values in effect at the cursor.
func (v View) Knobs() rule.Knobs { return v.Trace.KnobsAt(v.At) }

// VisibleLanes returns the indices of the trace lanes listed in [View.RequestedComponents], or of all lanes if none is listed.
func (v View) VisibleLanes() []int {
	var all, requested []int
	for i, lane := range v.Trace.Lanes {
		all = append(all, i)
		if slices.Contains(v.RequestedComponents, lane.Name) {
			requested = append(requested, i)
		}
	}
	if len(requested) == 0 {
		return all
	}
	return requested
}
