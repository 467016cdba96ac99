// Package meter records a target's connection metrics, and samples of its failures.
package meter

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/trace"
)

const (
	// MaxSampleBytes is the length of the response prefix that a failure sample contains.
	MaxSampleBytes    = 400
	maxFailureSamples = 256
)

// A Meter records the traffic of one target. The zero value is ready to use. It is safe for concurrent
// use once all secrets have been added.
type Meter struct {
	Secrets secret.Set // values that are redacted from every failure sample

	mu sync.Mutex
	runMetrics
	addresses trace.Addresses // not cleared by Reset, because connections outlive a run
}

// runMetrics holds the state that Reset clears.
type runMetrics struct {
	bytesIn, bytesOut int64
	phases            [phaseCount]trace.Collector
	hasSample         map[sampleKey]bool
	samples           []trace.FailureSample
}

// A sampleKey identifies a kind of failure, of which at most one sample is retained.
type sampleKey struct{ request, outcome string }

// A RequestPhase is a separately timed stage of a request.
type RequestPhase int

// These are the phases of a request. The number of Connect timings is reported as the connection count.
const (
	PhaseDNS RequestPhase = iota
	PhaseConnect
	PhaseTLS
	PhaseFirstByte
	phaseCount
)

// RecordPhaseDuration records the duration of one phase.
func (m *Meter) RecordPhaseDuration(phase RequestPhase, elapsed time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.phases[phase].Add(elapsed)
}

// RecordConnectAttempt records an attempt to connect to a resolved address.
func (m *Meter) RecordConnectAttempt(address string, succeeded bool) {
	address = (&secret.Redactor{SharedSecrets: &m.Secrets}).RedactKnownSecrets(address) // the port or the IP address may be the value of a secret variable
	attempt := trace.Address{Address: address, FailedConnects: 1}
	if succeeded {
		attempt = trace.Address{Address: address, Connections: 1}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.addresses = m.addresses.Add(attempt)
}

// RecordTransfer records bytes received and sent. It also records timeToFirstByte, unless that is negative.
func (m *Meter) RecordTransfer(bytesIn, bytesOut int, timeToFirstByte time.Duration) {
	m.mu.Lock()
	m.bytesIn += int64(bytesIn)
	m.bytesOut += int64(bytesOut)
	if timeToFirstByte >= 0 {
		m.phases[PhaseFirstByte].Add(timeToFirstByte)
	}
	m.mu.Unlock()
}

// NeedsFailureSample reports whether request has no sample for outcome yet, and the sample limit has not been reached.
func (m *Meter) NeedsFailureSample(request, outcome string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.samples) < maxFailureSamples && !m.hasSample[sampleKey{request, outcome}]
}

// AddFailureSample stores a redacted prefix of text as a failure sample, unless request already has a sample for outcome.
func (m *Meter) AddFailureSample(request, outcome, text string, redactor *secret.Redactor) {
	redacted := strings.ToValidUTF8(redactor.Redact(text, MaxSampleBytes), "?")
	redacted = strings.Join(strings.Fields(format.Printable(redacted)), " ")
	redacted = redactor.RedactKnownSecrets(redacted) // removing unprintable characters may have reassembled a secret
	if len(text) > MaxSampleBytes {
		redacted += "..."
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.hasSample == nil {
		m.hasSample = map[sampleKey]bool{}
	}
	if k := (sampleKey{request, outcome}); !m.hasSample[k] && len(m.samples) < maxFailureSamples {
		m.hasSample[k] = true
		m.samples = append(m.samples, trace.FailureSample{Request: request, Outcome: outcome, Text: redacted})
	}
}

// Reset clears the metrics and samples, but not the secrets or the per-address counts.
func (m *Meter) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runMetrics = runMetrics{}
}

// Traffic returns a snapshot of the metrics and samples.
func (m *Meter) Traffic() *trace.Traffic {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &trace.Traffic{
		Connections: m.phases[PhaseConnect].Count(), BytesIn: m.bytesIn, BytesOut: m.bytesOut,
		DNS: m.phases[PhaseDNS].Snapshot(), Connect: m.phases[PhaseConnect].Snapshot(), TLS: m.phases[PhaseTLS].Snapshot(),
		FirstByte: m.phases[PhaseFirstByte].Snapshot(), Addresses: slices.Clone(m.addresses), Samples: slices.Clip(m.samples),
	}
}
