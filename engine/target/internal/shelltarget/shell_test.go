package shelltarget

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

func TestShellReportsProcessExhaustion(t *testing.T) {
	const expected = "takt: out of processes"
	shell, err := New("true", time.Minute, new(template.Scope), nil)
	if err != nil {
		t.Fatal(err)
	}
	shell.runningCount.Store(maxProcesses)
	if actual := shell.Do(t.Context(), response.Call{}); actual.Name != expected || !actual.Failed {
		t.Errorf("at maxProcesses: actual %+v", actual)
	}
	if actual := classifyStartError(&os.PathError{Op: "fork/exec", Err: syscall.EAGAIN}); actual != expected {
		t.Errorf("after a failed fork: actual %q", actual)
	}
}
