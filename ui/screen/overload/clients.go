package overload

import (
	"fmt"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/theme"
)

// clientRows holds the index of each row in the content of the clients' panel.
type clientRows struct{ first, retry, backoff, timeout, rejected, success int }

// layOutClientRows spreads the rows over height, which is at least 6.
func layOutClientRows(height int) clientRows {
	if height < 8 {
		return clientRows{0, 1, 2, 3, 4, height - 1}
	}
	step := max((height-1)/5, 1)
	middle := (height - 2) / 2
	return clientRows{0, middle - step, middle, middle + step, min(middle+2*step, height-2), height - 1}
}

// drawClients draws what the clients send, what comes of it, and the path from a failed attempt to its retry.
func (m *viewModel) drawClients(c chart.Canvas, rows clientRows) {
	title := "clients"
	if load := m.formatRateOf(attemptCounter); m.config.Rate.PerSecond() > 0 {
		title = selectFittingText(c.W-4, "clients, load "+load, "clients, "+load)
	}
	content := c.DrawPanel(chart.Panel{Title: title})
	m.drawClientRate(content.RowAt(rows.first), attemptSymbols[overload.FirstAttempt], requestCounter, "new", "requests")
	m.drawClientRate(content.RowAt(rows.retry), attemptSymbols[overload.RetryAttempt], retryCounter, "retries", "retries")
	m.drawClientRate(content.RowAt(rows.timeout), attemptSymbols[overload.AbandonedAttempt], timeoutCounter, "time out", "timeouts")
	if m.canReject() {
		m.drawClientRate(content.RowAt(rows.rejected), rejectionSymbol, rejectedCounter, "rejected", "rejected")
	}
	m.drawClientRate(content.RowAt(rows.success), successSymbol, successCounter, "succeed", "succeeded")
	m.drawRetryLoop(content, rows)
	if m.config.RetryBudget > 0 {
		m.drawRetryBudget(c.RowAt(c.H-1).Inset(1, 0))
	}
}

// drawClientRate draws the rate of counter k, and a bar if there is space for one. A run with no steady arrivals shows
// the total instead, with totalLabel.
func (m *viewModel) drawClientRate(c chart.Canvas, s symbol, k counter, label, totalLabel string) {
	const textWidth, minBarWidth = 18, 4
	amount, value := m.rates[k], m.formatRateOf(k)
	maxAmount := max(m.config.Rate.PerSecond()*float64(1+min(m.config.Retries, 2)), m.rates[attemptCounter], amount)
	if m.config.Rate.PerSecond() == 0 {
		totals := newCounterSet(m.state.Totals, m.At)
		amount, maxAmount, value, label = totals[k], totals[attemptCounter], format.Count(int64(totals[k])), totalLabel
	}
	valueStyle, labelStyle := s.style|theme.Bold, theme.Text
	if amount < minVisibleRate {
		valueStyle, labelStyle = theme.Label, theme.Label
	}
	s.draw(c, 0, 0)
	x := 2
	if len(value) > 4 { // keeps the label clear of the connector
		x = 1
	}
	x = c.DrawText(x, 0, fmt.Sprintf("%4s", value), valueStyle)
	c.DrawText(x+1, 0, selectFittingText(c.W-x-1, label), labelStyle)
	if c.CutLeft(textWidth); c.W >= minBarWidth && amount >= minVisibleRate {
		c.DrawSegment(0, 0, amount/maxAmount*float64(c.W), chart.ThinStroke, s.style.Foreground())
	}
}

// retryLoopColumn is the column of the connector in the content of the clients' panel.
const retryLoopColumn = 15

// drawRetryLoop draws a connector from the failed attempts up to the retries, labelled with what happens in between.
func (m *viewModel) drawRetryLoop(c chart.Canvas, rows clientRows) {
	label, style := m.describeRetryDelay()
	c.DrawTextRight(retryLoopColumn-1, rows.backoff, selectFittingText(retryLoopColumn-1, label, "in backoff"), style)
	if m.config.Retries == 0 {
		return
	}
	lastRow := rows.timeout
	if m.canReject() {
		lastRow = rows.rejected
	}
	for y := rows.retry + 1; y < lastRow; y++ {
		c.SetGlyph(retryLoopColumn, y, '│', style)
	}
	c.SetGlyph(retryLoopColumn, rows.timeout, '┤', style)
	c.SetGlyph(retryLoopColumn, lastRow, '╯', style)
	c.DrawText(retryLoopColumn-1, rows.retry, "◀╮", style)

	waiting := c.SubCanvas(retryLoopColumn+3, rows.retry+1, c.W, rows.timeout-rows.retry-1)
	for i := range min(m.state.BackoffCount, waiting.W*waiting.H) {
		attemptSymbols[overload.RetryAttempt].draw(waiting, i/waiting.H, i%waiting.H)
	}
}

// describeRetryDelay returns what happens to a request between a failed attempt and its retry.
func (m *viewModel) describeRetryDelay() (string, theme.Style) {
	style := theme.Label
	if m.rates[retryCounter] >= minVisibleRate {
		style = theme.Waiting
	}
	switch {
	case m.config.Retries == 0:
		return "retries off", theme.Label
	case m.rates[deniedRetryCounter] >= minVisibleRate:
		return m.formatRateOf(deniedRetryCounter) + " denied", theme.Wasted
	case m.state.BackoffCount > 0:
		return format.Count(int64(m.state.BackoffCount)) + " in backoff", theme.Waiting
	case m.config.Backoff.Strategy != rule.NoBackoff:
		return "after backoff", style
	}
	return "retry at once", style
}

// drawRetryBudget draws one cell for each token that the retry budget can hold.
func (m *viewModel) drawRetryBudget(c chart.Canvas) {
	x := c.DrawText(0, 0, " "+selectFittingText(c.W-rule.RetryBudgetSize-2, "retry budget", "budget")+" ", theme.Label)
	tokenCount := int(m.state.BudgetTokens)
	c.FillRow(x, x+tokenCount, 0, '■', theme.Window)
	c.FillRow(x+tokenCount, x+rule.RetryBudgetSize, 0, '□', theme.Label)
}
