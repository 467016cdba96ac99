//go:build unix

package failure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
)

func TestClassifyReturnsCause(t *testing.T) {
	newDialError := func(err error) error { return &net.OpError{Op: "dial", Err: err} }
	for _, test := range []struct {
		err      error
		expected Cause
	}{
		{newDialError(os.NewSyscallError("connect", syscall.EADDRNOTAVAIL)), "takt: out of local ports"},
		{newDialError(os.NewSyscallError("connect", syscall.ENETUNREACH)), "host unreachable"},
		{newDialError(os.NewSyscallError("connect", syscall.ETIMEDOUT)), "timeout"},
		{newDialError(&net.DNSError{IsNotFound: true}), "no such host"},
		{newDialError(&net.DNSError{Err: "server misbehaving"}), "DNS failure"},
		{newDialError(&net.DNSError{Err: "dial udp: socket: too many open files"}), "takt: out of file descriptors"},
		{&tls.CertificateVerificationError{Err: x509.CertificateInvalidError{Reason: x509.Expired}}, "TLS: certificate expired"},
		{&tls.CertificateVerificationError{Err: errors.New("odd")}, "TLS: bad certificate"},
		{errors.New("something about 127.0.0.1:54321"), "other error"},
	} {
		if actual := Classify(test.err); actual != test.expected {
			t.Errorf("%v: actual %q, expected %q", test.err, actual, test.expected)
		}
	}
}
