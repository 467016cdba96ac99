package ui

import (
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
	"github.com/takt/takt/ui/tour"
)

// A frameLayout holds the areas of a frame. In a short terminal, the knobs are omitted first and then the footer.
type frameLayout struct {
	header, caption, body, outcome, knobs, footer chart.Canvas
}

// computeLayout divides c into areas, and returns them with the screen's view and the caption for trace t.
func (a *App) computeLayout(c chart.Canvas, t *trace.Trace) (screen.View, tour.Caption, frameLayout) {
	p := a.playback()
	state := a.tabState()
	v := screen.View{
		ViewState: state.ViewState, Screen: lookupScreen(a.activeTab), Trace: t, At: p.cursorTime(t), Settings: p.settings, Target: p.targetName(), Baseline: state.baseline,
		Capabilities: p.capabilities(), IsReplay: p.recordedTarget != "", IsPaused: p.isPaused, IsNonBlocking: p.snapshot == nil, IsLoadPaused: p.job != nil && t.Paused,
		Traits: lookupScreen(p.settings.Kind).Traits,
	}
	caption := tour.NewCaption(v, p.script)
	v.RequestedComponents = caption.VisibleComponents
	v.HighlightedComponents = caption.HighlightedComponents
	v.HasTitle = caption.Title != ""
	v.HasCaption = caption.Caption != "" || caption.HasOutcome
	if caption.View != state.requestedPage {
		state.requestedPage = caption.View
		state.Page = caption.View
		v.Page = caption.View
	}
	v.ZoomLevel += caption.ZoomLevel
	if a.progress.TitleFitsHeader(c.W) {
		caption.Title = ""
	}
	v.IsGuided = caption.HasOutcome

	var layout frameLayout
	height := c.H
	layout.header = c.CutTop(1)
	if height >= 3 {
		layout.footer = c.CutBottom(1).InsetMargins()
	}
	if height >= 6 && p.hasKnobs() {
		layout.knobs = c.CutBottom(1).InsetMargins()
	}
	layout.caption, layout.outcome = caption.AllocateAreas(&c, v)
	layout.body = c
	v.W, v.H = c.W, c.H
	v.Page = v.Screen.CurrentPage(v)
	return v, caption, layout
}

// buildScreenView returns the visible screen's current view.
func (a *App) buildScreenView() screen.View {
	v, _, _ := a.computeLayout(chart.New(a.Width, a.Height, a.Theme), a.playback().trace())
	return v
}

// drawFrame draws a complete frame for trace t, and records its mouse zones.
func (a *App) drawFrame(t *trace.Trace) chart.Canvas {
	c := chart.New(a.Width, a.Height, a.Theme)
	v, caption, layout := a.computeLayout(c, t)
	a.drawHeader(layout.header, v)
	if a.isHelpOpen {
		a.drawHelp(c.SubCanvas(0, 1, c.W, c.H), v)
		return c
	}
	caption.Draw(layout.caption)
	if caption.Text != "" {
		caption.DrawCodeListing(layout.body)
	} else {
		v.Draw(layout.body)
	}
	a.progress.DrawOutcome(layout.outcome, v, a.playback().script)
	a.drawNotice(layout.body, t)
	if layout.knobs.H > 0 {
		a.drawKnobs(layout.knobs, v)
	}
	a.mouseZones = c.Zones()
	if layout.footer.H > 0 && !a.isTourExport() {
		drawFooter(layout.footer, a.buildFooterHints(v))
	}
	return c
}

// drawNotice draws the notice or the run's error over the last rows of c, so that the layout does not change.
func (a *App) drawNotice(c chart.Canvas, t *trace.Trace) {
	notice, style := a.notice, theme.Waiting
	if notice == "" {
		notice, style = a.playback().formatError(t), theme.Wasted
	}
	if notice == "" {
		return
	}
	banner := c.CutBottom(len(chart.WrapText(notice, c.InsetMargins().W)))
	banner.Clear()
	banner.SetBackground(theme.Highlight)
	banner.InsetMargins().DrawParagraph(notice, style)
}

func (p *playback) formatError(t *trace.Trace) string {
	err := t.Err
	if err == nil && p.job != nil {
		err = p.job.Warning()
	}
	if err == nil {
		return ""
	}
	return format.Printable(err.Error())
}
