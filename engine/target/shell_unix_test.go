//go:build unix

package target

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/takt/takt/engine"
)

func TestShellOutcomeIsExitStatus(t *testing.T) {
	for command, expected := range map[string]engine.Outcome{
		"true":                             newSuccessOutcome("exit 0"),
		"exit {n}":                         newFailureOutcome("exit 3"),
		"exit ${n}":                        newFailureOutcome("exit 3"),
		"sh -c 'exit $((n + ${n} + {n}))'": newFailureOutcome("exit 9"),
		"n=7; exit ${n}":                   newFailureOutcome("exit 7"),
		"exit $?":                          newSuccessOutcome("exit 0"),
		"test ! -e /dev/fd/3":              newSuccessOutcome("exit 0"),
		"no-such-program":                  newFailureOutcome("exit 127"),
		"kill -TERM $$":                    newFailureOutcome("signal: terminated"),

		"cat && head -c 1000000 /dev/zero":               newSuccessOutcome("exit 0"),
		"test -c /dev/stdin -a -c /dev/stdout":           newSuccessOutcome("exit 0"),
		"! test -t 0 -o -t 1 -o -t 2 && ! (: </dev/tty)": newSuccessOutcome("exit 0"),
	} {
		assertOutcome(t, newTarget(t, Config{Exec: command}), 3, expected)
	}
}

func TestShellLeavesNoProcesses(t *testing.T) {
	// Every process inherits the pipe, so the reader reaches EOF only after every process has exited.
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pipe.Close() }()

	start := "exec 3>'" + path + "'; trap '' TERM; (sleep 30; echo survived >&3) & "
	assertOutcome(t, newTarget(t, Config{Exec: start + "true"}), 0, newSuccessOutcome("exit 0"))
	assertInterruptible(t, Config{Exec: start + "wait"})
	if written, err := io.ReadAll(pipe); len(written) > 0 || err != nil {
		t.Errorf("actual %q, %v from a process that should be dead", written, err)
	}
}

func TestShellReportsStartFailure(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	assertOutcome(t, newTarget(t, Config{Exec: "true"}), 0, newFailureOutcome("takt: cannot start the shell"))
}
