package overload

import (
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// The dimensions of the comparison, in cells.
const (
	policyNameWidth     = 18
	policyOutcomeWidth  = 13
	minSideReasonWidth  = 28 // of a reason beside its chart
	maxReasonWidth      = 44 // on one line
	minPolicyChartWidth = 37 // of a chart with a reason beside it
	loadGaugeWidth      = 19
	minPolicyLaneHeight = 3 // for a row between the charts
	minAttemptsHeight   = 4 // of a lane that also shows attempts
)

// drawComparison draws the same arrivals under each policy, on one time axis.
func drawComparison(c chart.Canvas, v screen.View) {
	screen.MarkComponent(c, "policies")
	m := newComparison(v)
	if len(m.lanes) == 0 {
		c = c.DrawPanel(chart.Panel{Title: "Which fix brings goodput back?"})
		c.DrawCentredSpans(c.H/2, chart.Span{Text: "only a simulation compares policies", Style: theme.Label})
		return
	}
	rows := c.H - 4 // without the border, the header and the axis
	lanes := m.selectLanes(rows)
	laneHeight := max(rows/len(lanes), 1)
	painter := policyPainter{comparison: m, showsAttempts: m.isHerd || laneHeight >= minAttemptsHeight, hasGap: laneHeight >= minPolicyLaneHeight}
	c = c.DrawPanel(chart.Panel{Title: m.buildTitle(), Legend: painter.buildLegend(c)})

	width := c.W - policyNameWidth - policyOutcomeWidth
	reasonWidth := max(minSideReasonWidth, width/4)
	if laneHeight == 1 {
		reasonWidth = maxReasonWidth + 2
	}
	if withGauge := loadGaugeWidth + maxReasonWidth + 2; !painter.showsAttempts && width >= minPolicyChartWidth+withGauge {
		reasonWidth = withGauge
	}
	chartWidth, hasSideReason := width, width >= minPolicyChartWidth+reasonWidth
	if hasSideReason {
		chartWidth = fitColumnsToSpan(width - reasonWidth)
	}
	painter.setScales(chartWidth)
	m.drawHeader(c.CutTop(1))
	c.CutTop((rows - laneHeight*len(lanes)) / 2)
	for i, lane := range lanes {
		area := c.CutTop(laneHeight)
		if hasSideReason && painter.hasGap {
			area.CutTop(1)
		}
		m.drawLaneLabels(area, lane)
		plot := area.SubCanvas(policyNameWidth, 0, chartWidth, area.H)
		if hasSideReason {
			side := area.SubCanvas(policyNameWidth+chartWidth+2, 0, width-chartWidth-2, area.H)
			if !painter.showsAttempts && side.W >= loadGaugeWidth+maxReasonWidth {
				m.drawLoadGauge(side.CutLeft(loadGaugeWidth), lane)
			}
			m.drawReason(side, lane)
		} else if painter.hasGap {
			m.drawReason(plot.CutTop(1), lane)
			if !m.isHerd {
				m.drawLoadGauge(area.SubCanvas(0, 2, policyNameWidth-1, 1), lane)
			}
		}
		painter.drawChart(plot, lane)
		if i == 0 {
			painter.drawCapacityLabel(area.SubCanvas(0, area.H-plot.H, policyNameWidth-1, plot.H))
		}
	}
	painter.drawAxis(c.SubCanvas(policyNameWidth, 0, chartWidth, 1))
}

// fitColumnsToSpan returns the most columns, up to maxColumns, that cover defaultComparisonSpan in whole frames.
func fitColumnsToSpan(maxColumns int) int {
	const frameCount = int(defaultComparisonSpan / trace.FrameDuration)
	framesPerColumn := (frameCount + maxColumns - 1) / maxColumns
	return (frameCount + framesPerColumn - 1) / framesPerColumn
}

// selectLanes returns the lanes to draw in rows. If they are too few for every policy, it omits the least instructive.
func (m *comparison) selectLanes(rows int) []policyLane {
	const fitsAtAnyHeight = overload.PolicyCount - 1
	if rows/len(m.lanes) >= min(rows/fitsAtAnyHeight, minPolicyLaneHeight) && rows >= len(m.lanes) {
		return m.lanes
	}
	omitted := overload.BackOff
	if m.isHerd {
		omitted = overload.ServeNewestFirst
	}
	return slices.DeleteFunc(slices.Clone(m.lanes), func(l policyLane) bool { return l.Policy == omitted })
}

func (m *comparison) buildTitle() string {
	switch {
	case m.isHerd:
		return "Same herd. Which fix gets every request through?"
	case m.isBurst:
		return "Same requests, same herd. Which fix brings goodput back?"
	case m.lanes[0].state.Stall.End > 0:
		return "Same requests, same stall. Which fix brings goodput back?"
	}
	return "Same requests under each policy"
}

func (m *comparison) drawHeader(c chart.Canvas) {
	heading := "recovery"
	if m.isHerd {
		heading = "result"
	} else if !m.isDisturbed() {
		heading = "goodput"
	}
	c.DrawTextRight(c.W, 0, heading, theme.Label)
	c.CutRight(len(heading) + 1)
	if m.lanes[overload.RetryImmediately].Config.Queue.IsBounded {
		c.DrawText(0, 0, "the server has no queue, unless a lane sets one", theme.Waiting)
		return
	}
	c.DrawText(0, 0, "policy", theme.Label)
	if !m.isHerd && m.config.HasCurve() {
		c.DrawText(policyNameWidth, 0, format.Rate(m.config.Rate.PerSecond())+" new requests, capacity "+format.Rate(m.config.Capacity()), theme.Label)
	}
}

// drawLaneLabels draws the policy at the left of c, and its outcome at the right.
func (m *comparison) drawLaneLabels(c chart.Canvas, lane policyLane) {
	side := "client change"
	if lane.Policy.IsServerSide() {
		side = "server change"
	} else if lane.Policy == overload.RetryImmediately {
		side = "no backoff"
	}
	outcome := c.CutRight(policyOutcomeWidth)
	c.DrawText(0, 0, lane.formatName(), theme.Text|theme.Bold)
	c.DrawText(0, 1, side, theme.Label)
	text, style := m.formatOutcome(lane)
	if c.Theme().ASCII { // the replacement of "✓" does not read as a success
		text = strings.NewReplacer("✓ in", "ok in", "✓ ", "").Replace(text)
	}
	outcome.DrawTextRight(outcome.W, 0, text, style|theme.Bold)
	count := format.Count(lane.totals.Failed) + " failed"
	if m.isHerd {
		count = format.Count(lane.totals.OK) + " ok"
	}
	outcome.DrawTextRight(outcome.W, 1, count, theme.Label)
}

// formatOutcome returns the lane's recovery time, or for a herd the state of its requests.
func (m *comparison) formatOutcome(lane policyLane) (string, theme.Style) {
	switch {
	case m.isHerd && lane.totals.Failed > 0:
		return "✗ " + format.Count(lane.totals.Failed) + " failed", theme.Wasted
	case m.isHerd && lane.totals.Pending() > 0 && (lane.state.BackoffCount > 0 || m.config.Rate.PerSecond() == 0):
		return format.Count(lane.totals.Pending()) + " pending", theme.Waiting
	case m.isHerd:
		return "✓ all ok", theme.Work
	case lane.state.IsStalled():
		return "stalled", theme.Waiting
	case lane.hasHealth(overload.Collapsed) && m.config.Utilization() > 1 && lane.goodputRate > 0.8*m.config.Capacity():
		return "at capacity", theme.Waiting
	case lane.hasHealth(overload.Collapsed) && !m.isDisturbed():
		return "✗ too low", theme.Wasted
	case lane.hasHealth(overload.Collapsed):
		return "✗ not yet", theme.Wasted
	case lane.hasHealth(overload.Recovered):
		return "✓ in " + formatPolicyRecovery(lane), theme.Work
	case lane.hasHealth(overload.Disturbed):
		return "measuring", theme.Label
	}
	return "keeps up", theme.Label
}

func formatPolicyRecovery(lane policyLane) string {
	return format.ExactDuration(lane.state.Recovery.Duration.Round(time.Second))
}

// drawLoadGauge draws the lane's attempts as a fraction of the capacity, which is marked by a vertical line.
func (m *comparison) drawLoadGauge(c chart.Canvas, lane policyLane) {
	const labelWidth, capacityWidth = 10, 3
	if !m.config.HasCurve() {
		return
	}
	load := lane.attemptRate / m.config.Capacity()
	c.DrawText(0, 0, "load "+formatUtilization(load), theme.Label)
	c.CutLeft(labelWidth)
	c.SubCanvas(0, 0, capacityWidth, 1).DrawSegment(0, 0, load*capacityWidth, chart.ThinStroke, theme.Waiting)
	c.SetGlyph(capacityWidth, 0, '│', theme.Label)
	c.SubCanvas(capacityWidth+1, 0, capacityWidth, 1).DrawSegment(0, 0, (load-1.01)*capacityWidth, chart.ThinStroke, theme.Wasted)
}

// drawReason writes why the lane's policy does or does not work, with its detail if that fits.
func (m *comparison) drawReason(c chart.Canvas, lane policyLane) {
	reason, detail := m.buildReason(lane)
	if rows := c.DrawParagraph(reason, theme.Text); len(chart.WrapText(detail, c.W)) <= c.H-rows {
		c.SubCanvas(0, rows, c.W, c.H).DrawWrappedSpans(chart.Span{Text: detail, Style: theme.Label})
	}
}
