package engine_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt/engine"
)

// BenchmarkDo measures the overhead of a call when both limits are set but neither blocks it.
func BenchmarkDo(b *testing.B) {
	for _, callers := range []int{1, 2, 64} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			throttle := mustNewThrottle(b, engine.Limits{Outstanding: 128, QPS: 1000, Window: time.Microsecond})
			var group sync.WaitGroup
			for range callers {
				group.Go(func() {
					for range b.N / callers {
						_, _ = engine.Do(context.Background(), throttle, func(context.Context) (int, error) { return 0, nil })
					}
				})
			}
			group.Wait()
		})
	}
}
