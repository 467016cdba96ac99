package rule

import (
	"maps"
	"slices"
	"testing"
	"time"
)

// collectDueTimes runs a pacer with workDuration for each item. It returns each started item's due time by global index,
// and the number skipped.
func collectDueTimes(t *testing.T, pacing Pacing, changes []Change, workDuration time.Duration) (due map[int64]time.Duration, skipped int64) {
	t.Helper()
	due = map[int64]time.Duration{}
	p := NewPacer(pacing, CatchUp)
	for now := time.Duration(0); !p.IsExhausted(); {
		at, _ := p.EarliestStart(now)
		at = max(at, now)
		if len(changes) > 0 && changes[0].At <= at {
			knobs, _ := changes[0].ApplyTo(pacing.Knobs)
			p.Apply(Update{changes[0], pacing.Knobs, knobs})
			pacing.Knobs = knobs
			now = max(now, changes[0].At)
			changes = changes[1:]
			continue
		}
		if at >= pacing.EndTime() {
			p.Close(pacing.EndTime())
			break
		}
		var s Admission
		if now = at; p.Admit(now, &s) {
			due[pacing.Shard.GlobalIndex(s.N)] = s.Due
			p.Limiter.RecordEnd(now, 1)
			now += workDuration
		}
	}
	return due, p.SkippedCount()
}

func TestShardsPartitionSchedule(t *testing.T) {
	const ms = time.Millisecond
	newRateSetter := func(rate int64) func(*Knobs) { return func(k *Knobs) { k.Rate = PerSecond(rate) } }
	basePacing := Pacing{Knobs: Knobs{Rate: PerSecond(100), MaxLag: 100 * ms}, Duration: 3 * time.Second, Seed: 7}
	for name, changes := range map[string][]Change{
		"steady": nil,
		"ramp":   {{Turn: newRateSetter(700), Over: 3 * time.Second}},
		"steps":  {{At: 505 * ms, Turn: newRateSetter(0)}, {At: time.Second, Turn: newRateSetter(3)}, {At: 2 * time.Second, Turn: newRateSetter(400)}},
		"bursts": {{Burst: 2}, {At: 500 * ms, Burst: 10}, {At: 503 * ms, Burst: 1}, {At: 2995 * ms, Burst: 4}},
	} {
		for _, arrivals := range []Arrivals{Even, Poisson} {
			for _, count := range []int64{0, 50} {
				pacing := basePacing
				pacing.Arrivals = arrivals
				pacing.Count = count
				unsharded, _ := collectDueTimes(t, pacing, changes, 0)
				for _, shards := range []int64{1, 2, 3, 7} {
					all := map[int64]time.Duration{}
					for index := range shards {
						pacing.Shard = Shard{index, shards}
						shardDueTimes, _ := collectDueTimes(t, pacing, changes, 0)
						maps.Copy(all, shardDueTimes)
						// A slow shard skips only its own items, and the others keep their indexes.
						slowDueTimes, skipped := collectDueTimes(t, pacing, changes, 90*ms)
						for n, due := range slowDueTimes {
							if count == 0 && (shardDueTimes[n] != due || len(slowDueTimes)+int(skipped) != len(shardDueTimes)) {
								t.Fatalf("%s, slow shard %s: item %d due at %s, not %s; %d started and %d skipped of %d", name, pacing.Shard, n, due, shardDueTimes[n], len(slowDueTimes), skipped, len(shardDueTimes))
							}
						}
					}
					if !maps.Equal(all, unsharded) {
						t.Errorf("%s, arrivals %d, count %d: %d shards have %d items, and the whole %d, or other due times", name, arrivals, count, shards, len(all), len(unsharded))
					}
				}
			}
		}
	}
}

func TestShardsDivideRateLimitAtUnlimitedRate(t *testing.T) {
	var numbers []int64
	for index := range int64(3) {
		pacing := Pacing{Knobs: Knobs{Rate: Max, Limits: Limits{QPS: 10, Window: time.Second}}, Duration: time.Second, Count: 100, Shard: Shard{index, 3}}
		shardDueTimes, _ := collectDueTimes(t, pacing, nil, 0)
		numbers = slices.AppendSeq(numbers, maps.Keys(shardDueTimes))
	}
	slices.Sort(numbers)
	if !slices.Equal(numbers, []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) {
		t.Errorf("in one window they started %v", numbers)
	}
}

func TestParseShard(t *testing.T) {
	if s, err := ParseShard("3/3"); err != nil || s != (Shard{2, 3}) || s.String() != "3/3" {
		t.Errorf("3/3 is %v, %v", s, err)
	}
	for _, text := range []string{"", "1", "0/3", "4/3", "1/0", "-1/3", "1/1001", "a/b", "1/2/3"} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
