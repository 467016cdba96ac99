package shelltarget

import (
	"bytes"
	"os"
	"strconv"
	"sync"
	"time"
)

// minPIDWrapTime is a lower bound on the time that any machine takes for its PIDs to wrap around.
const minPIDWrapTime = 50 * time.Millisecond

// A pidSnapshot records the last PID that the kernel allocated. A process that started between two
// snapshots of the same generation has a PID between theirs, and that range is much faster to scan than
// /proc.
type pidSnapshot struct {
	lastPID    int
	generation int // incremented whenever the PIDs may have wrapped around
}

// A pidTracker takes snapshots of the kernel's PID counter. It is safe for concurrent use.
type pidTracker struct {
	mu             sync.Mutex
	lastPIDFile    *os.File // stays open for the life of the program
	latestSnapshot pidSnapshot
	snapshotTime   time.Time
}

var defaultPIDTracker pidTracker

func (c *pidTracker) takeSnapshot() pidSnapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	lastPID, err := c.readLastPID()
	if err != nil || lastPID < c.latestSnapshot.lastPID || time.Since(c.snapshotTime) > minPIDWrapTime {
		c.latestSnapshot.generation++
	}
	c.latestSnapshot.lastPID = lastPID
	c.snapshotTime = now
	return c.latestSnapshot
}

// readLastPID returns the last PID that the kernel allocated. c.mu must be held.
func (c *pidTracker) readLastPID() (int, error) {
	if c.lastPIDFile == nil {
		file, err := os.Open("/proc/sys/kernel/ns_last_pid")
		if err != nil {
			return 0, err
		}
		c.lastPIDFile = file
	}
	var line [16]byte
	size, _ := c.lastPIDFile.ReadAt(line[:], 0)
	return strconv.Atoi(string(bytes.TrimSpace(line[:size])))
}
