package feed

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
)

// These constants limit the read-ahead buffer of a Stream.
const (
	maxBufferedRows  = 16 << 10
	maxBufferedBytes = 4 << 20
)

// A Stream is a [Feed] that reads rows from a pipe as they arrive, and uses each row once.
type Stream struct {
	mu            sync.Mutex
	stateChanged  sync.Cond     // signalled when rows are added or removed, or the source ends
	bufferedRows  []Row         // the read-ahead buffer, oldest first
	bufferedBytes int           // total size of buffered
	consumedCount int64         // rows removed from the buffer
	readCount     int64         // rows read from the source, including those of other shards
	shard         rule.Shard    // only this shard's rows are buffered
	claimedRows   map[int64]Row // rows reserved by Claim, by item number
	hasEnded      bool
	err           error
}

// NewStream blocks until source has a row, and then reads ahead in a goroutine. It closes source at EOF
// or on an error.
func NewStream(source io.ReadCloser, columns []string) (*Stream, error) {
	reader, err := newRowReader(source, columns)
	var firstRow Row
	if err == nil {
		firstRow, err = reader.appendRow(nil)
	}
	if errors.Is(err, io.EOF) {
		err = errNoRows
	}
	if err != nil {
		_ = source.Close()
		return nil, err
	}
	s := &Stream{claimedRows: map[int64]Row{}}
	s.stateChanged.L = &s.mu
	s.handleReadResult(firstRow, nil)
	go func() {
		defer func() { _ = source.Close() }()
		for hasMore := true; hasMore; {
			hasMore = s.handleReadResult(reader.appendRow(nil))
		}
	}()
	return s, nil
}

// handleReadResult buffers row or records err, and blocks while the buffer is full. It reports whether the reader goroutine
// should continue.
func (s *Stream) handleReadResult(row Row, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stateChanged.Broadcast()
	if err != nil {
		s.hasEnded = true
		s.err = err
		return false
	}
	s.bufferIfInShard(row)
	for len(s.bufferedRows) >= maxBufferedRows || s.bufferedBytes >= maxBufferedBytes {
		s.stateChanged.Wait()
	}
	return true
}

// bufferIfInShard increments s.readCount, and buffers row if row belongs to s.shard. s.mu must be held.
func (s *Stream) bufferIfInShard(row Row) {
	if s.shard.CountOwnedItems(s.readCount+1) > s.shard.CountOwnedItems(s.readCount) {
		s.bufferedRows = append(s.bufferedRows, row)
		s.bufferedBytes += len(row)
	}
	s.readCount++
}

// SetShard makes the stream skip the rows that do not belong to shard. It has no effect once a row has been
// consumed or a shard has been set.
func (s *Stream) SetShard(shard rule.Shard) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.consumedCount > 0 || s.shard.IsPartial() {
		return
	}
	rows := s.bufferedRows
	s.shard = shard
	s.bufferedRows = nil
	s.bufferedBytes = 0
	s.readCount = 0
	for _, row := range rows {
		s.bufferIfInShard(row)
	}
	s.stateChanged.Broadcast()
}

// popRow removes and returns the oldest buffered row. s.mu must be held, and the buffer must not be empty.
func (s *Stream) popRow() Row {
	row := s.bufferedRows[0]
	s.bufferedRows[0] = nil
	s.bufferedRows = s.bufferedRows[1:]
	s.bufferedBytes -= len(row)
	s.consumedCount++
	if len(s.bufferedRows) <= maxBufferedRows/2 && s.bufferedBytes <= maxBufferedBytes/2 {
		s.stateChanged.Broadcast()
	}
	return row
}

// Row implements [Feed]. It returns the row that item n has claimed, or else blocks until the next row arrives.
func (s *Stream) Row(n int64) (Row, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if row, found := s.claimedRows[n]; found {
		delete(s.claimedRows, n)
		return row, true
	}
	for len(s.bufferedRows) == 0 {
		if s.hasEnded {
			return nil, false
		}
		s.stateChanged.Wait()
	}
	return s.popRow(), true
}

// Err returns the read or parse error that ended the stream. It returns nil at EOF, and while buffered
// rows remain.
func (s *Stream) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.bufferedRows) > 0 || errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Supply returns the remaining rows as the supply of one run. Any previous run must have ended.
func (s *Stream) Supply() engine.Supply {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.claimedRows)
	return streamSupply{s, s.consumedCount}
}

// A streamSupply implements [engine.Supply] for one run of a Stream.
type streamSupply struct {
	*Stream
	initialConsumedCount int64 // rows consumed by earlier runs
}

// Claim reserves the oldest buffered row for item n.
func (s streamSupply) Claim(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimedRows[n] = s.popRow()
}

// Await blocks until the run has more than knownCount rows, the stream ends or ctx is done. It returns
// the run's row count so far, and whether the stream has ended.
func (s streamSupply) Await(ctx context.Context, knownCount int64) (int64, bool) {
	defer context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stateChanged.Broadcast()
	})()
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		rowCount := s.consumedCount + int64(len(s.bufferedRows)) - s.initialConsumedCount
		if rowCount > knownCount || s.hasEnded || ctx.Err() != nil {
			return rowCount, s.hasEnded
		}
		s.stateChanged.Wait()
	}
}
