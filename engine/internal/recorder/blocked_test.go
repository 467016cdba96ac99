package recorder

import (
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func TestLoadAttributesWaitToGeneratorThenConcurrencyLimit(t *testing.T) {
	const ms = time.Millisecond
	knobs := rule.Knobs{Rate: rule.PerSecond(1000), Limits: rule.Limits{Outstanding: 3}}
	load := NewLoad(rule.Pacing{Knobs: knobs}, rule.Mix{}, 10)
	var item trace.Item
	for _, now := range []time.Duration{10 * ms, 20 * ms, 30 * ms, 40 * ms} {
		load.AdmitItem(now, &item)
	}
	load.Pause(50*ms, true)
	lane := load.Snapshot(80*ms, nil, false)
	expected := []trace.BlockedInterval{{To: 30 * ms, Cause: rule.ByGenerator}, {From: 30 * ms, To: 50 * ms, Cause: rule.ByOutstanding}}
	if actual := slices.Collect(lane.BlockedIntervalsIn(0, rule.Never)); !slices.Equal(actual, expected) {
		t.Errorf("holds %+v", actual)
	}
}
