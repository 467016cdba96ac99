// Package failure classifies errors into a small set of outcome names.
package failure

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/takt/takt/engine"
)

// A Cause is a category of error. Its text is used as the name of an outcome.
type Cause string

// Error returns the name of the cause.
func (c Cause) Error() string { return string(c) }

// Outcome returns a failed outcome named c.
func (c Cause) Outcome() engine.Outcome { return engine.Outcome{Name: string(c), Failed: true} }

// These causes are common to all protocols. The prefix "takt:" marks a failure on the load generator's own host.
const (
	Cancelled         Cause = "cancelled"
	Timeout           Cause = "timeout"
	ConnectionRefused Cause = "connection refused"
	ConnectionReset   Cause = "connection reset"
	ConnectionClosed  Cause = "connection closed"
	HostUnreachable   Cause = "host unreachable"
	NoSuchHost        Cause = "no such host"
	NoSuchSocket      Cause = "no such socket"
	DNSFailure        Cause = "DNS failure"
	BadResponse       Cause = "bad response"
	HeadersTooLarge   Cause = "response headers too large"
	HTTP2Required     Cause = "HTTP/2 required: add --http2"
	Unclassified      Cause = "other error"
	OutOfDescriptors  Cause = "takt: out of file descriptors"
	OutOfPorts        Cause = "takt: out of local ports"
	OutOfProcesses    Cause = "takt: out of processes"
	OutOfMemory       Cause = "takt: out of memory"

	UnknownAuthority   Cause = "TLS: unknown authority"
	HostnameMismatch   Cause = "TLS: wrong host name"
	NoSubjectAltName   Cause = "TLS: certificate has no subjectAltName"
	CertificateExpired Cause = "TLS: certificate expired"
	BadCertificate     Cause = "TLS: bad certificate"
	NotTLS             Cause = "TLS: not a TLS server"
	TLSAlert           Cause = "TLS: refused by server"
	HandshakeFailed    Cause = "TLS: handshake failed"
)

// ToOutcome returns the outcome of an item that failed with err. It is Cancelled if ctx, the run's
// context, is done.
func ToOutcome(ctx context.Context, err error) engine.Outcome {
	if ctx.Err() != nil {
		return Cancelled.Outcome()
	}
	return Classify(err).Outcome()
}

// Classify returns the cause of err. It never uses the text of an arbitrary error, whose addresses and
// ports would give each item a different outcome name.
func Classify(err error) Cause {
	if cause, ok := errors.AsType[Cause](err); ok {
		return cause
	}
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return classifyDNSError(dnsErr)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok && errnoCauses[errno] != "" {
		return errnoCauses[errno]
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return Timeout
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) {
		return ConnectionClosed
	}
	return classifyTLSError(err)
}

// ClassifyWithFallback is like [Classify], but returns fallback instead of [Unclassified].
func ClassifyWithFallback(err error, fallback Cause) Cause {
	if cause := Classify(err); cause != Unclassified {
		return cause
	}
	return fallback
}

// A detailedError is a Cause together with the underlying error.
type detailedError struct {
	Cause
	detail error
}

// Unwrap returns the cause.
func (e detailedError) Unwrap() error { return e.Cause }

// WithDetail returns an error with cause c, from which [ExtractDetail] recovers the message of detail.
func (c Cause) WithDetail(detail error) error { return detailedError{c, detail} }

// ExtractDetail returns the message of the error underlying err, or "" if that is only a [Cause]. The message
// may contain addresses and secrets.
func ExtractDetail(err error) string {
	if e, ok := errors.AsType[detailedError](err); ok {
		err = e.detail
	}
	if _, isCause := errors.AsType[Cause](err); isCause {
		return ""
	}
	return err.Error()
}

func classifyDNSError(err *net.DNSError) Cause {
	switch {
	case err.IsNotFound:
		return NoSuchHost
	case strings.Contains(err.Err, syscall.EMFILE.Error()): // DNSError has only the message, not the errno
		return OutOfDescriptors
	default:
		return DNSFailure
	}
}

func classifyTLSError(err error) Cause {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return UnknownAuthority
	}
	if hostnameErr, ok := errors.AsType[x509.HostnameError](err); ok {
		if c := hostnameErr.Certificate; c != nil && len(c.DNSNames)+len(c.IPAddresses) == 0 {
			return NoSubjectAltName
		}
		return HostnameMismatch
	}
	if invalidErr, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalidErr.Reason == x509.Expired {
		return CertificateExpired
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return BadCertificate
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return NotTLS
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return TLSAlert
	}
	return Unclassified
}
