package eventstream

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/takt/takt/engine/events"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
)

// FormatTimeSource returns a phrase for the source of the events' timestamps. name is a field, a Go time layout or [events.ArrivalClock].
func FormatTimeSource(name string) string {
	switch name {
	case "":
		return "no clock yet"
	case events.ArrivalClock:
		return "timed on arrival"
	}
	if strings.Contains(name, "04:05") || strings.Contains(name, "150405") || strings.Contains(name, "15.04.05") {
		name = layoutReplacer.Replace(name)
	}
	return "timed by " + name
}

// layoutReplacer rewrites a Go time layout, which looks like a date in 2006, with letters such as YYYY-MM-DD.
var layoutReplacer = strings.NewReplacer(
	"2006", "YYYY", "-0700", "+ZZZZ", "Z07:00", "+ZZ:ZZ", "MST", "ZONE", "Jan", "MMM", "Mon", "DDD",
	"01", "MM", "02", "DD", "_2", "DD", "06", "YY", "15", "hh", "03", "hh", "3:", "h:", "04", "mm", "05", "ss",
)

// FormatSummary returns sentences with the stream's event count, duration, unbiased rate and anomalies.
func FormatSummary(s monitor.Stream) string {
	t := s.Totals
	count := format.Integer(t.Events) + " events"
	if t.Events == 1 {
		count = "1 event"
	}
	switch t.Events {
	case 0:
		return count + "." + FormatAnomalies(s)
	case s.Backlog:
		return count + ", and no rate: with no times read, there is only their arrival, which was all at once. " +
			"--time or --time-format names a time." + FormatAnomalies(s)
	}
	rate := ""
	if s.Rate > 0 {
		rate = ", " + format.Rate(s.Rate)
	}
	text := fmt.Sprintf("%s in %s%s, %s; %s, and %s left over.", count, format.Duration(t.Last.Sub(t.First)), rate,
		FormatTimeSource(s.Clock), format.Plural(t.Windows, "full window"), format.Integer(t.Leftover))
	if s.Backlog > 0 {
		text += " The first " + format.Integer(s.Backlog) + " came at once, and are not in the rate."
	}
	return text + FormatAnomalies(s)
}

// FormatAnomalies returns a sentence for each kind of out-of-order, excluded or malformed event, each with a leading space.
func FormatAnomalies(s monitor.Stream) (text string) {
	appendCount := func(n int64, label string) {
		if n > 0 {
			text += " " + format.Integer(n) + " " + label + "."
		}
	}
	appendCount(s.Totals.OutOfOrder, "out of order")
	appendCount(s.LateCount, "too far out of order to be in a window")
	appendCount(s.NoTimestampCount, "with no time")
	appendCount(s.MalformedCount, "broken")
	for _, outlier := range s.Outliers {
		text += fmt.Sprintf(" Line %d has a stray time, %s, and is left out.", outlier.Line, formatTimestamp(outlier.At))
	}
	return text
}

func formatTimestamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

type outlierJSON struct {
	Line int64  `json:"line"`
	Time string `json:"time"`
}

type summaryJSON struct {
	EventCount       int64         `json:"events"`
	FirstTimestamp   *string       `json:"first"`
	LastTimestamp    *string       `json:"last"`
	DurationSeconds  *float64      `json:"span_s"`
	Rate             *float64      `json:"rate"`
	TimeSource       string        `json:"timed_by"`
	OutOfOrder       int64         `json:"out_of_order"`
	MalformedCount   int64         `json:"broken"`
	NoTimestampCount int64         `json:"untimed"`
	Backlog          int64         `json:"backlog"`
	Outliers         []outlierJSON `json:"strays"`
}

// WriteSummaryJSON writes the summary of s to out as one line of JSON. Fields that need timestamps are null without them.
func WriteSummaryJSON(out io.Writer, s monitor.Stream) error {
	t := s.Totals
	summary := summaryJSON{
		EventCount: t.Events, TimeSource: s.Clock, OutOfOrder: t.OutOfOrder,
		MalformedCount: s.MalformedCount, NoTimestampCount: s.NoTimestampCount, Backlog: s.Backlog, Outliers: []outlierJSON{},
	}
	if t.Events > s.Backlog {
		summary.FirstTimestamp = new(formatTimestamp(t.First))
		summary.LastTimestamp = new(formatTimestamp(t.Last))
		summary.DurationSeconds = new(float64(t.Last.Sub(t.First)) / 1e9)
	}
	if s.Rate > 0 {
		summary.Rate = &s.Rate
	}
	for _, outlier := range s.Outliers {
		summary.Outliers = append(summary.Outliers, outlierJSON{outlier.Line, formatTimestamp(outlier.At)})
	}
	return json.NewEncoder(out).Encode(summary)
}
