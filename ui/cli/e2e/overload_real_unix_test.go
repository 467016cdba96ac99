//go:build unix

package e2e

import (
	"os/exec"
	"regexp"
	"syscall"
	"testing"
	"time"
)

// scaledOverload is the default scenario at four times its speed, for 30 s of its time.
const scaledOverload = "overload --json --rate 32 --work 100ms --timeout 500ms --stall 1s@2s --duration 7.5s"

// sumGoodputAfterStall returns the number of requests that succeeded from 1 s after the stall of scaledOverload.
func sumGoodputAfterStall(r jsonReport) (okCount int64) {
	for _, second := range r.Get("seconds").Array()[4:] {
		okCount += second.Get("ok").Int()
	}
	return okCount
}

func TestOverloadRealMatchesSimulation(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, test := range map[string]struct {
		flags    string
		recovers bool
	}{"default collapses": {"", false}, "bounded queue recovers": {" --max-queue 8", true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			simulated := runTakt(t, 0, scaledOverload+test.flags).parseJSON()
			p := newTaktProcess(t, scaledOverload+test.flags+" --real")
			p.Env = append(p.Environ(), "HTTP_PROXY=http://"+newClosedPortAddress(t))
			actual := p.start().assertExitCode(0).parseJSON()
			for _, field := range []string{"ok", "attempts"} {
				actual.assertBetween(field, 0.9*simulated.getFloat(field), 1.1*simulated.getFloat(field))
			}
			if test.recovers {
				actual.assertBetween("recovered_after_s", 0, 2)
			} else {
				actual.assertValue("recovered_after_s", "null").assertAtLeast("wasted", 100)
			}
			if okCount, expected := sumGoodputAfterStall(actual), sumGoodputAfterStall(simulated); 10*okCount < 9*expected || 10*okCount > 11*expected {
				t.Errorf("%d requests succeeded after the stall, expected within 10%% of %d", okCount, expected)
			}
		})
	}
}

func TestOverloadRealRejectsUnsupportedFlags(t *testing.T) {
	t.Parallel()
	runTakt(t, 2, "overload --real --rate 501").assertStderr("--rate", "--real", "500/s")
	runTakt(t, 2, "overload --real --snapshot 5s").assertStderr("--snapshot needs a simulation")
}

func TestOverloadRealReportsDescriptorExhaustion(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	p := newTaktProcess(t, "overload --real --json --rate 200 --stall 10s@0s --duration 10s")
	shell := exec.Command("sh", append([]string{"-c", `ulimit -n 64 && exec "$@"`, "sh"}, p.Args...)...)
	p.Path, p.Args = shell.Path, shell.Args
	p.start().assertExitCode(1).assertStderr("out of file descriptors", "ulimit -n").parseJSON().assertValue("failed", "0")
}

func TestOverloadRealExcludesSuspension(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	p := newTaktProcess(t, "overload --real --json --timeout 1s --stall off --duration 3s")
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.start()
	time.Sleep(time.Second)
	p.sendSignal(syscall.SIGTSTP)
	time.Sleep(2 * time.Second)
	waitUntil(t, "the process to exit", func() bool {
		_ = p.Process.Signal(syscall.SIGCONT) // repeated in case the process had not stopped yet
		return isClosed(p.exited)
	})
	p.assertExitCode(0).parseJSON().assertValue("requests", "24").assertValue("timed_out", "0")
}

func TestOverloadRealDashboardNamesServerAndReportsOnExit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	tm := openDashboard(t, "overload --real").waitForHeader("real http://127.0.0.1:")
	url := regexp.MustCompile(`http://\S+`).FindString(tm.headerText())
	tm.sendKeys("sb ").waitForHeader("‖").sendKeys(keyCtrlC).waitForOutput(url)
	tm.assertExitCode(0)
}
