package job

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/engine/trace"
)

func TestStagesShareTargetAndContinueItemNumbers(t *testing.T) {
	var mu sync.Mutex
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, r.URL.Path)
	}))
	defer server.Close()
	opened, err := OpenTarget(target.Config{Address: server.URL + "/{n}", Timeout: 10 * time.Second}, func(err error) error { return err })
	if err != nil {
		t.Fatal(err)
	}
	stages := &stageSequence{target: opened, closed: make(chan struct{})}
	defer stages.close()
	plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.Max, Limits: rule.Limits{Outstanding: 1}}, Count: 5}
	for range 3 {
		if err := stages.startStage(t.Context(), plan, func(*trace.Trace) {}); err != nil {
			t.Fatal(err)
		}
		if counts := stages.waitForStage(); counts.OK != 5 {
			t.Fatalf("%d items succeeded, expected 5", counts.OK)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if len(paths) != 15 || paths[14] != "/14" {
		t.Errorf("paths are %v, expected /0 to /14", paths)
	}
}

// startSleepBenchmark starts one second of warm-up and one second of measured load, at 10 items per second.
func startSleepBenchmark(t *testing.T) Job {
	t.Helper()
	plan := engine.Plan{Knobs: rule.Knobs{Rate: rule.PerSecond(10), Work: time.Millisecond}, Duration: time.Second}
	j, err := StartBenchmark(t.Context(), NewSyntheticTarget("sleep", nil), BenchmarkConfig{Plan: plan, WarmupDuration: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func assertStartedCount(t *testing.T, j Job, expected int64) {
	t.Helper()
	<-j.Closed()
	if actual := j.Trace().Lanes[0].Head.Started; actual != expected || j.Err() != nil {
		t.Errorf("%d measured items started, with error %v; expected %d", actual, j.Err(), expected)
	}
}

func TestBenchmarkKeepsChangeMadeDuringWarmup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startSleepBenchmark(t)
		j.Apply(rule.Change{Turn: func(k *rule.Knobs) { k.Rate = rule.PerSecond(20) }})
		assertStartedCount(t, j, 20)
	})
}

func TestBenchmarkStoppedDuringWarmupSendsNothingMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startSleepBenchmark(t)
		j.Stop()
		assertStartedCount(t, j, 0)
	})
}

func TestSuspendAllPausesLoadUntilResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := startSleepBenchmark(t)
		time.Sleep(1450 * time.Millisecond)
		resume := SuspendAll([]Job{j})
		time.Sleep(time.Minute)
		if j.Trace().Done {
			t.Error("the job finished while it was suspended")
		}
		resume()
		assertStartedCount(t, j, 10)
	})
}
