package rule_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/engine/rule"
)

func TestQueueMatchesSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		queue := rule.Queue[time.Duration]{Policy: rule.QueuePolicy{
			IsBounded: rapid.Bool().Draw(t, "is bounded"), MaxLength: rapid.IntRange(0, 40).Draw(t, "max length"), Timeout: time.Second,
		}}
		var expected []time.Duration // the push times, oldest first
		for step, action := range rapid.SliceOfN(rapid.IntRange(0, 4), 50, 300).Draw(t, "actions") {
			now := time.Duration(step)
			if action <= int(rule.LIFO) && len(expected) > 0 {
				queue.Policy.Order = rule.QueueOrder(action)
				index := action * (len(expected) - 1)
				if actual := queue.Pop(); actual != expected[index] {
					t.Fatalf("%s popped %v from %v", queue.Policy.Order, actual, expected)
				}
				expected = slices.Delete(expected, index, index+1)
			} else if hasCapacity := !queue.Policy.IsBounded || len(expected) < queue.Policy.MaxLength; queue.TryPush(now, now) != hasCapacity {
				t.Fatalf("TryPush with %d entries did not return %t", len(expected), hasCapacity)
			} else if hasCapacity {
				expected = append(expected, now)
			}
			if queue.Len() != len(expected) || len(expected) > 0 && (queue.At(0) != expected[0] || queue.NextExpiryTime() != expected[0]+time.Second) {
				t.Fatalf("%d entries that expire from %v, expected %v", queue.Len(), queue.NextExpiryTime(), expected)
			}
		}
	})
}
