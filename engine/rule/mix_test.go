package rule_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine/rule"
)

func TestMixKeepsGroupsCloseToWeights(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var groups []rule.Group
		total := 0
		for _, weight := range rapid.SliceOfN(rapid.IntRange(1, 20), 1, 6).Draw(t, "weights") {
			groups = append(groups, rule.Group{Weight: weight})
			total += weight
		}
		mix, err := rule.NewMix(groups...)
		if err != nil {
			t.Fatal(err)
		}
		counts := make([]int64, len(groups))
		for n := range int64(2*total + 1) {
			for i, g := range groups {
				deviation := math.Abs(float64(counts[i]) - float64(n)*float64(g.Weight)/float64(total))
				if deviation >= 2 || n%int64(total) == 0 && deviation != 0 || mix.CountItemsByGroup(n)[i] != counts[i] {
					t.Fatalf("of the first %d, the groups have %v, and are said to have %v", n, counts, mix.CountItemsByGroup(n))
				}
			}
			counts[mix.GroupIndexOf(n)]++
		}
	})
}

func TestNewMixRejectsWeightsOutOfRange(t *testing.T) {
	for _, groups := range [][]rule.Group{{{Weight: 0}}, {{Weight: rule.MaxTotalWeight}, {Weight: 1}}, slices.Repeat([]rule.Group{{Weight: 1}}, rule.MaxGroups+1)} {
		if _, err := rule.NewMix(groups...); !errors.As(err, new(*rule.RangeError)) {
			t.Errorf("%v: %v", groups, err)
		}
	}
}
