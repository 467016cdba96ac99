package overload

import (
	"math"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// A viewModel holds the state at the cursor, which the panels and the caption of one frame share.
type viewModel struct {
	screen.View
	config   overload.Config
	state    overload.Snapshot
	history  overload.History
	rates    counterSet
	capacity float64 // attempts per second; +Inf if work takes no time
}

func newViewModel(v screen.View) *viewModel {
	lane := &v.Trace.Lanes[0]
	m := &viewModel{
		View: v, config: overload.ConfigOf(v.Knobs()), state: overload.SnapshotAt(lane, v.At), history: overload.HistoryOf(lane),
		rates: computeCurrentRates(v),
	}
	if m.config.Workers > 0 {
		m.capacity = m.config.Capacity()
	}
	return m
}

func (m *viewModel) isStalled() bool { return m.At < m.state.Stall.End }

func (m *viewModel) isLIFO() bool { return m.config.Queue.Order == rule.LIFO }

// estimateQueueWait returns the time that the workers need to serve the queue, which a new attempt waits under FIFO.
func (m *viewModel) estimateQueueWait() time.Duration {
	wait := estimateDrainTime(float64(m.state.QueueLength), m.capacity)
	if m.config.Queue.Timeout > 0 {
		wait = min(wait, m.config.Queue.Timeout)
	}
	return wait
}

// estimateDrainTime returns count ÷ rate, at most 1,000 hours.
func estimateDrainTime(count, rate float64) time.Duration {
	const maxSeconds = 1000 * 3600
	if count <= 0 {
		return 0
	}
	return time.Duration(min(count/max(rate, 0), maxSeconds) * float64(time.Second))
}

// isQueueTooLong reports whether an attempt that joins the queue now is expected to time out because of its wait.
func (m *viewModel) isQueueTooLong() bool {
	return m.config.Timeout > 0 && !m.isLIFO() && m.state.QueueLength > 0 && m.estimateQueueWait()+m.config.Work > m.config.Timeout
}

// computeCriticalLength returns the length of a FIFO queue above which attempts time out, or 0 if there is none.
func (m *viewModel) computeCriticalLength() float64 {
	if m.config.Timeout <= m.config.Work || m.isLIFO() || math.IsInf(m.capacity, 1) {
		return 0
	}
	return (m.config.Timeout - m.config.Work).Seconds() * m.capacity
}

// computeSustainedLoad returns the attempts per second that the clients send in the long run if every attempt fails.
func computeSustainedLoad(config *overload.Config) float64 {
	retries := float64(config.Retries)
	if config.RetryBudget > 0 {
		retries = min(retries, config.RetryBudget)
	}
	return config.Rate.PerSecond() * (1 + retries)
}

// minVisibleRate is the lowest rate per second that does not round to 0 in [formatRateValue].
const minVisibleRate = 0.05

// formatRateValue formats a measured rate with few enough digits that it is steady on screen.
func formatRateValue(perSecond float64) string {
	if perSecond < 3 {
		return format.Number(math.Round(max(perSecond, 0)*10) / 10)
	}
	resolution := 1.0
	if perSecond >= 1000 { // two significant digits
		resolution = math.Pow10(int(math.Log10(perSecond)) - 1)
	}
	return format.Number(math.Round(perSecond/resolution) * resolution)
}

func formatMeasuredRate(perSecond float64) string { return formatRateValue(perSecond) + "/s" }

func (m *viewModel) formatCapacity() string {
	switch {
	case math.IsInf(m.capacity, 1):
		return "unlimited"
	case m.capacity == 0:
		return "0/s"
	}
	return format.Rate(m.capacity)
}

// selectFittingText returns the first of candidates that is at most width columns wide, or "".
func selectFittingText(width int, candidates ...string) string {
	for _, text := range candidates {
		if chart.TextWidth(text) <= width {
			return text
		}
	}
	return ""
}

// A symbol is the shape and the colour of one kind of attempt or response.
type symbol struct {
	glyph, asciiGlyph rune
	style             theme.Style
}

var (
	attemptSymbols = [...]symbol{
		overload.FirstAttempt:     {'●', '*', theme.Sleeping},
		overload.RetryAttempt:     {'◆', 'r', theme.Waiting},
		overload.AbandonedAttempt: {'○', 'o', theme.Wasted},
	}
	successSymbol   = symbol{'✓', '+', theme.Work | theme.Bold}
	rejectionSymbol = symbol{'×', 'x', theme.Wasted | theme.Bold}
)

func (s symbol) draw(c chart.Canvas, x, y int) {
	glyph := s.glyph
	if c.Theme().ASCII {
		glyph = s.asciiGlyph
	}
	c.SetGlyph(x, y, glyph, s.style)
}
