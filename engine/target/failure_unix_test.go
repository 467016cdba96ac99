//go:build unix

package target

import (
	"syscall"
	"testing"
)

func TestDescriptorExhaustionIsReportedAsClientError(t *testing.T) {
	addr := listenLoopback(t).Addr().String()
	var originalLimit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &originalLimit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: originalLimit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &originalLimit) }()

	for _, config := range []Config{{Address: addr}, {Address: addr, HTTP2: true}, {Address: "redis://" + addr}, {Exec: "true"}} {
		assertOutcome(t, newTarget(t, config), 0, newFailureOutcome("takt: out of file descriptors"))
	}
}
