//go:build unix

package shelltarget

import (
	"context"
	"os"
	"syscall"
)

const shellName = "sh"

var compileForPlatform = compileForSh

// runShell runs inv until it exits or ctx is done, and then kills its remaining processes. The returned
// state is nil if the shell did not start.
func runShell(ctx context.Context, inv invocation) (*os.ProcessState, error) {
	cmd := inv.newCmd(ctx)
	cmd.Args = append(cmd.Args, "-c", scriptPrologue+inv.script)
	// A new session has its own process group, and cannot open /dev/tty.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Cancel = killGroup
	killDescendants, err := startTrackedProcess(cmd)
	if err != nil {
		return nil, err
	}
	err = cmd.Wait() // does not wait for EOF, because stdout and stderr are files
	_ = killGroup()
	killDescendants()
	return cmd.ProcessState, err
}
