// Package e2e tests the built binary on pipes and on a pty, and runs the manual's examples.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"

	_ "github.com/takt/takt/ui/cli" // a change to the program then invalidates cached test results
)

// taktBinary is the path of the program under test, built once for all the tests.
var taktBinary string

func TestMain(m *testing.M) {
	// The tests mostly sleep, so more of them run in parallel than there are cores.
	// An explicit -parallel flag is parsed later, and overrides this value.
	_ = flag.Set("test.parallel", "8")
	if signal.Ignored(syscall.SIGHUP) { // under nohup, takt would inherit the ignored SIGHUP; installing a handler resets it in children
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	dir, err := os.MkdirTemp("", "takt-test-")
	if err == nil {
		err = os.Chdir("../../..") // the module's root
	}
	if err == nil {
		taktBinary, err = buildTakt(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// buildTakt builds the program in dir, with the race detector if the tests have it.
func buildTakt(dir string) (string, error) {
	binary := filepath.Join(dir, "takt")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	args := []string{"build", "-ldflags=-w", "-o", binary} // -w omits DWARF, which shortens linking
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
		// Exit at the first data race, and skip the race detector's one-second sleep on exit.
		_ = os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	}
	if log, err := exec.Command("go", append(args, ".")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, log)
	}
	return binary, nil
}

// skipIfShort skips a test that waits or computes for more than about half a second.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow test skipped by -short")
	}
}
