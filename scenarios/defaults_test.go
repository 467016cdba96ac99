package scenarios

import (
	"testing"
	"time"

	"github.com/takt/takt/scenarios/kinds"
)

func TestThrottleDefaultDurationExercisesRateLimit(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		"":                                   10 * time.Second,
		"window = '1m'\nmax-qps = 20":        32 * time.Second,
		"window = '1m'\nmax-qps = 500":       3 * time.Minute,
		"window = '1h'\nrate = '1/m'":        14 * time.Minute,
		"window = '1m'\nmax-outstanding = 2": 10 * time.Second,
		"window = '1m'\nmax-qps = 20\nduration = '5s'":     5 * time.Second,
		"window = '1m'\nmax-qps = 20\nreport-after = '5s'": 5 * time.Second,
	} {
		if actual := mustResolveText(t, "kind = 'throttle'\n"+text).HeadlessPlan().Duration; actual != expected {
			t.Errorf("%q: duration is %v, expected %v", text, actual, expected)
		}
	}
}

func TestDefaultDurationExtendsPastLastStep(t *testing.T) {
	const steps = "[[step]]\nat = \"20s\"\nrate = 50\nover = \"5s\"\n"
	for topLevel, expected := range map[string]time.Duration{"": 35 * time.Second, "duration = \"3s\"\n": 3 * time.Second} {
		sc, err := Parse("steps.toml", []byte("kind = \"run\"\ntarget = \"noop\"\n"+topLevel+steps))
		if err != nil {
			t.Fatal(err)
		}
		if s, err := sc.Resolve(); err != nil || s.Duration != expected {
			t.Errorf("with %q: actual %+v, %v, expected %v", topLevel, s, err, expected)
		}
	}
}

func TestDefaultsAreDroppedByRelatedKeys(t *testing.T) {
	assertEqual(t, "the other limit", mustResolveFlags(t, kinds.Throttle, "max-qps=5").Outstanding, 0)
	s := mustResolveFlags(t, kinds.Run, "count=5")
	assertEqual(t, "duration and max lag", s.Duration+s.MaxLag, time.Duration(0))
}

func TestPollOnRedisDefaultsToTenSeconds(t *testing.T) {
	const header = "kind = 'poll'\nredis = 'redis://queue.invalid'\n" // parsed, but never connected to
	for text, expected := range map[string]time.Duration{
		"":                                10 * time.Second,
		"duration = '1m'":                 time.Minute,
		"report-after = '2s'":             2 * time.Second,
		"duration = 0":                    0,
		"[[step]]\nat = '30s'\nrate = 10": 40 * time.Second,
	} {
		sc, err := Parse("poll.toml", []byte(header+text))
		if err != nil {
			t.Fatal(err)
		}
		s, err := sc.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		if actual := s.HeadlessPlan().Duration; actual != expected {
			t.Errorf("%q: duration is %v, expected %v", text, actual, expected)
		}
	}
}
