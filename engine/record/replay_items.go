package record

import (
	"slices"

	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/trace"
)

// maxReplayItems is the number of items that a live run retains, plus the number that a replay may read ahead.
const maxReplayItems = recorder.MinRetainedItems + maxReadAheadItems + recorder.MaxItemsPerFrame

// An itemBuffer retains at least the latest maxReplayItems items. It concatenates the frames' items lazily, because most
// items of a long recording are never displayed.
type itemBuffer struct {
	itemsByFrame      [][]trace.Item
	itemCount         int
	concatenatedItems []trace.Item // the concatenation of frames; nil if stale
	isTrimmed         bool
}

func (l *itemBuffer) add(items []trace.Item) {
	if len(items) == 0 {
		return
	}
	l.itemsByFrame = append(l.itemsByFrame, items)
	l.itemCount += len(items)
	l.concatenatedItems = nil
	for l.itemCount-len(l.itemsByFrame[0]) >= maxReplayItems {
		l.itemCount -= len(l.itemsByFrame[0])
		l.itemsByFrame[0] = nil
		l.itemsByFrame = l.itemsByFrame[1:]
		l.isTrimmed = true
	}
}

// snapshot returns the items, oldest first. The returned slice is never modified.
func (l *itemBuffer) snapshot() []trace.Item {
	if l.concatenatedItems == nil {
		l.concatenatedItems = slices.Concat(l.itemsByFrame...)
	}
	return l.concatenatedItems
}
