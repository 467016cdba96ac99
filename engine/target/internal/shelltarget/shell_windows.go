package shelltarget

import (
	"context"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const shellName = "cmd"

var compileForPlatform = compileForCmd

// runShell runs inv until it exits or ctx is done, and then terminates the job object that contains the
// shell and its children. The returned state is nil if the shell did not start.
func runShell(ctx context.Context, inv invocation) (*os.ProcessState, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		_ = windows.TerminateJobObject(job, 1)
		_ = windows.CloseHandle(job)
	}()

	cmd := inv.newCmd(ctx)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		// cmd.exe does not understand the argument quoting of os/exec.
		CmdLine:       shellName + ` /D /S /C "` + inv.script + `"`,
		CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP,
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// The assignment to the job object fails harmlessly if the command has already exited.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	err = cmd.Wait()
	return cmd.ProcessState, err
}
