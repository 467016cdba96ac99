package memo

import (
	"testing"
	"testing/synctest"
)

func TestCacheComputesInBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // synctest fails the test if the goroutine leaks
		squareCache := New(func(n int) int { return n * n })
		if _, isAvailable := squareCache.TryGet(7); isAvailable {
			t.Error("the first lookup returned a cached result; expected a miss")
		}
		synctest.Wait()
		if actual, isAvailable := squareCache.TryGet(7); !isAvailable || actual != 49 {
			t.Errorf("second lookup returned %d, %v; expected 49, true", actual, isAvailable)
		}
	})
}
