package rule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// MaxShards is the maximum [Shard.Count].
const MaxShards = 1000

// A Shard is every Count-th item of a schedule, starting at item Index. The zero Shard is the entire schedule.
type Shard struct {
	Index int64 // zero-based
	Count int64
}

// ParseShard parses I/N, where I is the 1-based shard index and N is the shard count.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "/")
	number, numberErr := strconv.ParseInt(i, 10, 64)
	count, countErr := strconv.ParseInt(n, 10, 64)
	s := Shard{number - 1, count}
	if errors.Join(numberErr, countErr) != nil || count < 1 || !s.IsValid() {
		return Shard{}, fmt.Errorf("is not I/N, with I from 1 to N and N up to %d", MaxShards)
	}
	return s, nil
}

// IsValid reports whether s is the zero Shard, or 0 <= Index < Count <= MaxShards.
func (s Shard) IsValid() bool {
	return s == Shard{} || 0 <= s.Index && s.Index < s.Count && s.Count <= MaxShards
}

// String returns the form that [ParseShard] parses, or "" for the zero Shard.
func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index+1, s.Count)
}

// IsPartial reports whether s is one of several shards.
func (s Shard) IsPartial() bool { return s.Count > 1 }

// GlobalIndex returns the index, in the entire schedule, of the shard's item n.
func (s Shard) GlobalIndex(n int64) int64 { return n*max(s.Count, 1) + s.Index }

// CountOwnedItems returns how many of the schedule's first itemCount items belong to the shard.
func (s Shard) CountOwnedItems(itemCount int64) int64 {
	if !s.IsPartial() {
		return itemCount
	}
	return (itemCount + s.Count - 1 - s.Index) / s.Count
}

// ScaleRate returns the shard's fraction of a total rate or item count.
func (s Shard) ScaleRate(total float64) float64 { return total / float64(max(s.Count, 1)) }

// ForShard returns the mix of a shard's items, indexed within the shard. A group may have weight 0.
func (m *Mix) ForShard(s Shard) Mix {
	if !s.IsPartial() || len(m.groups) == 0 {
		return *m
	}
	shardMix := Mix{groups: make([]Group, len(m.groups)), groupIndexCycle: make([]uint8, len(m.groupIndexCycle))}
	for i, g := range m.groups {
		shardMix.groups[i].Name = g.Name
	}
	for n := range shardMix.groupIndexCycle {
		group := m.GroupIndexOf(s.GlobalIndex(int64(n)))
		shardMix.groupIndexCycle[n] = uint8(group)
		shardMix.groups[group].Weight++
	}
	return shardMix
}

// A shard's pacer holds the entire schedule, and skips other shards' items only when it dequeues one of its own. Until
// then a burst or a rate change can still be inserted between those items, as in an unsharded run.

// dequeuedCount returns the number of items of all shards that the pacer has removed from the schedule.
func (p *Pacer) dequeuedCount() int64 { return p.schedule.head.n + p.dequeuedOfferCount }

// skipOtherShards removes the items that precede this shard's next item.
func (p *Pacer) skipOtherShards() {
	taken := p.dequeuedCount()
	others := p.shard.GlobalIndex(p.shard.CountOwnedItems(taken)) - taken
	if len(p.offers) == 0 && p.schedule.arrivals == Even {
		p.schedule.moveToIndex(p.schedule.head.n + others)
		return
	}
	for range others {
		p.dequeueItem(p.nextGlobalDueTime(0))
	}
}

// nextShardDueTime returns when the shard's next item is due. It looks ahead once for each item.
func (p *Pacer) nextShardDueTime(now time.Duration) time.Duration {
	if p.schedule.isUnlimited {
		return p.nextGlobalDueTime(now)
	}
	key := lookaheadCache{dequeuedCount: p.dequeuedCount(), headDueTime: p.schedule.nextDueTime, dueTime: p.lookahead.dueTime, isValid: true}
	if key != p.lookahead {
		future := *p
		future.skipOtherShards()
		key.dueTime = future.nextGlobalDueTime(now)
		p.lookahead = key
	}
	return p.lookahead.dueTime
}

// A lookaheadCache caches the due time of a shard's next item, with the state from which it was computed.
type lookaheadCache struct {
	dequeuedCount        int64
	headDueTime, dueTime time.Duration
	isValid              bool // cleared when the schedule changes
}
