package trace

import (
	"cmp"
	"slices"
)

// An Outcome is the result of an item. Items are counted by Name, such as "200" or "connection refused", so names should
// be short, have low cardinality and contain no secrets.
type Outcome struct {
	Name   string
	Failed bool
	// Resent is set if the request was sent again because the server had not processed it.
	Resent bool
}

// An OutcomeCount is the number of items with one outcome.
type OutcomeCount struct {
	Name   string
	Failed bool
	Count  int64
}

// MaxOutcomes is the maximum number of distinct outcome names in a run. Further outcomes are counted as "other" and
// "other failure".
const MaxOutcomes = 24

// Outcomes holds the number of items for each outcome.
type Outcomes []OutcomeCount

// Add adds n items to the count of the named outcome.
func (o *Outcomes) Add(name string, failed bool, n int64) {
	for i := range *o {
		if row := &(*o)[i]; row.Name == name && row.Failed == failed {
			row.Count += n
			return
		}
	}
	other := "other"
	if failed {
		other = "other failure"
	}
	if len(*o) >= MaxOutcomes && name != other {
		o.Add(other, failed, n)
		return
	}
	*o = append(*o, OutcomeCount{name, failed, n})
}

// Sorted returns a copy of o in descending order of count.
func (o Outcomes) Sorted() Outcomes {
	return slices.SortedFunc(slices.Values(o), func(a, b OutcomeCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
	})
}
