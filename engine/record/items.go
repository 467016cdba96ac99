package record

import (
	"bytes"
	"strconv"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// itemFields is the encoding of an item: its sequence number, due time, lag, service time and blocking cause, then twice its
// group index plus 1 if it failed.
type itemFields [6]int64

// deltaFieldCount is the number of leading [itemFields] that, since version 2, are stored as deltas from the previous item
// on the line.
const deltaFieldCount = 3

// appendItems appends encoded items to b until it is at least maxBytes long, and reports whether every item was appended.
func appendItems(b []byte, items []trace.Item, maxBytes int) (_ []byte, isComplete bool) {
	var previous itemFields
	for i, item := range items {
		if len(b) >= maxBytes {
			return b, false
		}
		fields := itemFields{item.N, int64(item.Due), int64(item.Start - item.Due), int64(item.End - item.Start), int64(item.BlockedBy), 2 * int64(item.Group)}
		if item.Failed {
			fields[5]++
		}
		for j, field := range fields {
			if i+j > 0 {
				b = append(b, ' ')
			}
			b = strconv.AppendInt(b, field-previous[j], 10)
		}
		copy(previous[:deltaFieldCount], fields[:])
	}
	return b, true
}

// parseItems parses the output of appendItems for a format version. It returns false if text is malformed or a field is out
// of range.
func parseItems(text []byte, version int) (items []trace.Item, ok bool) {
	var previous itemFields
	items = make([]trace.Item, 0, (bytes.Count(text, []byte{' '})+1)/len(previous))
	for len(text) > 0 {
		var f itemFields
		for i := range f {
			f[i], text, ok = parseLeadingInteger(text)
			f[i] += previous[i]
			if !ok || f[i] < 0 || f[i] >= maxFieldValue {
				return nil, false
			}
		}
		if f[4] > int64(rule.ByGenerator) || f[5] >= 2*rule.MaxGroups || version == 1 && f[5] > 1 {
			return nil, false
		}
		if version > 1 {
			copy(previous[:deltaFieldCount], f[:])
		}
		due := time.Duration(f[1])
		items = append(items, trace.Item{
			N: f[0], Due: due, Start: due + time.Duration(f[2]), End: due + time.Duration(f[2]+f[3]),
			BlockedBy: rule.Cause(f[4]), Group: uint8(f[5] / 2), Failed: f[5]%2 == 1,
		})
	}
	return items, true
}

// parseLeadingInteger parses a decimal integer and an optional trailing space from the start of text. It avoids strconv, which would
// account for half the CPU time of a replay.
func parseLeadingInteger(text []byte) (number int64, rest []byte, ok bool) {
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	for i, c := range text {
		if c == ' ' {
			return sign * number, text[i+1:], i > 0
		}
		// number was below maxFieldValue, so an overflow here always gives a negative result.
		number = 10*number + int64(c-'0')
		if c-'0' > 9 || number < 0 || number >= maxFieldValue {
			return 0, nil, false
		}
	}
	return sign * number, nil, len(text) > 0
}
