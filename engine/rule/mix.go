package rule

import (
	"fmt"
	"slices"
)

// These constants bound the size of a [Mix].
const (
	MaxGroups      = 64
	MaxTotalWeight = 100_000 // the maximum sum of all weights
)

// A Group is a named, weighted fraction of a run's items.
type Group struct {
	Name   string
	Weight int
}

// A Mix assigns items to groups by index, with smooth weighted round-robin. The proportions are exact over each cycle of
// the total weight. The zero Mix has no groups.
type Mix struct {
	groups          []Group
	groupIndexCycle []uint8 // the group index of each item in one cycle
}

// NewMix returns the mix of groups, or a [*RangeError] if there are too many or a weight is out of range.
func NewMix(groups ...Group) (Mix, error) {
	if len(groups) > MaxGroups {
		return Mix{}, &RangeError{fmt.Sprintf("the mix has %d groups; the maximum is %d", len(groups), MaxGroups)}
	}
	total := 0
	for _, g := range groups {
		if g.Weight < 1 || g.Weight > MaxTotalWeight-total {
			return Mix{}, &RangeError{fmt.Sprintf("the weight of %q is %d; each weight must be >= 1, and their sum <= %d", g.Name, g.Weight, MaxTotalWeight)}
		}
		total += g.Weight
	}
	m := Mix{groups: slices.Clone(groups), groupIndexCycle: make([]uint8, total)}
	// Each item goes to the group with the largest deficit.
	deficit := make([]int, len(groups))
	for n := range m.groupIndexCycle {
		for i, g := range groups {
			deficit[i] += g.Weight
		}
		next := slices.Index(deficit, slices.Max(deficit))
		deficit[next] -= total
		m.groupIndexCycle[n] = uint8(next)
	}
	return m, nil
}

// Groups returns the groups in the order given.
func (m *Mix) Groups() []Group { return slices.Clone(m.groups) }

// GroupIndexOf returns the index of item n's group. The mix must have groups.
func (m *Mix) GroupIndexOf(n int64) int {
	return int(m.groupIndexCycle[n%int64(len(m.groupIndexCycle))])
}

// CountItemsByGroup returns, for each group, the number of its items among the first n.
func (m *Mix) CountItemsByGroup(n int64) []int64 {
	if len(m.groups) == 0 {
		return nil
	}
	cycleCount, remainder := n/int64(len(m.groupIndexCycle)), n%int64(len(m.groupIndexCycle))
	counts := make([]int64, len(m.groups))
	for i, g := range m.groups {
		counts[i] = cycleCount * int64(g.Weight)
	}
	for _, group := range m.groupIndexCycle[:remainder] {
		counts[group]++
	}
	return counts
}

// StartingAt returns m rotated so that its item n becomes item 0.
func (m *Mix) StartingAt(n int64) Mix {
	if len(m.groups) == 0 {
		return Mix{}
	}
	at := n % int64(len(m.groupIndexCycle))
	return Mix{groups: m.groups, groupIndexCycle: slices.Concat(m.groupIndexCycle[at:], m.groupIndexCycle[:at])}
}
