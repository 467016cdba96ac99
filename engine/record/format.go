// Package record writes and reads recordings of runs. docs/recordings.md describes the format.
package record

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

const (
	formatName    = "takt-recording"
	formatVersion = 2
	// formatRevision counts the backward-compatible changes to formatVersion. From revision 1, the "succeeded" field is the
	// rate at which successes completed.
	formatRevision = 1
	// maxLineBytes limits a reader's line buffer. It is large enough for all of a scenario's captions after JSON escaping.
	maxLineBytes = 8 << 20
)

// A Header is the first line of a recording. It describes the run's target and settings.
type Header struct {
	Version   int    // format version; set by the writer
	Revision  int    // format revision; set by the writer
	Target    string // the target's address, with secrets redacted
	Title     string
	StartTime time.Time
	Duration  time.Duration
	Count     int64
	Knobs     rule.Knobs

	Settings           map[string]string // the other settings that affect the load, by key, with secrets redacted
	Gates              []string          // the run's --fail-if expressions
	Shard              rule.Shard
	ScheduledStartTime time.Time // the value of --start-at, or zero
}

// An frameEntry is one decoded line of a recording: a frame, with the items that ended and the marks that were added in it.
type frameEntry struct {
	frame          trace.Frame
	maxInFlightAge time.Duration // age of the oldest item in flight; 0 if unknown
	items          []trace.Item
	marks          []trace.Mark
	stats          []trace.Account // cumulative statistics; set periodically, and always in the last entry of a finished run
	result         *runResult      // set only in the last entry of a finished run
}

// A runResult holds the results that are known only when a run has finished.
type runResult struct {
	isInterrupted bool
	verdicts      []trace.Verdict
	traffic       *trace.Traffic
	warmup        *trace.Counts
	stages        []trace.Stage
}

// computeChecksum returns the CRC-32 of text in hexadecimal, which is the last field of a frame's line.
func computeChecksum(text []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) }
