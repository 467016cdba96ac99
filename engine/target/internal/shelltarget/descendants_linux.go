package shelltarget

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

// scriptPrologue blocks the shell on file descriptor 3 until the shell has a processTag, so that every child process
// inherits the tag.
const scriptPrologue = "read _ <&3; exec 3<&-; "

// A processTag is a random number that identifies the processes of one item. It is stored as their soft
// RLIMIT_LOCKS, which Linux passes on to children but does not enforce. Unlike a process group, a parent
// PID or an environment variable, it survives setsid, a double fork and env -i, and it needs no
// privileges.
type processTag uint64

// startTrackedProcess starts cmd, a shell whose script begins with scriptPrologue. It returns a function that
// kills all of the shell's descendants.
func startTrackedProcess(cmd *exec.Cmd) (killDescendants func(), err error) {
	var pipe [2]int // os.Pipe would register both ends with the poller
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	readEnd := os.NewFile(uintptr(pipe[0]), "start-signal")
	defer func() {
		_ = readEnd.Close()
		_ = unix.Close(pipe[1])
	}()

	cmd.ExtraFiles = []*os.File{readEnd}
	snapshot := defaultPIDTracker.takeSnapshot()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := tagProcess(cmd.Process.Pid)
	// Closing the pipe would not unblock the shell, because a concurrent fork may have inherited the write end.
	_, _ = unix.Write(pipe[1], []byte("\n"))
	return func() { t.killTaggedProcesses(snapshot) }, nil
}

// tagProcess assigns a new tag to process pid, and returns the tag. If a sandbox forbids prlimit, no
// process has the tag.
func tagProcess(pid int) processTag {
	limit := unix.Rlimit{Cur: uint64(rand.Uint()>>1 | 1<<30), Max: unix.RLIM_INFINITY}
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
	return processTag(limit.Cur)
}

// killTaggedProcesses kills every process with tag t that started after the snapshot since. The scan repeats until it finds no new
// process, because a tagged process may fork during a scan.
func (t processTag) killTaggedProcesses(since pidSnapshot) {
	killed := map[int]bool{}
	for {
		current := defaultPIDTracker.takeSnapshot()
		if current.generation == since.generation {
			if current.lastPID == since.lastPID {
				return
			}
			for pid := since.lastPID + 1; pid <= current.lastPID; pid++ {
				t.killIfTagged(pid)
			}
		} else if !t.scanProcAndKill(killed) {
			return
		}
		since = current
	}
}

// scanProcAndKill kills every tagged process in /proc, and adds its PID to killed. It reports whether killed grew.
func (t processTag) scanProcAndKill(killed map[int]bool) bool {
	proc, err := os.Open("/proc")
	if err != nil {
		return false
	}
	defer func() { _ = proc.Close() }()
	names, _ := proc.Readdirnames(0)
	previousCount := len(killed)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err == nil && t.killIfTagged(pid) {
			killed[pid] = true
		}
	}
	return len(killed) > previousCount
}

func (t processTag) killIfTagged(pid int) bool {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || processTag(limit.Cur) != t {
		return false
	}
	return unix.Kill(pid, unix.SIGKILL) == nil
}
