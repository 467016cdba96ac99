package template

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"strconv"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/feed"
)

const (
	maxGeneratedBytes = len(`"00000000-0000-0000-0000-000000000000"`) // the longest number or UUID that a slot generates
	maxEscapeBytes    = len(`\u0000`)                                 // the longest escape of one byte in any encoding
)

// An Item holds the values for rendering a template: the item number and its feed row.
type Item struct {
	N   int64
	Row feed.Row
}

// A Template is a compiled sequence of literal bytes and slots for per-item values. The zero value is empty.
type Template struct {
	slots         []valueSlot
	suffix        []byte // literal bytes after the last slot
	prefixBytes   int    // total length of the slots' prefixes
	feedSlotCount int    // number of slots of kind slotFeedColumn
}

// A slotKind identifies the source of a slot's value.
type slotKind uint8

const (
	slotItemNumber slotKind = iota
	slotFeedColumn
	slotRandomInt
	slotRandomUUID
	slotLength // the rendered length of another template
	slotEmpty  // no value; separates its prefix from shared bytes that follow
)

// A valueSlot is a position in a template whose value is computed for each item.
type valueSlot struct {
	prefix   []byte // literal bytes that precede the value
	kind     slotKind
	encoding Encoding

	column           int       // index into Scope.Columns, for slotFeedColumn
	seeds            [2]uint64 // random seeds, for slotRandomInt and slotRandomUUID
	minValue         int64     // inclusive lower bound, for slotRandomInt
	rangeSize        uint64    // number of possible values, for slotRandomInt
	measuredTemplate *Template // the template whose rendered length is the value, for slotLength
}

// NewLiteral returns a constant template that contains a copy of s.
func NewLiteral(s string) Template { return Template{suffix: []byte(s)} }

// NewShared returns a constant template that refers to b without copying it. The caller must not modify b.
func NewShared(b []byte) Template { return Template{suffix: slices.Clip(b)} }

// Grow reserves capacity for size more literal bytes.
func (t *Template) Grow(size int) { t.suffix = slices.Grow(t.suffix, size) }

// AddLiteral appends s to t, without parsing placeholders.
func (t *Template) AddLiteral(s string) { t.suffix = append(t.suffix, s...) }

// AddTemplate appends a copy of other to t.
func (t *Template) AddTemplate(other Template) {
	for _, sl := range other.slots {
		t.suffix = append(t.suffix, sl.prefix...)
		t.addSlot(sl)
	}
	t.suffix = append(t.suffix, other.suffix...)
}

// AddShared appends other to t. If other is large and constant, t refers to its bytes instead of copying
// them, and t.IsConstant then returns false.
func (t *Template) AddShared(other Template) {
	const minSharedBytes = 256
	if !other.IsConstant() || len(other.suffix) < minSharedBytes {
		t.AddTemplate(other)
		return
	}
	t.addSlot(valueSlot{kind: slotEmpty})
	t.suffix = slices.Clip(other.suffix)
}

// AddLength appends the rendered length of other to t, in decimal.
func (t *Template) AddLength(other Template) {
	if other.IsConstant() {
		t.AddLiteral(strconv.Itoa(len(other.suffix)))
	} else {
		t.addSlot(valueSlot{kind: slotLength, measuredTemplate: &other})
	}
}

func (t *Template) addSlot(sl valueSlot) {
	sl.prefix = t.suffix
	t.suffix = nil
	t.slots = append(t.slots, sl)
	t.prefixBytes += len(sl.prefix)
	if sl.kind == slotFeedColumn {
		t.feedSlotCount++
	}
}

// IsConstant reports whether t has no slots, and so renders identically for every item.
func (t *Template) IsConstant() bool { return len(t.slots) == 0 }

// MaxRenderedSize returns an upper bound on the rendered size in bytes, for an item with a feed row of rowBytes.
func (t *Template) MaxRenderedSize(rowBytes int) int {
	return t.prefixBytes + len(t.suffix) + len(t.slots)*maxGeneratedBytes + t.feedSlotCount*rowBytes*maxEscapeBytes
}

// FitsIn reports whether t is guaranteed to render to at most maxBytes for item.
func (t *Template) FitsIn(maxBytes int, item Item) bool {
	if t.MaxRenderedSize(len(item.Row)) <= maxBytes {
		return true
	}
	size := t.MaxRenderedSize(0)
	for i := range t.slots {
		if sl := &t.slots[i]; sl.kind == slotFeedColumn {
			value, _ := item.Row.Value(sl.column)
			size += len(value) * maxEscapeBytes
		}
	}
	return size <= maxBytes
}

// Render appends the text for item to dst, and returns the extended slice.
func (t *Template) Render(dst []byte, item Item) []byte {
	for i := range t.slots {
		sl := &t.slots[i]
		dst = sl.appendValue(append(dst, sl.prefix...), item)
	}
	return append(dst, t.suffix...)
}

// RenderSegments appends the text for item to dst as segments, without copying literal bytes. The slots'
// values are appended to values, which their segments refer to. It returns both extended slices.
func (t *Template) RenderSegments(dst [][]byte, values []byte, item Item) ([][]byte, []byte) {
	for i := range t.slots {
		sl := &t.slots[i]
		start := len(values)
		values = sl.appendValue(values, item)
		dst = append(dst, sl.prefix, values[start:])
	}
	return append(dst, t.suffix), values
}

// RenderTo writes the text for item to w; w.Flush reports any error. It returns scratch, which may have
// been reallocated.
func (t *Template) RenderTo(w *bufio.Writer, scratch []byte, item Item) []byte {
	for i := range t.slots {
		sl := &t.slots[i]
		_, _ = w.Write(sl.prefix)
		scratch = sl.appendValue(scratch[:0], item)
		_, _ = w.Write(scratch)
	}
	_, _ = w.Write(t.suffix)
	return scratch
}

// appendValue appends the slot's encoded value for item to dst.
func (sl *valueSlot) appendValue(dst []byte, item Item) []byte {
	switch sl.kind {
	case slotFeedColumn:
		value, kind := item.Row.Value(sl.column)
		return sl.encoding.appendEncoded(dst, value, kind)
	case slotRandomInt:
		offset, _ := bits.Mul64(rule.RandomBits(sl.seeds[0], rule.ValueStream, item.N), sl.rangeSize)
		return strconv.AppendInt(dst, sl.minValue+int64(offset), 10)
	case slotRandomUUID:
		if sl.encoding == JSON {
			return append(sl.appendUUID(append(dst, '"'), item.N), '"')
		}
		return sl.appendUUID(dst, item.N)
	case slotEmpty:
		return dst
	case slotLength:
		size := sl.measuredTemplate.prefixBytes + len(sl.measuredTemplate.suffix)
		for i := range sl.measuredTemplate.slots {
			extended := sl.measuredTemplate.slots[i].appendValue(dst, item)
			size += len(extended) - len(dst)
			dst = extended[:len(dst)]
		}
		return strconv.AppendInt(dst, int64(size), 10)
	default:
		return strconv.AppendInt(dst, item.N, 10)
	}
}

// appendUUID appends the version 4 UUID (RFC 9562) for item n to dst.
func (sl *valueSlot) appendUUID(dst []byte, n int64) []byte {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], rule.RandomBits(sl.seeds[0], rule.ValueStream, n))
	binary.BigEndian.PutUint64(id[8:], rule.RandomBits(sl.seeds[1], rule.ValueStream, n))
	id[6] = id[6]&0x0f | 0x40
	id[8] = id[8]&0x3f | 0x80
	dst = hex.AppendEncode(slices.Grow(dst, maxGeneratedBytes), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}
