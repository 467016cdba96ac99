package overload

import (
	"fmt"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/theme"
)

// operatingPointWindow is the time over which the live run's operating point is measured.
const operatingPointWindow = 5 * time.Second

// An operatingPoint is the live run's recent load and latency.
type operatingPoint struct {
	utilization float64       // of new requests alone
	attemptLoad float64       // attempts, including retries, as a fraction of capacity
	latency     time.Duration // the mean of the requests that succeeded; 0 if none did
	isStalled   bool
	isCollapsed bool
}

func measureOperatingPoint(v screen.View, config *overload.Config) operatingPoint {
	lane := &v.Trace.Lanes[0]
	now, earlier := overload.SnapshotOf(lane.FrameAt(v.At)), overload.SnapshotOf(lane.FrameAt(v.At-operatingPointWindow))
	point := operatingPoint{utilization: config.Utilization(), isStalled: now.IsStalled(), isCollapsed: now.Recovery.Health == overload.Collapsed}
	recent, excluded := now.Measured, earlier.Measured
	if now.At-recent.Duration != earlier.At-excluded.Duration { // the knobs changed within the window
		excluded = overload.Measurement{}
	}
	if duration := recent.Duration - excluded.Duration; duration > 0 {
		point.attemptLoad = float64(recent.Attempts-excluded.Attempts) / duration.Seconds() / config.Capacity()
	}
	if count := recent.OK - excluded.OK; count > 0 {
		total := float64(recent.MeanResponseTime)*float64(recent.OK) - float64(excluded.MeanResponseTime)*float64(excluded.OK)
		point.latency = time.Duration(total / float64(count))
	}
	return point
}

// isRetryStorm reports whether retries keep a collapsed server above its capacity.
func (p operatingPoint) isRetryStorm() bool {
	return p.isCollapsed && (p.utilization <= 1 || p.latency == 0) && p.attemptLoad > max(1, 1.05*p.utilization)
}

// drawOperatingPoint marks the live run. A run with no latency on the scale is marked in the top row.
func (p latencyPlot) drawOperatingPoint(point operatingPoint) {
	load, latency, style := point.utilization, float64(point.latency), theme.Text|theme.Bold
	label := "this run: " + format.RoundedDuration(point.latency) + " at " + formatUtilization(load)
	switch {
	case point.isStalled:
		latency, label = p.Y.Max, "this run: stalled"
	case point.isRetryStorm():
		if x, y, ok := p.LocatePoint(load, float64(p.config.Work)); ok {
			p.drawOperatingPointLabel(x, y, "new requests alone: "+formatUtilization(load), style)
		}
		load, latency, style = point.attemptLoad, p.Y.Max, theme.Wasted|theme.Bold
		label = "this run: " + formatUtilization(point.utilization) + " + retries = " + formatUtilization(load)
	case point.isCollapsed && point.latency == 0:
		latency, style, label = p.Y.Max, theme.Wasted|theme.Bold, "this run: nothing succeeds"
	case point.latency == 0:
		return
	}
	x, y, _ := p.LocatePoint(load, latency)
	glyph := operatingPointGlyph
	if load > maxPlottedUtilization {
		glyph = '▶'
	} else if p.Theme().ASCII {
		glyph = '@' // "*" is used for lines
	}
	p.SetGlyph(x, y, glyph, style)
	if y == 0 { // the label may cover the top of a curve
		p.DrawTextRight(max(x, chart.TextWidth(label)+2), y, " "+label+" ", style)
		p.SetGlyph(x, y, glyph, style)
		return
	}
	p.drawOperatingPointLabel(x, y, label, style)
}

// drawOperatingPointLabel writes label in the first free position next to the point at x, y, and shortens it if there is none.
func (p latencyPlot) drawOperatingPointLabel(x, y int, label string, style theme.Style) {
	const shortLabel = "this run"
	width := chart.TextWidth(label)
	for _, candidate := range []struct {
		x, y int
		text string
	}{
		{x - width - 1, y + 1, label + " ↑"}, {x, y + 1, "↑ " + label}, {x - width - 1, y, label}, {x + 2, y, label},
		{x - width - 1, y - 1, label + " ↓"}, {min(x-len(shortLabel)/2, p.W-len(shortLabel)), y + 1, shortLabel},
		{x + 2, y, shortLabel}, {x - len(shortLabel) - 1, y, shortLabel},
	} {
		if p.IsBlank(candidate.x, candidate.y, chart.TextWidth(candidate.text)) {
			p.DrawText(candidate.x, candidate.y, candidate.text, style)
			return
		}
	}
}

// findLatencyKnee returns the utilization at which curve reaches twice the service time, or false if it never does.
func findLatencyKnee(curve overload.Curve, serviceTime time.Duration) (float64, bool) {
	for i := 1; i < len(curve.Points); i++ {
		if low, high := curve.Points[i-1], curve.Points[i]; high.MeanResponseTime >= 2*serviceTime {
			fraction := float64(2*serviceTime-low.MeanResponseTime) / float64(high.MeanResponseTime-low.MeanResponseTime)
			return low.Utilization + fraction*(high.Utilization-low.Utilization), true
		}
	}
	return 0, false
}

// isCurveFlat reports whether curve has points, and none has a wait in the queue.
func isCurveFlat(curve overload.Curve) bool {
	return len(curve.Points) > 0 && curve.Points[0].MeanResponseTime == curve.Points[len(curve.Points)-1].MeanResponseTime
}

func formatUtilization(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }

// buildUtilizationCaption explains the curve, and the live run's position on it.
func buildUtilizationCaption(v screen.View) string {
	config := overload.ConfigOf(v.Knobs())
	if !config.HasCurve() {
		return "Utilization is the rate of requests divided by capacity. It needs at least 1 worker and a service time above 0."
	}
	point := measureOperatingPoint(v, &config)
	knee, hasKnee := findLatencyKnee(overload.PredictCurve(config, rule.Poisson), config.Work)
	random := "With random arrivals, the max queue limits latency by rejecting requests instead."
	if hasKnee {
		random = "With random arrivals, latency doubles at " + formatUtilization(knee) + " and then climbs steeply: the knee. " +
			"They come in clusters, and near capacity there is little idle time to clear one before the next."
	}
	utilization := formatUtilization(point.utilization)
	switch {
	case point.isStalled:
		return "The server is stalled, so this run is off the curve, which assumes a steady state. " + random
	case point.isRetryStorm():
		return fmt.Sprintf("New requests use %s of capacity, but retries raise the load to %s. The curves assume no retries, so they cannot predict this collapse.",
			utilization, formatUtilization(point.attemptLoad))
	case point.utilization > 1 && config.Queue.IsBounded:
		return "At " + utilization + " of capacity the queue stays full, and the excess is rejected. " + random
	case point.utilization > 1:
		return "At " + utilization + " of capacity, requests arrive faster than they can be served. " + random
	case point.isCollapsed:
		return "This run is off the curve: its attempts time out or are rejected. " + random
	case v.Settings.Arrivals == rule.Even && isCurveFlat(overload.PredictCurve(config, rule.Even)) && (!config.Queue.IsBounded || config.Queue.MaxLength > 0):
		return "These even arrivals never queue below 100% utilization. " + random
	}
	return fmt.Sprintf("This run uses %s of its capacity of %s. %s", utilization, format.Rate(config.Capacity()), random)
}
