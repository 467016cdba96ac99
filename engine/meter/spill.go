package meter

import (
	"cmp"
	"encoding/binary"
	"os"
	"slices"
	"time"

	"github.com/takt/takt/engine/internal/pqueue"
)

// spillRecordBytes is the size in bytes of one group in a spill file: its time and its count. Varints would cost three
// times the CPU time.
const spillRecordBytes = 16

// A spillFile is a temporary file of sorted runs of groups, for an external merge sort.
type spillFile struct {
	file     *os.File
	runs     []spillRun
	buffer   [64 << 10]byte // scratch buffer for encoding and decoding records
	lastTime int64          // time of the last group in the last run, in epoch ns
	size     int64          // file size in bytes
}

// A spillRun is the byte range of one sorted run in a spill file.
type spillRun struct{ offset, size int64 }

func createSpillFile() (*spillFile, error) {
	file, err := os.CreateTemp("", "takt-monitor-")
	if err != nil {
		return nil, err
	}
	// Unlinking now leaves nothing behind if the process is killed. It fails on Windows, where close removes the file.
	_ = os.Remove(file.Name())
	return &spillFile{file: file}, nil
}

func (f *spillFile) close() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

// write appends sorted groups, extending the last run if they follow it. An error leaves the runs unchanged.
func (f *spillFile) write(groups []eventGroup) error {
	end := f.size
	for chunk := range slices.Chunk(groups, len(f.buffer)/spillRecordBytes) {
		for i, g := range chunk {
			record := f.buffer[i*spillRecordBytes:][:spillRecordBytes]
			binary.LittleEndian.PutUint64(record, uint64(g.timeNs))
			binary.LittleEndian.PutUint64(record[8:], uint64(g.count))
		}
		n, err := f.file.WriteAt(f.buffer[:len(chunk)*spillRecordBytes], end)
		if err != nil {
			return err
		}
		end += int64(n)
	}
	if len(f.runs) == 0 || groups[0].timeNs <= f.lastTime {
		f.runs = append(f.runs, spillRun{offset: f.size})
	}
	f.runs[len(f.runs)-1].size += end - f.size
	f.size = end
	f.lastTime = groups[len(groups)-1].timeNs
	return nil
}

// merge visits the file's groups and the sorted groups of tail in non-empty batches, earliest first.
// A batch is valid only during the call.
func (f *spillFile) merge(tail []eventGroup, visit func([]eventGroup)) error {
	var queue pqueue.Queue[*spillRunCursor]
	cursors := []*spillRunCursor{{groups: tail}}
	for _, run := range f.runs {
		cursors = append(cursors, &spillRunCursor{unreadRange: run})
	}
	const mergeMemory, minBlockSize = 1 << 20, 1 << 10 // read buffer bytes: total, and minimum per run
	blockSize := min(max(mergeMemory/len(cursors), minBlockSize), len(f.buffer)) / spillRecordBytes * spillRecordBytes
	activeCount := 0
	enqueue := func(c *spillRunCursor) error {
		if len(c.groups) == 0 && c.unreadRange.size > 0 {
			if err := f.readBlock(c, blockSize); err != nil {
				return err
			}
		}
		if len(c.groups) > 0 {
			queue.Push(time.Duration(c.groups[0].timeNs), c)
			activeCount++
		}
		return nil
	}
	for _, c := range cursors {
		if err := enqueue(c); err != nil {
			return err
		}
	}
	for activeCount > 0 {
		c := queue.Pop()
		activeCount--
		n := len(c.groups)
		if limit := int64(queue.NextTime()); activeCount > 0 && c.groups[n-1].timeNs > limit {
			n = slices.IndexFunc(c.groups, func(g eventGroup) bool { return g.timeNs > limit })
		}
		visit(c.groups[:n])
		c.groups = c.groups[n:]
		if err := enqueue(c); err != nil {
			return err
		}
	}
	return nil
}

// A spillRunCursor decodes one run, a block at a time.
type spillRunCursor struct {
	unreadRange spillRun     // byte range of the run that has not been decoded
	groups      []eventGroup // groups that have been decoded but not visited
	buffer      []eventGroup // backing array of groups
}

// readBlock decodes the next blockSize bytes of the cursor's run, or as many as remain.
func (f *spillFile) readBlock(c *spillRunCursor, blockSize int) error {
	size := min(int64(blockSize), c.unreadRange.size)
	if _, err := f.file.ReadAt(f.buffer[:size], c.unreadRange.offset); err != nil {
		return err
	}
	if c.buffer == nil {
		c.buffer = make([]eventGroup, blockSize/spillRecordBytes)
	}
	groups := c.buffer[:size/spillRecordBytes]
	for i := range groups {
		record := f.buffer[i*spillRecordBytes:][:spillRecordBytes]
		groups[i] = eventGroup{int64(binary.LittleEndian.Uint64(record)), int64(binary.LittleEndian.Uint64(record[8:]))}
	}
	c.groups = groups
	c.unreadRange = spillRun{c.unreadRange.offset + size, c.unreadRange.size - size}
	return nil
}

// spillPendingGroups moves the pending groups to the spill file, and reports whether it did. It spills only with SortAll
// and a stored stream: a live stream cannot wait for its end, and a [TraceBuilder] accepts events in any order.
func (m *Meter) spillPendingGroups() bool {
	if !m.config.SortAll || m.isLive || m.spillWriteErr != nil {
		return false
	}
	if m.spill == nil {
		if m.spill, m.spillWriteErr = createSpillFile(); m.spillWriteErr != nil {
			return false
		}
	}
	m.sortPendingGroups()
	if m.spillWriteErr = m.spill.write(m.pendingGroups); m.spillWriteErr != nil {
		return false
	}
	m.pendingGroups = m.pendingGroups[:0]
	return true
}

// drainSpill merges the spill file with the pending groups, and closes the file. It emits all but the latest groups,
// which stay pending.
func (m *Meter) drainSpill() {
	const batchSize = 1 << 12
	spill := m.spill
	m.spill = nil
	defer spill.close()
	m.sortPendingGroups()
	tail := m.pendingGroups
	m.pendingGroups = nil
	m.spillReadErr = spill.merge(tail, func(groups []eventGroup) {
		for len(groups) > 0 {
			if len(m.pendingGroups) >= batchSize {
				m.emitPendingGroups(1)
			}
			n := min(len(groups), batchSize)
			if last := len(m.pendingGroups) - 1; last >= 0 && m.pendingGroups[last].timeNs == groups[0].timeNs {
				m.pendingGroups[last].count += groups[0].count
				n = 1
			} else {
				m.pendingGroups = append(m.pendingGroups, groups[:n]...)
			}
			groups = groups[n:]
		}
	})
}

// Err returns the spill file's error if it caused events to be missing from the windows, and otherwise nil.
func (m *Meter) Err() error {
	if m.timestampState.lateCount > 0 {
		return cmp.Or(m.spillReadErr, m.spillWriteErr)
	}
	return m.spillReadErr
}
