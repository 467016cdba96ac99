//go:build unix && !linux

package shelltarget

import "os/exec"

const scriptPrologue = ""

// startTrackedProcess starts cmd. killDescendants is a no-op, because only Linux can find descendants that
// leave the process group.
func startTrackedProcess(cmd *exec.Cmd) (killDescendants func(), err error) {
	return func() {}, cmd.Start()
}
