package response

import (
	"bytes"
	"slices"
	"sync"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/target/internal/meter"
	"github.com/takt/takt/engine/target/internal/secret"
)

// MaxTranscriptBytes is the maximum number of bytes of a request or a response that a transcript displays.
const MaxTranscriptBytes = 16 << 10

// A BodyScanner checks a response body as it streams, and retains only a prefix. A nil *BodyScanner
// discards its input.
type BodyScanner struct {
	checker *Checker
	outcome engine.Outcome
	call    Call
	decoder *bodyDecoder // nil if the body is not compressed

	prefix               []byte // the start of the decompressed body
	maxPrefixBytes       int
	overlapBuffer        []byte   // the end of the previous chunk, for matches that span chunks
	missingSubstrings    [][]byte // expected substrings that have not been found yet
	hasRejectedSubstring bool     // a rejected substring has been found
}

var bodyScannerPool = sync.Pool{New: func() any { return new(BodyScanner) }}

// NewBodyScanner returns the scanner for one response body, or nil if no check, sample or transcript
// needs the body. outcome is the result of the status check, and encoding is the Content-Encoding.
func (c *Checker) NewBodyScanner(outcome engine.Outcome, encoding ContentEncoding, call Call) *BodyScanner {
	hasBodyChecks := !outcome.Failed && len(c.expectedSubstrings)+len(c.rejectedSubstrings) > 0
	if !hasBodyChecks && call.Transcript == nil && !c.needsFailureSample(outcome) {
		return nil
	}
	b := bodyScannerPool.Get().(*BodyScanner)
	*b = BodyScanner{
		checker: c, outcome: outcome, call: call, maxPrefixBytes: meter.MaxSampleBytes + secret.LookaheadBytes,
		prefix: b.prefix[:0], overlapBuffer: b.overlapBuffer[:0], missingSubstrings: append(b.missingSubstrings[:0], c.expectedSubstrings...),
	}
	if call.Transcript != nil {
		b.maxPrefixBytes = MaxTranscriptBytes + secret.LookaheadBytes
	}
	if encoding != EncodingIdentity {
		b.decoder = newDecoder(encoding, b.scanChunk)
	}
	return b
}

// Write scans the next bytes of the body, which may be compressed. It never returns an error.
func (b *BodyScanner) Write(p []byte) (int, error) {
	switch {
	case b == nil:
	case b.decoder != nil:
		b.decoder.write(p)
	default:
		b.scanChunk(p)
	}
	return len(p), nil
}

// scanChunk processes the next decompressed bytes, and reports whether more of the body is needed.
func (b *BodyScanner) scanChunk(p []byte) bool {
	b.prefix = append(b.prefix, p[:min(len(p), b.maxPrefixBytes-len(b.prefix))]...)
	if b.outcome.Failed || b.hasRejectedSubstring || len(b.missingSubstrings)+len(b.checker.rejectedSubstrings) == 0 {
		return len(b.prefix) < b.maxPrefixBytes
	}
	overlapBytes := b.checker.overlapBytes
	b.overlapBuffer = append(b.overlapBuffer, p[:min(len(p), overlapBytes)]...)
	isFound := func(substring []byte) bool {
		return containsSubstring(p, substring) || bytes.Contains(b.overlapBuffer, substring)
	}
	b.missingSubstrings = slices.DeleteFunc(b.missingSubstrings, isFound)
	b.hasRejectedSubstring = slices.ContainsFunc(b.checker.rejectedSubstrings, isFound)
	tail := b.overlapBuffer
	if len(p) > overlapBytes {
		tail = p
	}
	b.overlapBuffer = append(b.overlapBuffer[:0], tail[max(0, len(tail)-overlapBytes):]...)
	return true
}

// Abort releases the scanner of an incomplete body.
func (b *BodyScanner) Abort() {
	if b == nil {
		return
	}
	if b.decoder != nil {
		_ = b.decoder.close()
	}
	bodyScannerPool.Put(b)
}

// Finish releases the scanner of a complete body, and returns the final outcome of the response. outcome
// must be the one that was passed to [Checker.NewBodyScanner].
func (b *BodyScanner) Finish(outcome engine.Outcome) engine.Outcome {
	if b == nil {
		return outcome
	}
	defer bodyScannerPool.Put(b)
	isUndecodable := b.decoder != nil && b.decoder.close() != nil
	var failureSuffix string
	switch {
	case outcome.Failed:
	case b.hasRejectedSubstring:
		failureSuffix = " with rejected text"
	case isUndecodable && len(b.missingSubstrings)+len(b.checker.rejectedSubstrings) > 0:
		failureSuffix = " with unreadable body"
	case len(b.missingSubstrings) > 0:
		failureSuffix = " without expected text"
	}
	if failureSuffix != "" {
		outcome.Name += failureSuffix
		outcome.Failed = true
	}
	if b.checker.needsFailureSample(outcome) {
		b.checker.addFailureSample(outcome, b.call.Item, string(b.prefix))
	}
	if t := b.call.Transcript; t != nil {
		t.ResponseText = append(t.ResponseText, b.prefix...)
	}
	return outcome
}
