package clock

import (
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A timerfdTimer fires within tens of microseconds of its deadline. On Linux, the runtime's
// timers round the sleeps of an idle process up to a multiple of 1 ms.
//
// Each expiry wakes the runtime's network poller even if the descriptor is never read,
// so the timer compares its deadline with the clock to detect expiry.
type timerfdTimer struct {
	file              *os.File
	rawConn           syscall.RawConn    // waits in the network poller, without blocking a thread
	consumeExpiryFunc func(uintptr) bool // consumeExpiry, bound once so that Wait does not allocate
	createdAt         time.Time
	isLowOverhead     bool

	mu       sync.Mutex
	fd       int           // −1 once stopped
	deadline time.Duration // offset from createdAt, no later than the kernel's expiry; infiniteDuration if not set
}

func newPreciseTimer(lowOverhead bool) (Timer, bool) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, false
	}
	t := &timerfdTimer{file: os.NewFile(uintptr(fd), "timerfd"), createdAt: time.Now(), isLowOverhead: lowOverhead, fd: fd, deadline: infiniteDuration}
	t.consumeExpiryFunc = t.consumeExpiry
	t.rawConn, _ = t.file.SyscallConn() // fails only for a nil file
	return t, true
}

func (t *timerfdTimer) Set(delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.fd < 0 {
		return
	}
	if delay <= 0 && t.expireNow() {
		return
	}
	delay = min(max(delay, 1), 24*time.Hour) // 0 would disarm the timerfd
	t.deadline = time.Since(t.createdAt) + delay
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(delay))}
	// With a valid descriptor and time, this call can neither fail nor block.
	// A non-raw system call would wake the runtime's sysmon thread.
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(t.fd), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
}

// expireNow marks the descriptor as expired, which is much cheaper than a timer interrupt.
// It reports whether the kernel supports this. The caller must hold t.mu.
func (t *timerfdTimer) expireNow() bool {
	const ioctlSetTicks = 0x40085400 // TFD_IOC_SET_TICKS
	t.deadline = 0
	ticks := uint64(1)
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(t.fd), ioctlSetTicks, uintptr(unsafe.Pointer(&ticks)))
	return errno == 0
}

// consumeExpiry reports whether the deadline has passed, and if so clears it.
func (t *timerfdTimer) consumeExpiry(fd uintptr) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.createdAt) < t.deadline {
		return false
	}
	t.deadline = infiniteDuration
	if !t.isLowOverhead {
		var expirationCount [8]byte
		_, _ = unix.Read(int(fd), expirationCount[:]) // the system call wakes the sysmon thread
	}
	return true
}

func (t *timerfdTimer) Wait() { _ = t.rawConn.Read(t.consumeExpiryFunc) }

func (t *timerfdTimer) Stop() {
	t.mu.Lock()
	t.fd = -1
	t.mu.Unlock()
	_ = t.file.Close() // blocks until Wait returns, so t.mu must not be held
}
