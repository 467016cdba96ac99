package overload

import (
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

const (
	minSystemWidth, minSystemHeight = 72, 8

	// The model's network takes no time, so these durations affect only the drawing.
	requestTravelTime  = 350 * time.Millisecond
	dispatchTravelTime = 150 * time.Millisecond
	responseTravelTime = 900 * time.Millisecond

	// maxAnimatedRate is the highest rate per second at which a link draws each event.
	maxAnimatedRate = 60
)

// drawSystem draws the clients, the queue and the workers from left to right, with the links between them.
func (m *viewModel) drawSystem(c chart.Canvas) {
	if c.W < minSystemWidth || c.H < minSystemHeight {
		m.drawCompactSystem(c)
		return
	}
	extraWidth := max(c.W-80, 0)
	clients := c.CutLeft(20 + extraWidth/5)
	responses := c.CutBottom(1)
	requests := c.CutLeft(7 + extraWidth/10)
	workers := c.CutRight(19 + extraWidth/5)
	dispatch := c.CutRight(3 + extraWidth/20)

	rows := layOutClientRows(clients.H - 2)
	if m.IsVisible(clientsComponent) {
		screen.MarkComponent(clients, clientsComponent)
		screen.MarkComponent(requests, clientsComponent)
		m.drawClients(clients, rows)
		m.drawRequestLinks(requests, rows)
	}
	if m.IsVisible(queueComponent) {
		screen.MarkComponent(c, queueComponent)
		m.drawQueue(c)
	}
	if m.IsVisible(workersComponent) {
		for _, area := range []chart.Canvas{dispatch, workers, responses} {
			screen.MarkComponent(area, workersComponent)
		}
		m.drawWorkers(workers, dispatch)
		m.drawResponseLink(responses.SubCanvas(0, 0, responses.W-workers.W/2, 1))
		workers.SetGlyph(workers.W-workers.W/2-1, workers.H-1, '┬', theme.Border)
	}
}

// drawCompactSystem draws the queue alone, for a canvas that is too small for three panels.
func (m *viewModel) drawCompactSystem(c chart.Canvas) {
	screen.MarkComponent(c, queueComponent)
	m.drawQueue(c)
}

// A link is a one-row path along which the events of one kind travel.
type link struct {
	isLeftward bool
	travelTime time.Duration
	delay      time.Duration // from an event until it enters the link
}

// drawTrack draws the empty link in c, and returns the cells that precede its arrowhead.
func (l link) drawTrack(c chart.Canvas) chart.Canvas {
	c.FillRow(0, c.W, 0, '─', theme.Border)
	if l.isLeftward {
		c.CutLeft(1).SetGlyph(0, 0, '◀', theme.Label)
	} else {
		c.CutRight(1).SetGlyph(0, 0, '▶', theme.Label)
	}
	return c
}

// drawSymbol draws s at distance cells from the start of track.
func (l link) drawSymbol(track chart.Canvas, distance int, s symbol) {
	if l.isLeftward {
		distance = track.W - 1 - distance
	}
	s.draw(track, distance, 0)
}

// isTrafficSampled reports whether there are too many attempts for the links to draw each one.
func (m *viewModel) isTrafficSampled() bool {
	return m.rates[attemptCounter] > maxAnimatedRate && m.config.Rate.PerSecond() > maxAnimatedRate/4 ||
		max(m.At-responseTravelTime, 0) < m.Trace.Lanes[0].RetainedFrom
}

// drawTraffic draws s on track for each recent event that matches. Simultaneous events follow one another. If the
// traffic is sampled, it draws a stream whose density is the counter's fraction of all attempts.
func (m *viewModel) drawTraffic(track chart.Canvas, l link, s symbol, k counter, matches func(overload.Event) bool) {
	computeDistance := func(age time.Duration) int { return int(age.Seconds() / l.travelTime.Seconds() * float64(track.W)) }
	if m.isTrafficSampled() {
		if m.rates[k] < minVisibleRate {
			return
		}
		spacing := int(min(max(2*m.rates[attemptCounter]/m.rates[k], 2), 12))
		for distance := (computeDistance(m.At)/2 + int(k)) % spacing; distance < track.W; distance += spacing {
			l.drawSymbol(track, distance, s)
		}
		return
	}
	events := m.history.EventsIn(m.At-l.delay-l.travelTime, m.At-l.delay)
	distance := -1
	for i := len(events) - 1; i >= 0 && distance < track.W; i-- {
		if matches(events[i]) {
			distance = max(distance+1, computeDistance(m.At-l.delay-events[i].At))
			l.drawSymbol(track, distance, s)
		}
	}
}

// drawRequestLinks draws first attempts and retries on their way to the queue, and rejections on their way back.
func (m *viewModel) drawRequestLinks(c chart.Canvas, rows clientRows) {
	outbound := link{travelTime: requestTravelTime}
	drawAttempts := func(row int, kind overload.AttemptKind, k counter) {
		m.drawTraffic(outbound.drawTrack(c.RowAt(row+1)), outbound, attemptSymbols[kind], k, func(e overload.Event) bool {
			return e.Kind == overload.Sent && e.Attempt == kind
		})
	}
	drawAttempts(rows.first, overload.FirstAttempt, requestCounter)
	drawAttempts(rows.retry, overload.RetryAttempt, retryCounter)
	if m.canReject() {
		inbound := link{isLeftward: true, travelTime: requestTravelTime}
		m.drawTraffic(inbound.drawTrack(c.RowAt(rows.rejected+1)), inbound, rejectionSymbol, rejectedCounter, func(e overload.Event) bool {
			return e.Kind == overload.Rejected
		})
	}
	if m.isTrafficSampled() {
		c.DrawCentredSpans(0, chart.Span{Text: "sampled", Style: theme.Label})
	}
}

func (m *viewModel) canReject() bool {
	return m.config.Queue.IsBounded || m.config.Queue.Timeout > 0 || m.rates[rejectedCounter] >= minVisibleRate
}

// drawResponseLink draws the responses on their way from the workers to the clients.
func (m *viewModel) drawResponseLink(c chart.Canvas) {
	c.CutRight(1).SetGlyph(0, 0, '╯', theme.Border)
	l := link{isLeftward: true, travelTime: responseTravelTime}
	track := l.drawTrack(c)
	m.drawTraffic(track, l, successSymbol, successCounter, func(e overload.Event) bool { return e.Kind == overload.Succeeded })
	m.drawTraffic(track, l, attemptSymbols[overload.AbandonedAttempt], wastedCounter, func(e overload.Event) bool { return e.Kind == overload.Wasted })

	label := chart.Span{Text: " responses ", Style: theme.Label}
	switch wasted := m.rates[wastedCounter]; {
	case wasted >= minVisibleRate && m.rates[successCounter] < minVisibleRate:
		label = chart.Span{Text: " last response " + format.RoundedDuration(m.state.Lateness) + " too late ", Style: theme.Text}
	case m.isStalled() && m.state.BusyCount == 0:
		label.Text = " no responses "
	}
	track.DrawCentredSpans(0, label)
}
