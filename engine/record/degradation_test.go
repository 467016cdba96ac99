package record

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

func newPlanWithTimeout(perSecond int64, duration time.Duration) engine.Plan {
	plan := newSteadyPlan(perSecond, duration)
	plan.Timeout = 30 * time.Second
	return plan
}

// truncateRecording returns the header of recording and the frames that end by the time at.
func truncateRecording(recording string, at time.Duration) string {
	lines := strings.SplitAfter(recording, "\n")
	return strings.Join(lines[:1+at/trace.FrameDuration], "")
}

func evaluateGate(t *testing.T, final *trace.Trace, gateText string) trace.Verdict {
	t.Helper()
	gate, err := trace.ParseGate(gateText)
	if err != nil {
		t.Fatal(err)
	}
	verdicts, err := final.JudgeRecording([]trace.Gate{gate})
	if err != nil {
		t.Fatal(err)
	}
	return verdicts[0]
}

func TestSuccessRateIsCompletionRate(t *testing.T) {
	const duration = 4 * time.Second
	isLast := func(arrival time.Duration) bool { return arrival > duration-15*ms }
	for name, c := range map[string]struct {
		service  enginetest.ServiceBehavior
		expected float64
	}{
		"FIFO overload":    {newFIFOQueue(50), 50},
		"slight overload":  {newFIFOQueue(85), 85},
		"LIFO overload":    {newLIFOQueue(50, duration), 50},
		"constant latency": {newConstantLatencyService(2 * time.Second), 90},
		"random latency":   {newRandomLatencyService(1, 2*time.Second), 90},
		"one slow request": {newDegradedService(isLast, newConstantLatencyService(20*time.Second)), 90},
		"one hung request": {newDegradedService(isLast, hangForever), 90},
	} {
		if testing.Short() && !strings.HasPrefix(name, "FIFO") {
			continue
		}
		recording, _ := recordService(t, newPlanWithTimeout(90, duration), c.service, 0)
		withoutRevision := strings.Replace(recording, `"revision":1,`, "", 1)
		for _, text := range []string{recording, withoutRevision} {
			if actual := openRecording(t, text).ReadFinalTrace().FinalAccounts()[0].Succeeded; math.Abs(actual-c.expected) > 0.015*c.expected {
				t.Errorf("%s: %.2f successes per second, expected %v", name, actual, c.expected)
			}
		}
	}
}

func TestVersion2RecordingMigratesSuccessRate(t *testing.T) {
	data, err := os.ReadFile("testdata/version-2-overload.takt") // 90/s for 2 s, on a server that completes 50/s
	if err != nil {
		t.Fatal(err)
	}
	final := openRecording(t, string(data)).ReadFinalTrace()
	if total := final.FinalAccounts()[0]; final.Err != nil || total.OK != 180 || math.Abs(total.Succeeded-50) > 2 {
		t.Errorf("%d successes at %.2f/s, error %v; expected 180 at 50/s", total.OK, total.Succeeded, final.Err)
	}
}

func TestSuccessRateReflectsOverloadedGroup(t *testing.T) {
	plan := newPlanWithTimeout(100, 4*time.Second)
	plan.Mix, _ = rule.NewMix(rule.Group{Name: "read", Weight: 9}, rule.Group{Name: "write", Weight: 1})
	isWrite := func(arrival time.Duration) bool { return plan.Mix.GroupIndexOf(int64(arrival/(10*ms))) == 1 }
	recording, _ := recordService(t, plan, newDegradedService(isWrite, newFIFOQueue(5)), 0)
	final := openRecording(t, recording).ReadFinalTrace()
	if write, read := evaluateGate(t, final, "write.rate<6"), evaluateGate(t, final, "read.rate<99%"); !write.Failed || read.Failed {
		t.Errorf("write: %+v, read: %+v", write, read)
	}
}

func TestTruncatedRecordingCountsOverdueRequests(t *testing.T) {
	plan := newPlanWithTimeout(20, 10*time.Second)
	plan.Mix, _ = rule.NewMix(rule.Group{Name: "a", Weight: 1}, rule.Group{Name: "b", Weight: 1})
	for name, c := range map[string]struct {
		service  enginetest.ServiceBehavior
		expected map[string]bool // whether each gate must fail
	}{
		"hang": {
			newDegradedService(func(arrival time.Duration) bool { return arrival > 2*time.Second }, hangForever),
			map[string]bool{"max>1s": true, "errors>1%": true, "rate<95%": true, "rate<15": true, "a.p90>1s": true, "b.errors>1%": true},
		},
		"one hung request": {
			newDegradedService(func(arrival time.Duration) bool { return arrival == 2*time.Second }, hangForever),
			map[string]bool{"max>1s": true, "errors>1%": false, "p99>1s": false},
		},
		"healthy": {
			newConstantLatencyService(800 * ms),
			map[string]bool{"max>1s": false, "errors>0": false, "rate<95%": false, "a.max>1s": false},
		},
	} {
		recording, _ := recordService(t, plan, c.service, 0)
		final := openRecording(t, truncateRecording(recording, 7300*ms)).ReadFinalTrace()
		for gate, expected := range c.expected {
			if verdict := evaluateGate(t, final, gate); verdict.Failed != expected {
				t.Errorf("%s: %+v", name, verdict)
			}
		}
	}
}

func TestReaderReportsMissingFrames(t *testing.T) {
	recording, _ := recordService(t, newPlanWithTimeout(20, time.Second), newConstantLatencyService(ms), 0)
	lines := strings.SplitAfter(recording, "\n")
	for index := range len(lines) - 2 {
		r := openRecording(t, recording)
		if index > 0 {
			r = openRecording(t, strings.Join(slices.Delete(slices.Clone(lines), index, index+1), ""))
		}
		r.ReadFinalTrace()
		// The final line covers the same time as the frame before it, so removing that frame leaves no gap.
		if expected := index > 0 && index < len(lines)-3; expected && r.CheckMissingFrames() == nil || index == 0 && r.CheckMissingFrames() != nil {
			t.Errorf("without line %d, Gaps returns %v", index+1, r.CheckMissingFrames())
		}
	}
}

// generateDegradedService returns a random kind of degraded service, sized for a load of perSecond over duration.
func generateDegradedService(random *rand.Rand, perSecond int, duration time.Duration) (name string, newService func() enginetest.ServiceBehavior) {
	onset := time.Duration(random.Float64() * 0.8 * float64(duration))
	latency := 200*ms + time.Duration(random.Int64N(int64(3*time.Second)))
	period := 300*ms + time.Duration(random.Int64N(int64(time.Second)))
	capacity := int(float64(perSecond) * (0.3 + 0.6*random.Float64()))
	isAfterOnset := func(arrival time.Duration) bool { return arrival >= onset }
	services := map[string]func() enginetest.ServiceBehavior{
		"step": func() enginetest.ServiceBehavior {
			return newDegradedService(isAfterOnset, newConstantLatencyService(latency))
		},
		"queue": func() enginetest.ServiceBehavior { return newDegradedService(isAfterOnset, newFIFOQueue(capacity)) },
		"lifo":  func() enginetest.ServiceBehavior { return newLIFOQueue(capacity, duration) },
		"drift": func() enginetest.ServiceBehavior {
			return func(arrival time.Duration, _ int64) (time.Duration, engine.Outcome) {
				return ms + time.Duration(float64(latency)*float64(arrival)/float64(duration)), enginetest.StatusOK
			}
		},
		"flapping": func() enginetest.ServiceBehavior {
			return newDegradedService(func(arrival time.Duration) bool { return arrival/period%2 == 1 }, newConstantLatencyService(latency))
		},
		"outage": func() enginetest.ServiceBehavior {
			return newDegradedService(func(arrival time.Duration) bool { return arrival >= onset && arrival < onset+latency }, newTokenBucket(0, 0))
		},
		"hang": func() enginetest.ServiceBehavior { return newDegradedService(isAfterOnset, hangForever) },
		"token bucket": func() enginetest.ServiceBehavior {
			return newTokenBucket(float64(capacity), float64(perSecond)*onset.Seconds()/4)
		},
	}
	names := []string{"step", "queue", "lifo", "drift", "flapping", "outage", "hang", "token bucket"}
	name = names[random.IntN(len(names))]
	return name, services[name]
}

// findPeakRate returns the highest success rate before truncateAt, in any window of length span or averaged over a longer
// time. In a truncated run, the window is shortened by the time to the first success.
func findPeakRate(log []serviceLogEntry, span, truncateAt time.Duration) float64 {
	var ends []time.Duration
	for _, line := range log {
		if line.isOK && line.endTime < truncateAt {
			ends = append(ends, line.endTime)
		}
	}
	slices.Sort(ends)
	if truncateAt != rule.Never && len(ends) > 0 {
		span -= ends[0]
	}
	peakCount := 0
	for first, startIndex := range ends {
		last, _ := slices.BinarySearch(ends, startIndex+span)
		peakCount = max(peakCount, last-first)
	}
	peakRate := float64(peakCount) / span.Seconds()
	for i, end := range ends {
		peakRate = max(peakRate, float64(i+1)/max(span, end-ends[0]).Seconds())
	}
	return peakRate
}

// findViolatedGates returns gates that the replicas' logs clearly violate by truncateAt, under a load of perSecond for span.
func findViolatedGates(logs [][]serviceLogEntry, perSecond int, span, truncateAt time.Duration) (gates []string) {
	var latencies []time.Duration // an unanswered request counts with its age
	errorCount := 0
	for _, line := range slices.Concat(logs...) {
		if line.arrivalTime >= truncateAt {
			continue
		}
		latencies = append(latencies, min(line.endTime, truncateAt)-line.arrivalTime)
		if !line.isOK && line.endTime < truncateAt || line.endTime == rule.Never && truncateAt-line.arrivalTime > time.Second {
			errorCount++
		}
	}
	slices.Sort(latencies)
	for _, percentile := range []int{50, 90, 99, 100} {
		// The margin is a tenth of the tail, and half the latency.
		rank := (len(latencies) - 1) * (percentile*11 - 100) / 1000
		if latency := min(latencies[rank], time.Minute); latency > 300*ms {
			gates = append(gates, fmt.Sprintf("p%d>%s", percentile, latency/2))
		}
	}
	if errorCount > 5 {
		gates = append(gates, fmt.Sprintf("errors>%d", errorCount*3/4), fmt.Sprintf("errors>%.2f%%", 75*float64(errorCount)/float64(len(latencies))))
	}
	limit := 0.1 * float64(perSecond) // the margin
	for _, log := range logs {
		limit += findPeakRate(log, span, truncateAt)
	}
	if limit < float64(perSecond) {
		gates = append(gates, fmt.Sprintf("rate<%.1f", limit), fmt.Sprintf("rate<%.1f%%", 100*limit/float64(perSecond)))
	}
	return gates
}

func TestGateFailsWhenServiceLogShowsViolation(t *testing.T) {
	seedCount, checkCount := 150, 0
	if testing.Short() {
		seedCount = 3
	}
	for seed := range seedCount {
		random := rand.New(rand.NewPCG(uint64(seed), 23))
		perSecond := 20 + 2*random.IntN(50)
		duration := time.Duration(4+random.IntN(7)) * time.Second
		plan := newPlanWithTimeout(int64(perSecond), duration)
		check := func(variant string, final *trace.Trace, span, truncateAt time.Duration, logs ...[]serviceLogEntry) {
			for _, gate := range findViolatedGates(logs, perSecond, span, truncateAt) {
				checkCount++
				if verdict := evaluateGate(t, final, gate); !verdict.Failed {
					t.Errorf("seed %d, %s, %d/s for %s: %+v", seed, variant, perSecond, span, verdict)
				}
			}
		}

		name, newService := generateDegradedService(random, perSecond, duration)
		recording, log := recordService(t, plan, newService(), 0)
		check(name, openRecording(t, recording).ReadFinalTrace(), duration, rule.Never, log)

		truncateAt := (duration/2 + time.Duration(random.Int64N(int64(duration/2)))).Truncate(trace.FrameDuration)
		check(name+", truncated", openRecording(t, truncateRecording(recording, truncateAt)).ReadFinalTrace(), truncateAt, truncateAt, log)

		// Each shard has a replica of the service, and the second may be stopped early.
		name, newService = generateDegradedService(random, perSecond/2, duration)
		plan.Shard = rule.Shard{Index: 0, Count: 2}
		first, firstLog := recordService(t, plan, newService(), 0)
		plan.Shard.Index = 1
		second, secondLog := recordService(t, plan, newConstantLatencyService(5*ms), time.Duration(random.IntN(4))*duration/4)
		check(name+", merged", mergeRecordings(t, first, second), duration, rule.Never, firstLog, secondLog)
	}
	if checkCount < 5*seedCount {
		t.Errorf("only %d gates were violated in %d seeds", checkCount, seedCount)
	}
}

func TestMergeCountsUnsentRequestsOfStoppedShard(t *testing.T) {
	plan := newPlanWithTimeout(100, 4*time.Second)
	plan.Shard = rule.Shard{Index: 0, Count: 2}
	complete, _ := recordService(t, plan, newConstantLatencyService(ms), 0)
	plan.Shard.Index = 1
	stopped, _ := recordService(t, plan, newConstantLatencyService(ms), 500*ms)
	for name, c := range map[string]struct {
		recordings []string
		okRate     float64
	}{
		"stopped":   {[]string{complete, stopped}, 56.25},
		"truncated": {[]string{complete, truncateRecording(stopped, 400*ms)}, 55},
		"missing":   {[]string{complete}, 50},
	} {
		final := mergeRecordings(t, c.recordings...)
		total := final.FinalAccounts()[0]
		if total.Due != 400 || math.Abs(total.Asked-100) > 0.1 || math.Abs(total.Succeeded-c.okRate) > 0.5 || !evaluateGate(t, final, "rate<60%").Failed || evaluateGate(t, final, "rate<49%").Failed {
			t.Errorf("%s: %+v, %+v; expected 400 due and %v successes per second", name, total.Counts, total.Rates, c.okRate)
		}
	}
}
