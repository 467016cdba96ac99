// Package screen defines the contract between the dashboard and its screens, and the widgets that screens share.
// Each subpackage draws one screen as a pure function of its input. A dashboard tab exports a [Screen].
package screen

import (
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
)

// A Screen describes one tab of the dashboard: how to draw it, and which input it handles.
type Screen struct {
	// Kind is the kind of scenario that the screen draws.
	Kind kinds.Kind
	// Name is the label of the tab.
	Name string
	// Description is the first paragraph of the help.
	Description string
	// Glossary lists the terms that the help defines.
	Glossary []GlossaryEntry

	// Draw draws the area between the header and the knobs, and must accept any canvas size.
	Draw func(chart.Canvas, View)
	// Pages lists at least one page. The first available page is the default.
	Pages []Page
	// VisiblePages, if not nil, returns the names of the pages that are drawn at the same time, which the v key skips.
	VisiblePages func(View) []string
	// InitialState is the view state of a newly opened tab.
	InitialState ViewState
	// Components lists the components that a scenario can show or highlight.
	Components ComponentNames

	// KnobKeys, if not nil, returns the keys of the applicable knobs and view options, in display order.
	// The dashboard omits any that the run does not support.
	KnobKeys func(View) []string
	// ViewOptions lists the options that are displayed with the knobs but change only the view state.
	ViewOptions []ViewOption
	// Bindings lists the screen's key bindings. An available binding overrides the dashboard's binding for its keys.
	Bindings []KeyBinding
	// MouseHandlers lists the screen's mouse handlers.
	MouseHandlers []MouseHandler
	// FooterKeys identifies, by one key each, the bindings that have priority in the footer. Other bindings follow if they
	// fit.
	FooterKeys []string

	// SupportsBaseline reports whether the screen draws [View.Baseline]. Nil means never.
	SupportsBaseline func(View) bool
	// SupportsZoom reports whether the screen applies [ViewState.ZoomLevel]. Nil means always.
	SupportsZoom func(View) bool

	// RealRunKnobKeys, if not nil, lists the keys of the only knobs that this tab offers during a real run.
	RealRunKnobKeys []string
	// StallDuration, if not nil, returns the duration of a stall injected from this tab at the given rate.
	StallDuration func(rule.Rate) time.Duration
	// RevisionCounter, if not nil, returns a counter that changes when a background computation requires a redraw.
	RevisionCounter func() int64
	// Traits describes runs of this screen's Kind.
	Traits RunTraits
}

// RunTraits are the properties of a kind of run that apply on every tab that shows the run.
type RunTraits struct {
	// AdditionalTabKinds lists the other tabs that also show a real or recorded run.
	AdditionalTabKinds []kinds.Kind
	// IsResumable is true if a finished run with no configured duration resumes when more items are submitted.
	IsResumable bool
	// StallName and StallHelp, if not empty, replace the default label and help text of an injected stall.
	StallName, StallHelp string
}

// A Page is one of the alternative layouts of a screen, which the v key cycles through.
type Page struct {
	Name        string
	FooterHint  string          // the footer's text for the v key when this page is next; defaults to Name
	IsAvailable func(View) bool // whether the page is available; nil means always
}

// A GlossaryEntry is a term and its definition, shown in a screen's help.
type GlossaryEntry struct{ Term, Definition string }

// ComponentNames lists the names of a screen's components, by category.
type ComponentNames struct{ Panels, Lanes, Columns []string }

// AvailablePages returns the pages that are available in v.
func (s *Screen) AvailablePages(v View) []Page {
	return slices.DeleteFunc(slices.Clone(s.Pages), func(p Page) bool { return p.IsAvailable != nil && !p.IsAvailable(v) })
}

// CurrentPage returns the name of the page to draw: v.Page if it is available, and otherwise the first available page.
func (s *Screen) CurrentPage(v View) string {
	pages := s.AvailablePages(v)
	if len(pages) == 0 {
		return s.Pages[0].Name
	}
	return pages[max(indexOfPage(pages, v.Page), 0)].Name
}

// NextPage returns the next available page that is not already visible, or false if there is none.
func (s *Screen) NextPage(v View) (Page, bool) {
	var visible []string
	if s.VisiblePages != nil {
		visible = s.VisiblePages(v)
	}
	pages := s.AvailablePages(v)
	current := indexOfPage(pages, v.Page)
	for i := 1; i < len(pages); i++ {
		if page := pages[(current+i)%len(pages)]; !slices.Contains(visible, page.Name) {
			return page, true
		}
	}
	return Page{}, false
}

func indexOfPage(pages []Page, name string) int {
	return slices.IndexFunc(pages, func(p Page) bool { return p.Name == name })
}
