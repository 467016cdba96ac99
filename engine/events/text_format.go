package events

import (
	"bytes"
	"strings"

	"github.com/takt/takt/engine/events/internal/lex"
	"github.com/takt/takt/engine/events/internal/timestamp"
	"github.com/takt/takt/engine/input"
)

// chooseLayout returns the text format of the layout with the most votes. The format is rejected if an alternative
// field order, such as day before month, has as many votes.
func chooseLayout(votes timestamp.LayoutVotes, opts Options) streamFormat {
	best, alternatives := votes.FindBestVote()
	if best.Count == 0 {
		return streamFormat{}
	}
	f := streamFormat{clockName: escapeUnprintable(opts.Layout), layout: best.Layout, requiresFirstWord: 3*best.LeadingCount >= 2*best.Count, hasLeapDay: best.HasLeapDay}
	f.isBracketed = best.BracketedCount == best.Count
	if opts.Layout == "" {
		f.clockName = escapeUnprintable(best.FormatLayout())
	}
	if len(alternatives) > 1 {
		f.settingError = newRejectedFormat(input.TimeFormat, "is required: timestamp %s is ambiguous; it matches '%s'", quoteFirstLinePrefix(best.Example), strings.Join(alternatives, "' and '")).settingError
	}
	f.syntax = syntaxTimestampedLines
	f.voteCount = best.Count
	return f
}

// A record marker identifies the timestamp line of a multi-line record, whose other lines may contain dates as data.
const (
	railsRecordMarker = "Started"  // Started GET "/" for ::1 at TIME
	mysqlRecordMarker = "# Time: " // MySQL's slow query log
)

// findRecordMarker returns the record marker in prefix, the part of a line before its timestamp, or "" if there is
// none.
func findRecordMarker(prefix []byte) string {
	switch {
	case bytes.Contains(prefix, []byte(`" for `)) && hasRecordMarker(prefix, railsRecordMarker):
		return railsRecordMarker
	case string(prefix) == mysqlRecordMarker:
		return mysqlRecordMarker
	}
	return ""
}

// hasRecordMarker reports whether marker starts the line, or follows tags such as "[request-id] ".
func hasRecordMarker(line []byte, marker string) bool {
	for lex.ByteAt(line, 0) == '[' {
		_, line, _ = bytes.Cut(line, []byte("] "))
	}
	return bytes.HasPrefix(line, []byte(marker))
}

// chooseTextFormat returns the format of the logger's timestamps, as opposed to dates in its messages.
func (d *formatDetector) chooseTextFormat() streamFormat {
	f := chooseLayout(d.layoutVotes, d.options)
	unquoted := chooseLayout(d.layoutVotes.ExcludeLiterals(), d.options)
	// Prefer unquoted dates, unless they are rare: then they are in a banner, and the logger quotes its timestamps.
	if unquoted.voteCount > 0 && (unquoted.voteCount == f.voteCount || unquoted.voteCount >= 2 && 25*unquoted.voteCount >= f.voteCount) {
		f = unquoted
		f.skipsLiterals = true
	}
	if marked := chooseLayout(d.markedLayoutVotes, d.options); marked.voteCount > 0 && (!f.requiresFirstWord && !f.isBracketed || 2*marked.voteCount > f.voteCount) {
		marked.recordMarker = d.recordMarker
		return marked
	}
	if best, _ := d.layoutVotes.FindBestVote(); f.layout.IsBareNumber() {
		if timeNs, err := timestamp.ParseNumber(best.Example, timestamp.UnitsByName[""]); err == nil && timestamp.IsFarFuture(timeNs) {
			return streamFormat{}
		}
	}
	return f
}

// maxExtraLayouts is the maximum number of layouts in a format besides its primary layout.
const maxExtraLayouts = 3

// addExtraLayouts returns textFormat extended with the other layouts and the JSON time field that are frequent in the
// sample, as when one stream combines several services, or access and error logs. It returns best if textFormat
// cannot be extended.
func (d *formatDetector) addExtraLayouts(best, textFormat, prefixedFormat streamFormat) streamFormat {
	isFrequent := func(votes int) bool {
		return d.prefixedLineCount > 0 && votes > 0 || votes >= 2 && 10*votes >= best.voteCount
	}
	if best.settingError.Reason != nil || textFormat.voteCount == 0 || !textFormat.layout.IsCombinable() {
		return best
	}
	f := textFormat
	extraCount := 0
	for _, vote := range d.layoutVotes.Entries {
		if vote.Layout != f.layout && extraCount < maxExtraLayouts && vote.Layout.IsCombinable() && isFrequent(vote.Count) && d.isLoggerTimestamp(vote) {
			f.extraLayouts[extraCount] = vote.Layout
			f.clockName += " and " + escapeUnprintable(vote.FormatLayout())
			extraCount++
		}
	}
	if d.prefixedLineCount > 0 && prefixedFormat.voteCount > 0 && prefixedFormat.settingError.Reason == nil {
		f.timeField = prefixedFormat.timeField
		f.clockName += " and " + prefixedFormat.clockName
	} else if best.syntax != syntaxTimestampedLines {
		return best
	}
	return f
}

// isLoggerTimestamp reports whether vote counts a second logger's timestamps, as opposed to dates in messages, such
// as HTTP response headers.
func (d *formatDetector) isLoggerTimestamp(vote timestamp.LayoutVote) bool {
	return vote.LeadingCount == vote.Count || vote.BracketedCount == vote.Count || d.prefixedLineCount > 0 && vote.Count > 1
}
