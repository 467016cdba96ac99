package ui

import (
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/tour"
)

// Render renders the dashboard for the scene at sceneIndex, at the end of trace t, without starting a run.
func (c Config) Render(sceneIndex int, t *trace.Trace) chart.Canvas {
	return c.newSnapshotApp(sceneIndex, t).drawFrame(t)
}

// RenderText returns [Config.Render] as text.
func (c Config) RenderText(sceneIndex int, t *trace.Trace) string {
	return c.Render(sceneIndex, t).String()
}

// BuildScreenView returns the view that the screen of the scene at sceneIndex draws at the end of t.
func (c Config) BuildScreenView(sceneIndex int, t *trace.Trace) screen.View {
	return c.newSnapshotApp(sceneIndex, t).buildScreenView()
}

// ListPageNames returns the names of the pages of the scene at sceneIndex that are available at the end of t, or of all its pages if
// t is nil.
func (c Config) ListPageNames(sceneIndex int, t *trace.Trace) (names []string) {
	s := lookupScreen(c.Scenes[sceneIndex].Kind)
	pages := s.Pages
	if t != nil {
		pages = s.AvailablePages(c.BuildScreenView(sceneIndex, t))
	}
	for _, page := range pages {
		names = append(names, page.Name)
	}
	return names
}

// newSnapshotApp returns a dashboard fixed at the end of t. It can be drawn, but must not receive messages.
func (c Config) newSnapshotApp(sceneIndex int, t *trace.Trace) *App {
	p := newPlayback(c.Scenes[sceneIndex])
	p.snapshot = t
	p.job = c.Stream
	if c.Recording != nil {
		p.recordedTarget = c.Recording.TargetName
	}
	p.script = tour.NewScriptAt(p.settings, t.Now)
	a := newApp(c, sceneIndex)
	a.playbacks[a.activeTab] = p
	return a
}
