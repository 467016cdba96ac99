package target

import (
	"context"
	"strings"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/target/internal/template"
)

// An Exchange is one request and its response, as printable, redacted and possibly truncated lines.
type Exchange struct {
	RequestName                 string // the name of the request in the mix, or ""
	RequestLines, ResponseLines []string
	Outcome                     engine.Outcome
	Elapsed                     time.Duration
}

// SendEachOnce sends each request once, in order, until ctx is done. The item numbers start at 0.
func (t *Target) SendEachOnce(ctx context.Context) []Exchange {
	var exchanges []Exchange
	var item template.Item
	for i, r := range t.requests {
		if ctx.Err() != nil {
			break
		}
		item.N = int64(i)
		if t.feed != nil {
			if row, found := t.feed.Row(item.N); found { // after a pipe ends, its last row is reused
				item.Row = row
			}
		}
		var transcript response.Transcript
		stopwatch := clock.StartStopwatch()
		outcome := r.send(ctx, response.Call{Item: item, Transcript: &transcript})
		redactor := r.checker.NewRedactor(item)
		exchanges = append(exchanges, Exchange{
			RequestName: r.name, Outcome: outcome, Elapsed: stopwatch.Elapsed(),
			RequestLines: redactLines(r.render(item), redactor), ResponseLines: redactLines(transcript.ResponseText, redactor),
		})
	}
	return exchanges
}

// redactLines returns the start of text as printable lines, with credentials masked.
func redactLines(text []byte, redactor *secret.Redactor) (lines []string) {
	prefix := string(text[:min(len(text), 2*response.MaxTranscriptBytes)])
	redacted := strings.ToValidUTF8(redactor.Redact(prefix, response.MaxTranscriptBytes), "?")
	if len(text) > response.MaxTranscriptBytes {
		redacted += "..."
	}
	for line := range strings.Lines(strings.TrimRight(redacted, "\r\n")) {
		line = format.Printable(strings.TrimRight(line, "\r\n"))
		lines = append(lines, redactor.RedactKnownSecrets(line))
	}
	return lines
}
