package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/report/table"
)

var overloadReporter = Reporter{
	Kind: kinds.Overload,
	Simulate: func(s Simulation) error {
		return s.PrintReport(Overload{Trace: s.Run(overload.NewSingleModel(s.Plan)), Settings: s.Settings})
	},
	NewJobReport: func(s *scenarios.Settings, j job.Job) Report {
		return Overload{Trace: j.Trace(), Settings: s, ServerURL: j.Name()}
	},
}

// Overload is the report of the overload lesson.
type Overload struct {
	Trace     *trace.Trace
	Settings  *scenarios.Settings
	ServerURL string // "" for a simulation
}

func (o Overload) finalSnapshot() overload.Snapshot {
	return overload.SnapshotOf(o.Trace.Lanes[0].Head)
}

func (o Overload) finalConfig() overload.Config {
	return overload.ConfigOf(o.Trace.KnobsAt(o.Trace.Now))
}

func (o Overload) history() overload.History { return overload.HistoryOf(&o.Trace.Lanes[0]) }

// isDisturbed reports whether the run had a stall or a burst.
func (o Overload) isDisturbed() bool {
	isInitialBurst := func(c rule.Change) bool { return c.At == 0 && c.Burst > 0 }
	return o.finalSnapshot().Recovery.DisturbanceEnd > 0 || slices.ContainsFunc(o.Settings.Changes, isInitialBurst)
}

// computePrediction returns the steady state of the run. No formula applies after a stall, a burst or a change of knobs.
func (o Overload) computePrediction() overload.Prediction {
	if final := o.finalSnapshot(); o.isDisturbed() || final.Measured.Duration < final.At || o.finalConfig().Rate != o.Settings.Rate {
		return overload.Prediction{}
	}
	return overload.Predict(o.finalConfig(), o.Settings.Arrivals)
}

// Text implements [Report].
func (o Overload) Text() string {
	final, config := o.finalSnapshot(), o.finalConfig()
	clock := "on the virtual clock"
	if o.ServerURL != "" {
		clock = "on " + o.ServerURL
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s in %s %s: %s ok, %s failed, %s pending.\n", format.Plural(final.Requests, "request"), format.Duration(o.Trace.Now),
		clock, format.Integer(final.OK), format.Integer(final.Failed), format.Integer(final.Pending()))
	if final.Requests == 0 {
		return text.String()
	}
	if config.Work > 0 {
		fmt.Fprintf(&text, "Capacity is %s: %s with a mean service time of %s.\n",
			format.Rate(config.Capacity()), format.Plural(int64(config.Workers), "worker"), format.Duration(config.Work))
	}
	latency := newStatisticsTable(Statistics, "")
	latency.AddRow(buildStatisticsRow(Statistics, o.finalSnapshot().Response, table.Text("latency"))...)
	text.WriteString(table.RenderNonEmpty(table.Table.Text, o.buildTimelineTable(), latency))
	text.WriteString("\n" + strings.Join(o.listConclusions(), "\n") + "\n")
	return text.String()
}

// buildTimelineTable returns the counts in equal intervals of the run, and the queue length at the end of each.
func (o Overload) buildTimelineTable() table.Table {
	const maxRows = 15
	seconds := o.history().Seconds
	timeline := table.New("seconds", "requests", "attempts", "ok", "wasted", "rejected", "queue")
	start := 0
	for interval := range slices.Chunk(seconds, max((len(seconds)+maxRows-1)/maxRows, 1)) {
		sum := sumSeconds(interval)
		timeline.AddRow(table.Text(fmt.Sprintf("%d-%d", start, start+len(interval))), table.Count(sum.Requests), table.Count(sum.Attempts),
			table.Count(sum.OK), table.Count(sum.Wasted), table.Count(sum.Rejected), table.Count(int64(sum.QueueLength)))
		start += len(interval)
	}
	return timeline
}

// sumSeconds returns the sum of the counts in seconds, with the last queue length.
func sumSeconds(seconds []overload.Second) (sum overload.Second) {
	for _, s := range seconds {
		sum.Requests += s.Requests
		sum.Attempts += s.Attempts
		sum.OK += s.OK
		sum.Wasted += s.Wasted
		sum.Rejected += s.Rejected
		sum.QueueLength = s.QueueLength
	}
	return sum
}

// JSON implements [Report].
func (o Overload) JSON() ([]byte, error) {
	type predictionJSON struct {
		MeanResponseTime jsonNumber     `json:"response_mean_ms"`
		RejectedFraction jsonNumber     `json:"rejected_fraction"`
		Formula          nullableString `json:"formula"`
		IsExact          bool           `json:"exact"`
	}
	type secondJSON struct {
		Requests    int64 `json:"requests"`
		Attempts    int64 `json:"attempts"`
		OK          int64 `json:"ok"`
		Wasted      int64 `json:"wasted"`
		Rejected    int64 `json:"rejected"`
		QueueLength int   `json:"queue"`
	}
	final, config, history, prediction := o.finalSnapshot(), o.finalConfig(), o.history(), o.computePrediction()
	seconds := make([]secondJSON, len(history.Seconds))
	for i, second := range history.Seconds {
		seconds[i] = secondJSON(second)
	}
	response, rejected := prediction.MeanResponseTime, prediction.RejectedFraction
	predicted := predictionJSON{
		MeanResponseTime: numberOrNull(response.Applies, toMilliseconds(response.Value)),
		RejectedFraction: numberOrNull(rejected.Applies, jsonNumber(rejected.Value)),
	}
	if response.Applies {
		predicted.Formula, predicted.IsExact = nullableString(prediction.Formula), response.IsExact
	}
	var limitedBy nullableString
	if o.Trace.Slowed {
		limitedBy = nullableString(rule.ByGenerator.String())
	}
	return marshalIndented(struct {
		Server               nullableString   `json:"server"`
		LimitedBy            nullableString   `json:"limited_by"`
		Duration             jsonNumber       `json:"duration_s"`
		Interrupted          bool             `json:"interrupted"`
		Capacity             jsonNumber       `json:"capacity_per_s"`
		Requests             int64            `json:"requests"`
		OK                   int64            `json:"ok"`
		Failed               int64            `json:"failed"`
		Pending              int64            `json:"pending"`
		Attempts             int64            `json:"attempts"`
		Rejected             int64            `json:"rejected"`
		TimedOut             int64            `json:"timed_out"`
		Wasted               int64            `json:"wasted"`
		DeniedRetries        int64            `json:"retries_denied"`
		HasReachedQueueLimit bool             `json:"queue_limit_reached"`
		Response             distributionJSON `json:"response_ms"`
		IsCollapsed          bool             `json:"collapsed"`
		RecoveryTime         jsonNumber       `json:"recovered_after_s"`
		Predicted            predictionJSON   `json:"predicted"`
		Seconds              []secondJSON     `json:"seconds"`
	}{
		Server: nullableString(o.ServerURL), LimitedBy: limitedBy,
		Duration: jsonNumber(o.Trace.Now.Seconds()), Interrupted: o.Trace.Interrupted, Capacity: jsonNumber(config.Capacity()),
		Requests: final.Requests, OK: final.OK, Failed: final.Failed, Pending: final.Pending(),
		Attempts: final.Attempts, Rejected: final.Rejected, TimedOut: final.TimedOut, Wasted: final.Wasted, DeniedRetries: final.DeniedRetries,
		HasReachedQueueLimit: final.HasReachedQueueLimit, Response: newDistributionJSON(final.Response),
		IsCollapsed:  final.Recovery.Health == overload.Collapsed,
		RecoveryTime: numberOrNull(final.Recovery.Health == overload.Recovered && o.isDisturbed(), jsonNumber(final.Recovery.Duration.Seconds())),
		Predicted:    predicted, Seconds: seconds,
	})
}
