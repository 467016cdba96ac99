package screen

import (
	"time"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/ui/chart"
)

// A KeyBinding associates keys with an action.
type KeyBinding struct {
	// Keys holds the key names, their label, and their description in the help.
	Keys key.Binding
	// FooterHint is a short description for the footer. An empty Hint omits the binding from the footer.
	FooterHint string
	// IsAvailable reports whether the binding is available. Nil means always.
	IsAvailable func(View) bool
	// RequiredZone, if not empty, is the name of a zone that must be visible. The action receives that zone in [ActionContext.Zone].
	RequiredZone string
	// Action is called when one of the keys is pressed.
	Action func(*ActionContext)
}

// A MouseHandler handles mouse events in the zones that have the name Zone. Either callback may be nil.
type MouseHandler struct {
	ZoneName    string
	OnClick     func(*ActionContext)
	IsDraggable bool // whether dragging with the button down repeats the click
	OnWheel     func(c *ActionContext, up bool)
}

// A ViewOption is a setting that is displayed with the knobs, but changes the view state instead of the run. An option
// has no text input: Enter has the same effect as the down arrow.
type ViewOption struct {
	Key, Label  string
	FormatValue func(View) string
	Adjust      func(c *ActionContext, up bool)
}

// An ActionContext is the argument of a key or mouse action: the triggering event, and the state that the action may
// change.
type ActionContext struct {
	Dashboard
	View  View       // the view before the action
	State *ViewState // the tab's view state, which the action may modify
	Key   string     // the name of the key pressed
	Zone  chart.Zone // the zone that received the event
	X, Y  int        // the pointer position, relative to Zone
}

// A Dashboard provides the operations that an action can perform on the run and its playback.
type Dashboard interface {
	// ApplyChange sets key to value in the running scenario, or displays an error if the change is rejected.
	ApplyChange(key, value string)
	// SelectKnob selects the knob or view option that has the given key.
	SelectKnob(key string)
	// AdjustKnob selects the knob that has the given key, and moves it up or down by one preset.
	AdjustKnob(key string, up bool)
	// Presets returns the preset values of the knob that has the given key, or nil if that knob is not displayed.
	Presets(key string) []string
	// Pause stops the cursor. A real run continues in the background.
	Pause()
	// Seek pauses playback at the given time. A simulation runs forward to reach a future time.
	Seek(at time.Duration)
}

// NewScrollBinding returns a binding of j and k that changes [ViewState.ScrollOffset] between the Low and High bounds of the
// named zone. help is the binding's line in the help.
func NewScrollBinding(zone, help string) KeyBinding {
	return KeyBinding{
		Keys:         key.NewBinding(key.WithKeys("j", "k"), key.WithHelp("j k", help)),
		FooterHint:   "scroll",
		RequiredZone: zone,
		Action:       func(c *ActionContext) { c.scrollOneRow(c.Key == "k") },
	}
}

// NewScrollHandler returns the mouse-wheel equivalent of [NewScrollBinding].
func NewScrollHandler(zone string) MouseHandler {
	return MouseHandler{ZoneName: zone, OnWheel: (*ActionContext).scrollOneRow}
}

func (c *ActionContext) scrollOneRow(up bool) {
	clamp := func(row int) int { return min(max(row, c.Zone.MinValue), c.Zone.MaxValue) }
	delta := 1
	if up {
		delta = -1
	}
	c.State.ScrollOffset = clamp(clamp(c.State.ScrollOffset) + delta)
}
