package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/tour"
)

// The names of the mouse zones that the root model marks.
const (
	tabZone  = "tab"
	knobZone = "knob"
)

// buildMouseHandlers returns the mouse handlers for v. The wheel adjusts only the knob under the pointer, so that accidental
// scrolling cannot change a real load.
func (a *App) buildMouseHandlers(v screen.View) []screen.MouseHandler {
	visibleKnobs := a.listVisibleKnobs(v)
	getKnobKey := func(c *screen.ActionContext) string {
		if c.Zone.Index < len(visibleKnobs) {
			return visibleKnobs[c.Zone.Index].key
		}
		return ""
	}
	rootHandlers := []screen.MouseHandler{
		{ZoneName: tour.ChoiceZone, OnClick: func(c *screen.ActionContext) { a.submitAnswer(c.Zone.Index) }},
		{ZoneName: tabZone, OnClick: func(c *screen.ActionContext) { a.showTab(kinds.All[c.Zone.Index]) }},
		{ZoneName: tour.SceneZone, OnClick: func(c *screen.ActionContext) { a.openScene(c.Zone.Index) }},
		{
			ZoneName: knobZone,
			OnClick:  func(c *screen.ActionContext) { c.SelectKnob(getKnobKey(c)) },
			OnWheel:  func(c *screen.ActionContext, up bool) { c.AdjustKnob(getKnobKey(c), up) },
		},
	}
	if a.isLockedByScript() {
		return rootHandlers
	}
	return append(rootHandlers, v.Screen.MouseHandlers...)
}

func (a *App) handleMouse(msg tea.MouseMsg) {
	button := msg.Mouse().Button
	_, isRelease := msg.(tea.MouseReleaseMsg)
	up := button == tea.MouseWheelUp
	isWheel := up || button == tea.MouseWheelDown
	isClick := button == tea.MouseLeft && !isRelease
	switch {
	case a.knobInputText != nil || !isWheel && !isClick:
	case a.isHelpOpen && isWheel:
		a.helpScrollOffset += ifElse(up, -1, 1)
	case a.isHelpOpen:
		a.isHelpOpen = false
	default:
		a.dispatchMouseEvent(msg, isWheel, up)
	}
}

// dispatchMouseEvent passes a click or wheel event to the topmost zone under the pointer that handles the event.
func (a *App) dispatchMouseEvent(msg tea.MouseMsg, isWheel, up bool) {
	v := a.buildScreenView()
	handlers := a.buildMouseHandlers(v)
	pointer := msg.Mouse()
	_, isPress := msg.(tea.MouseClickMsg)
	for _, z := range slices.Backward(a.mouseZones) {
		i := slices.IndexFunc(handlers, func(t screen.MouseHandler) bool { return t.ZoneName == z.Name })
		if i < 0 || !z.Contains(pointer.X, pointer.Y) {
			continue
		}
		c := a.newActionContext(v)
		c.Zone = z
		c.X, c.Y = pointer.X-z.X, pointer.Y-z.Y
		switch handler := handlers[i]; {
		case isWheel && handler.OnWheel != nil:
			handler.OnWheel(c, up)
			return
		case !isWheel && handler.OnClick != nil && (handler.IsDraggable || isPress):
			handler.OnClick(c)
			return
		}
	}
}

// Zones returns the mouse zones of the last frame drawn.
func (a *App) Zones() []chart.Zone { return a.mouseZones }
