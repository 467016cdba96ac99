//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func (h *harness) newCommand(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.ctx, args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// newPinnedCommand returns a command that is pinned to one core: the one at coreIndex in this process's affinity mask.
func (h *harness) newPinnedCommand(coreIndex int, args ...string) (*exec.Cmd, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	if coreIndex >= allowed.Count() {
		return nil, fmt.Errorf("%d cores are available; the client and the server require one each", allowed.Count())
	}
	for core := 0; ; core++ {
		if allowed.IsSet(core) {
			coreIndex--
			if coreIndex < 0 {
				return h.newCommand(append([]string{"taskset", "-c", strconv.Itoa(core)}, args...)...), nil
			}
		}
	}
}

// startCommand starts cmd and returns a function that waits for it. That function's error includes cmd's standard error.
func startCommand(cmd *exec.Cmd) (wait func() error, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	return func() error {
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
		}
		return nil
	}, cmd.Start()
}

// runCommand runs cmd and returns its standard output.
func runCommand(cmd *exec.Cmd) ([]byte, error) {
	var out bytes.Buffer
	cmd.Stdout = &out
	wait, err := startCommand(cmd)
	if err == nil {
		err = wait()
	}
	return out.Bytes(), err
}

// newTimingTrial returns a trial that measures a command's wall time in seconds. The trial discards
// the output, and raises *peak to the command's peak resident memory in bytes.
func (h *harness) newTimingTrial(peak *float64, prepare func() *exec.Cmd) trialFunc {
	return func() (float64, error) {
		cmd := prepare()
		startTime := time.Now()
		wait, err := startCommand(cmd)
		if err != nil {
			return 0, err
		}
		waitResult := make(chan error)
		go func() { waitResult <- wait() }()
		// The maximum RSS from wait4 is at least that of this process, so /proc is polled instead.
		for poll := time.Tick(4 * time.Millisecond); ; {
			select {
			case err := <-waitResult:
				return time.Since(startTime).Seconds(), err
			case <-poll:
				if size, err := readMemoryBytes(cmd.Process, peakRSSFieldLabel); err == nil {
					*peak = max(*peak, size)
				}
			}
		}
	}
}

// Labels of the memory fields in /proc/PID/status.
const (
	rssFieldLabel     = "VmRSS:"
	peakRSSFieldLabel = "VmHWM:"
)

// readMemoryBytes returns a memory field of p's /proc status, in bytes.
func readMemoryBytes(p *os.Process, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	if err != nil {
		return 0, err
	}
	kibibytes, err := parseNumberAfter(string(status), field)
	return kibibytes * 1024, err
}

// readCPUSeconds returns the CPU time that the running process p has used.
func readCPUSeconds(p *os.Process) (float64, error) {
	const schedulerClock = 2 // CPUCLOCK_SCHED, the clock type that clock_getcpuclockid(3) encodes in a clock ID
	var cpuTime unix.Timespec
	err := unix.ClockGettime(int32(^p.Pid<<3|schedulerClock), &cpuTime)
	return time.Duration(cpuTime.Nano()).Seconds(), err
}

func parseNumberAfter(text, label string) (number float64, err error) {
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		return 0, fmt.Errorf("no number after %q: %w", label, err)
	}
	return number, nil
}

// measureRate returns the increase per second of counter, over h.duration.
func (h *harness) measureRate(counter trialFunc) (float64, error) {
	before, err := counter()
	if err != nil {
		return 0, err
	}
	startTime := time.Now()
	h.sleep(h.trialDuration)
	after, err := counter()
	return (after - before) / time.Since(startTime).Seconds(), err
}
