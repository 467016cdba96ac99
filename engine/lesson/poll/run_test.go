package poll

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/trace"
)

// memoryQueues implements [QueueServer] with channels. Like Redis, a channel serves its longest-waiting receiver first.
type memoryQueues struct {
	jobs          [Notify + 1]chan Job
	notifications chan Job
	unblocked     chan struct{}
	unblock       func()
}

func newMemoryQueues() *memoryQueues {
	q := &memoryQueues{notifications: make(chan Job, 1), unblocked: make(chan struct{})}
	q.unblock = sync.OnceFunc(func() { close(q.unblocked) })
	for lane := range q.jobs {
		q.jobs[lane] = make(chan Job, 1000)
	}
	return q
}

func (q *memoryQueues) Push(lane Strategy, job Job) error {
	q.jobs[lane] <- job
	if lane == Notify {
		select {
		case q.notifications <- Job{}:
		default:
		}
	}
	return nil
}

func (q *memoryQueues) Connect(lane Strategy) (WorkerConn, error) { return memoryWorker{q, lane}, nil }
func (q *memoryQueues) CountRemaining(lane Strategy) (int64, error) {
	return int64(len(q.jobs[lane])), nil
}

func (*memoryQueues) Restore(Strategy, []Job) error { return nil } // in-memory queues never expire

func (q *memoryQueues) Unblock(Strategy, int) error {
	q.unblock()
	return nil
}

type memoryWorker struct {
	queues *memoryQueues
	lane   Strategy
}

func (memoryWorker) Acknowledge(Job) error { return nil }
func (memoryWorker) Close()                {}

func (w memoryWorker) RoundTrip(c Command, timeout time.Duration) (Job, bool, error) {
	source := w.queues.jobs[w.lane]
	if c == WaitNotification {
		source = w.queues.notifications
	}
	select {
	case job := <-source:
		return job, true, nil
	default:
	}
	if c != Move {
		select {
		case job := <-source:
			return job, true, nil
		case <-time.After(timeout):
		case <-w.queues.unblocked:
		}
	}
	return Job{}, false, nil
}

// collectRoundTripTimes returns the completion times of a lane's round trips, and each job's pickup time. It omits the
// workers' indexes, because simultaneous workers run in any order.
func collectRoundTripTimes(lane trace.Lane) (roundTrips []time.Duration, pickups map[int64]time.Duration) {
	pickups = map[int64]time.Duration{}
	for _, roundTrip := range RoundTripsOf(&lane) {
		roundTrips = append(roundTrips, roundTrip.ReceiveTime)
		if roundTrip.HasJob() {
			pickups[roundTrip.JobNumber] = roundTrip.PickupTime
		}
	}
	return roundTrips, pickups
}

func TestRunMatchesModelTiming(t *testing.T) {
	for seed := range limitSeedCount(16) {
		plan := newPollPlan(Loop(seed%2), 1+int(seed/4), 130*ms, 20*time.Second+ms/3)
		plan.Seed = seed
		rule.UpdateParams(&plan.Knobs, func(p *Params) { p.Stagger = seed/2%2 == 1 })
		plan.Jitter.Share = 0.5
		plan.Changes = []rule.Change{
			{At: 5*time.Second + ms/7, Turn: newConfigUpdater(func(cfg *Config) { cfg.Interval = 70 * ms })},
			{At: 9*time.Second + ms/7, Turn: newConfigUpdater(func(cfg *Config) { cfg.Rate = rule.PerSecond(5) }), Stall: 300 * ms},
			{At: 13*time.Second + ms/7, Turn: newConfigUpdater(func(cfg *Config) { cfg.Stagger = !cfg.Stagger })},
			{At: 14*time.Second + ms/7, Turn: newConfigUpdater(func(cfg *Config) { cfg.BlockTimeout = 310 * ms })},
		}
		if ConfigOf(plan.Knobs).Workers == 1 { // workers that start simultaneously would exit in a nondeterministic order
			for i, workers := range []int{2, 3, 1, 2, 1} {
				// No change falls in the last 2 ms of a sleep, which a real worker does not interrupt.
				at := 15*time.Second + time.Duration(i)*(910*ms+ms/11)
				plan.Changes = append(plan.Changes, rule.Change{At: at, Turn: newConfigUpdater(func(cfg *Config) { cfg.Workers = workers })})
			}
		}
		model := sim.Simulate(NewModel(plan), rule.Never, trace.HistoryDuration)
		synctest.Test(t, func(t *testing.T) {
			run := Start(t.Context(), plan, newMemoryQueues())
			<-run.Done()
			if err := run.Trace().Err; err != nil {
				t.Fatal(err)
			}
			for i, lane := range run.Trace().Lanes {
				roundTrips, pickups := collectRoundTripTimes(lane)
				expectedRoundTrips, expectedPickups := collectRoundTripTimes(model.Lanes[i])
				if len(pickups) < 20 || !maps.Equal(pickups, expectedPickups) || !slices.Equal(roundTrips, expectedRoundTrips) {
					t.Errorf("seed %d, %s: %+v, but the model has %+v", seed, lane.Name, lane.Head.Counts, model.Lanes[i].Head.Counts)
				}
			}
		})
	}
}

// A hookedTimer calls beforeLongWait the first time that it is set for more than a minute.
type hookedTimer struct {
	clock.Timer
	once           sync.Once
	beforeLongWait func()
}

func (a *hookedTimer) Set(after time.Duration) {
	if after > time.Minute {
		a.once.Do(a.beforeLongWait)
	}
	a.Timer.Set(after)
}

func TestApplyWakesProducerDuringTimerReset(t *testing.T) {
	plan := newPollPlan(UntilEmpty, 1, 0, 0)
	plan.Rate = rule.Every(1, time.Hour)
	plan.Arrivals = rule.Even
	run := newRun(t.Context(), plan, newMemoryQueues())
	applied := make(chan struct{})
	run.timer = &hookedTimer{Timer: run.timer, beforeLongWait: func() {
		go func() {
			defer close(applied)
			run.Apply(rule.Change{Turn: newConfigUpdater(func(cfg *Config) { cfg.Rate = rule.PerSecond(100) })})
		}()
		select {
		case <-applied:
		case <-time.After(50 * ms): // Apply is blocked on the run's lock
		}
	}}
	go run.run(t.Context())
	<-applied
	countPushed := func() int64 { return run.Trace().Lanes[Poll].Head.Due }
	for deadline := time.Now().Add(20 * time.Second); countPushed() < 3 && time.Now().Before(deadline); {
		time.Sleep(ms)
	}
	if countPushed() < 3 {
		t.Errorf("only %d jobs were pushed", countPushed())
	}
	run.Stop()
	<-run.Done()
}
