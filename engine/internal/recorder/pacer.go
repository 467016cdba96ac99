package recorder

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// initItem sets item from the admission s at now.
func initItem(item *trace.Item, s *rule.Admission, now time.Duration) {
	// Assign field by field: copying a struct literal causes a store-forwarding stall, about 10% of an item's cost.
	*item = trace.Item{}
	item.N = s.N
	item.Due = s.Due
	item.Start = now
	item.End = rule.Never
	item.BlockedBy = s.BlockedBy
}

// AdmitItem starts p's next item at now and writes it to item. It returns false if p does not allow a start.
func AdmitItem(p *rule.Pacer, now time.Duration, item *trace.Item) bool {
	var s rule.Admission
	if !p.Admit(now, &s) {
		return false
	}
	initItem(item, &s, now)
	return true
}

// FillFrame sets the counts, the target rate and the schedule lag of f from p.
func FillFrame(p *rule.Pacer, f *trace.Frame) {
	p.SkipOverdue(f.At)
	waiting := p.CountBacklog(f.At)
	f.Started = p.StartedCount()
	f.Skipped = p.SkippedCount()
	f.Due = f.Started + f.Skipped + waiting
	f.TargetRate = p.TargetRate(f.At)
	if waiting > 0 {
		f.ScheduleLag = p.ScheduleLag(f.At)
	}
}

// AppendWaitingItems appends the oldest items of p's backlog at now to items.
func AppendWaitingItems(items []trace.Item, p *rule.Pacer, now time.Duration) []trace.Item {
	_, blockedBy := p.EarliestStart(now)
	maxLength := len(items) + MaxOpenItems
	for n, due := range p.WaitingItems(now) {
		if len(items) == maxLength {
			break
		}
		items = append(items, trace.Item{N: n, Due: due, Start: rule.Never, End: rule.Never, BlockedBy: blockedBy})
	}
	return items
}
