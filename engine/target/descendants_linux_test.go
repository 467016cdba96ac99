package target

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt/engine"
)

// newSleepCommand returns a shell command that writes its PID to file and then sleeps for 60s.
func newSleepCommand(file string) string {
	return fmt.Sprintf(`sh -c 'echo $$ >%s; exec sleep 60'`, file)
}

func waitForPID(t *testing.T, file string) (pid string) {
	t.Helper()
	waitUntil(t, "the process has started", func() bool {
		content, _ := os.ReadFile(file)
		pid = strings.TrimSpace(string(content))
		return pid != ""
	})
	return pid
}

// isProcessAlive reports whether the process exists and is not a zombie, which has no command line.
func isProcessAlive(pid string) bool {
	line, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return len(line) > 0
}

func TestShellKillsDescendantsWhenItemEnds(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many sleeping processes")
	}
	for _, detachFormat := range []string{"timeout 60 %s &", "setsid %s &", "(setsid env -i %s &) &", "setsid setsid -f nohup %s;"} {
		// The 0.1s sleep exceeds minPIDWrapTime, which forces a scan of /proc.
		for _, lastCommand := range []string{"true", "sleep 0.1"} {
			file := filepath.Join(t.TempDir(), "pid")
			command := fmt.Sprintf(detachFormat+" until test -s %s; do :; done; %s", newSleepCommand(file), file, lastCommand)
			assertOutcome(t, newTarget(t, Config{Exec: command}), 0, newSuccessOutcome("exit 0"))
			pid := waitForPID(t, file)
			waitUntil(t, command+" has no surviving descendant", func() bool { return !isProcessAlive(pid) })
		}
	}
}

func TestShellKillsOnlyDescendantsOfItem(t *testing.T) {
	dir := t.TempDir()
	target := newTarget(t, Config{Exec: "(setsid " + newSleepCommand(dir+"/{n}") + " &); sleep 60", Timeout: time.Hour})
	start := func(n int64) (pid string, stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan engine.Outcome)
		go func() { done <- target.Do(ctx, n) }()
		return waitForPID(t, fmt.Sprint(dir, "/", n)), func() {
			cancel()
			<-done
		}
	}
	first, stopFirst := start(0)
	second, stopSecond := start(1)
	defer stopSecond()
	unrelated := exec.Command("sleep", "60")
	if err := unrelated.Start(); err != nil {
		t.Fatal(err)
	}

	stopFirst()
	waitUntil(t, "the first item's process has gone", func() bool { return !isProcessAlive(first) })
	if !isProcessAlive(second) {
		t.Error("another item's process was killed")
	}
	_ = unrelated.Process.Signal(syscall.SIGTERM)
	if err := unrelated.Wait(); err == nil || err.Error() != "signal: terminated" {
		t.Errorf("an unrelated process ended with %v", err)
	}
}

func BenchmarkShell(b *testing.B) {
	assertOutcomes(b, newTarget(b, Config{Exec: "true"}), 1, int64(b.N), newSuccessOutcome("exit 0"))
}
