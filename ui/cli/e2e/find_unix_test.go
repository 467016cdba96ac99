//go:build unix

package e2e

import (
	"net/http"
	"syscall"
	"testing"
)

// lenientFindCommand has a first stage of 20 items, and a gate that passes even on a busy machine.
const lenientFindCommand = "find --fail-if p99>1m --stage 100ms --rate 100.."

func TestFindReportsPartialResultOnInterrupt(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, hangAfter20Requests)
	p := startTakt(t, lenientFindCommand+" --json", server.URL)
	server.waitForRequests(t, 21)
	p.sendSignal(syscall.SIGINT).assertExitCode(130).parseJSON().assertValue("interrupted", "true").assertValue("sustains", "100").assertValue("confirmed", "false")
}

func TestFindDashboardPrintsPartialResultOnQuit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, key := range []string{"q", "\x03"} {
		server := startCountingServer(t, hangAfter20Requests)
		tm := openDashboard(t, lenientFindCommand, server.URL)
		server.waitForRequests(t, 21)
		tm.sendKeys(key).assertCleanExit(1).waitForOutput("Stopped early: 100/s passed")
	}
	openDashboard(t, simulatedFindCommand+" --stage 100ms --rate 200..250").waitForHeader("done").sendKeys("q").assertCleanExit(0).waitForOutput("at least 250/s")
}

func hangAfter20Requests(n int64, w http.ResponseWriter, r *http.Request) {
	if n > 20 {
		blockUntilCancelled(n, w, r)
	}
}
