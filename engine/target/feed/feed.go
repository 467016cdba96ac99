// Package feed reads rows of CSV or JSON Lines, which supply the values of {feed.COLUMN} placeholders.
package feed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/takt/takt/engine/input"
)

// These are the size limits of a feed file and of one row.
const (
	MaxFileBytes = 1 << 30
	MaxRowBytes  = 1 << 20
)

var errFileTooLarge = fmt.Errorf("exceeds the file size limit of %d GiB; a pipe has no size limit", MaxFileBytes>>30)

// A ValueKind is the type of a feed value.
type ValueKind byte

// These are the kinds of feed values.
const (
	Untyped ValueKind = iota // a CSV field
	String                   // a JSON string, without its quotes and escapes
	JSON                     // any other JSON value, as raw text
)

// A Row holds the values of the requested columns. Each is encoded as a 1-byte [ValueKind], a 4-byte
// little-endian length and the text.
type Row []byte

// valueHeaderBytes is the size of the kind and length that precede each value in a Row.
const valueHeaderBytes = 5

// NewRow returns a row of untyped values.
func NewRow(values ...string) (row Row) {
	for _, value := range values {
		row = row.appendValue(Untyped, value)
	}
	return row
}

func (r Row) appendValue(kind ValueKind, text string) Row {
	r = append(r, byte(kind))
	r = binary.LittleEndian.AppendUint32(r, uint32(len(text)))
	return append(r, text...)
}

// Value returns the text and kind of a value. column is an index into the requested columns.
func (r Row) Value(column int) ([]byte, ValueKind) {
	for {
		end := valueHeaderBytes + binary.LittleEndian.Uint32(r[1:])
		if column == 0 {
			return r[valueHeaderBytes:end], ValueKind(r[0])
		}
		r = r[end:]
		column--
	}
}

// A Feed supplies one row for each item. It is safe for concurrent use.
type Feed interface {
	// Row returns the row for item n, or false if the feed is a stream that has ended.
	Row(n int64) (Row, bool)
}

// A Table is a [Feed] that holds all rows of a file in memory. Item n uses row n modulo the row count.
type Table struct {
	rows    Row   // all rows, concatenated
	offsets []int // offset of each row in rows, followed by len(rows)
}

// Row implements [Feed].
func (t *Table) Row(n int64) (Row, bool) {
	i := n % int64(len(t.offsets)-1)
	return t.rows[t.offsets[i]:t.offsets[i+1]], true
}

// readTable reads all remaining rows from reader. sizeHint is the initial capacity in bytes.
func readTable(reader rowReader, sizeHint int64) (*Table, error) {
	t := &Table{rows: make(Row, 0, sizeHint), offsets: []int{0}}
	for {
		extended, err := reader.appendRow(t.rows)
		switch {
		case errors.Is(err, io.EOF) && len(t.offsets) == 1:
			return nil, errNoRows
		case errors.Is(err, io.EOF):
			return t, nil
		case err != nil:
			return nil, err
		}
		t.rows = extended
		t.offsets = append(t.offsets, len(t.rows))
	}
}

// A Cache opens each feed once, because a pipe cannot be reread and a file may be large. The zero value
// is ready to use, and a nil *Cache opens feeds without caching.
type Cache struct {
	mu    sync.Mutex
	feeds map[string]Feed
}

// Open returns a [*Table] if name is a file, or a [*Stream] if it is a pipe, after checking that the
// feed has all of columns. Every error is an [*input.Error].
func (c *Cache) Open(name string, columns []string) (Feed, error) {
	if c == nil {
		c = new(Cache)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := fmt.Sprintf("%q %q", name, columns)
	if cached := c.feeds[key]; cached != nil {
		return cached, nil
	}
	opened, err := openFeed(name, columns)
	if err != nil {
		return nil, &input.Error{Setting: input.Feed, Reason: err}
	}
	if c.feeds == nil {
		c.feeds = map[string]Feed{}
	}
	c.feeds[key] = opened
	return opened, nil
}

func openFeed(name string, columns []string) (Feed, error) {
	if name == input.StdinName {
		return NewStream(io.NopCloser(os.Stdin), columns)
	}
	file, err := input.Open(name)
	if err != nil {
		return nil, fmt.Errorf("must be a readable CSV or JSON Lines file: %w", err)
	}
	if input.IsPipe(name) {
		return NewStream(file, columns)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxFileBytes {
		return nil, errFileTooLarge
	}
	reader, err := newRowReader(io.LimitReader(file, MaxFileBytes), columns)
	if err != nil {
		return nil, err
	}
	return readTable(reader, info.Size())
}
