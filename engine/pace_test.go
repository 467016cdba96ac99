package engine_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
)

func TestPaceCatchesUpAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 650*ms)
		defer cancel()
		startTime := time.Now()
		var starts []time.Duration
		for tick := range engine.Pace(ctx, engine.PerSecond(10)) {
			if due := tick.Due().Sub(startTime); due != time.Duration(tick.N)*100*ms {
				t.Errorf("tick %d is due at %v", tick.N, due)
			}
			starts = append(starts, time.Since(startTime)/ms)
			if tick.N == 1 {
				time.Sleep(350 * ms)
			}
		}
		if expected := []time.Duration{0, 100, 450, 450, 450, 500, 600}; !slices.Equal(starts, expected) || time.Since(startTime) != 650*ms {
			t.Errorf("ticks at %d until %v, expected %d", starts, time.Since(startTime), expected)
		}
	})
}

func TestPaceInRealTimeIsNeverEarlyAndIsCancellable(t *testing.T) {
	for tick := range engine.Pace(t.Context(), engine.PerSecond(5000)) {
		if time.Now().Before(tick.Due()) {
			t.Fatalf("tick %d came early", tick.N)
		}
		if tick.N == 100 {
			break
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*ms)
	defer cancel()
	for tick := range engine.Pace(ctx, engine.Every(1, time.Hour)) {
		if tick.N > 0 {
			t.Fatal("a second tick came within the hour")
		}
	}
}
