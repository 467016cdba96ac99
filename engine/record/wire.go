package record

import (
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// The types in this file define the recording format. A type with the same fields as an engine type is converted directly,
// so a field that is added to the engine type is a compile error until it is also added here.

type headerJSON struct {
	Format    string        `json:"format"`
	Version   int           `json:"version"`
	Revision  int           `json:"revision,omitzero"`
	Target    string        `json:"target"`
	Title     string        `json:"title,omitzero"`
	StartTime time.Time     `json:"began"`
	Duration  time.Duration `json:"duration"`
	Count     int64         `json:"count"`
	Knobs     knobsJSON     `json:"knobs"`

	Settings           map[string]string `json:"settings,omitzero"`
	Gates              []string          `json:"gates,omitzero"`
	Shard              shardJSON         `json:"shard,omitzero"`
	ScheduledStartTime time.Time         `json:"start_at,omitzero"`
}

type shardJSON struct {
	Index int64 `json:"index"`
	Count int64 `json:"count"`
}

type knobsJSON struct {
	Rate           rule.Rate     `json:"rate"`
	MaxLag         time.Duration `json:"max_lag"`
	MaxOutstanding int           `json:"max_outstanding"`
	MaxQPS         int           `json:"max_qps"`
	Window         time.Duration `json:"window"`
	WorkDuration   time.Duration `json:"work,omitzero"`
	BatchSize      int           `json:"batch,omitzero"`
}

// A lineJSON is the JSON part of a frame's line. The frame's items follow it after a tab, so that a reader that needs only
// the totals can skip them.
type lineJSON struct {
	At time.Duration `json:"at"`
	countsJSON
	TargetRate      float64        `json:"asked"`
	ScheduleLag     time.Duration  `json:"behind"`
	MaxInFlightAge  time.Duration  `json:"oldest_in_flight,omitzero"`
	WindowCount     int            `json:"in_window"`
	MaxServiceTime  time.Duration  `json:"worst_service"`
	MaxResponseTime time.Duration  `json:"worst_response"`
	IsSampled       bool           `json:"sampled,omitzero"`
	Histograms      *timesJSON     `json:"times,omitzero"`
	Summary         *summaryJSON   `json:"summary"`
	Marks           []markJSON     `json:"marks,omitzero"`
	Accounts        []statsJSON    `json:"accounts,omitzero"`
	Result          *runResultJSON `json:"end,omitzero"`
}

type countsJSON struct {
	Due       int64 `json:"due"`
	Started   int64 `json:"started"`
	Skipped   int64 `json:"skipped"`
	OK        int64 `json:"ok"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
	Resent    int64 `json:"resent,omitzero"`
}

type timesJSON struct {
	Response trace.Histogram `json:"response,omitzero"`
	Service  trace.Histogram `json:"service,omitzero"`
	Failure  trace.Histogram `json:"failure,omitzero"`
}

type ratesJSON struct {
	Span      time.Duration `json:"span"`
	Asked     float64       `json:"asked"`
	Achieved  float64       `json:"achieved"`
	Succeeded float64       `json:"succeeded"`
	Delivered float64       `json:"delivered"`
}

type summaryJSON struct {
	ratesJSON
	LimitedBy    rule.Cause       `json:"limited_by"`
	GeneratorLag time.Duration    `json:"generator_lag,omitzero"`
	Response     distributionJSON `json:"response"`
	Service      distributionJSON `json:"service"`
	Lag          distributionJSON `json:"lag"`
	Failure      distributionJSON `json:"failure,omitzero"`
	Outcomes     []outcomeJSON    `json:"outcomes"`
}

type distributionJSON struct {
	Count int64         `json:"count"`
	Min   time.Duration `json:"min"`
	Mean  time.Duration `json:"mean"`
	P50   time.Duration `json:"p50"`
	P90   time.Duration `json:"p90"`
	P99   time.Duration `json:"p99"`
	P999  time.Duration `json:"p999"`
	Max   time.Duration `json:"max"`
}

type outcomeJSON struct {
	Name   string `json:"name"`
	Failed bool   `json:"failed"`
	Count  int64  `json:"count"`
}

type markJSON struct {
	At      time.Duration `json:"at"`
	Label   string        `json:"label,omitzero"`
	Caption string        `json:"say,omitzero"`
	Knobs   knobsJSON     `json:"knobs"`
	Ramp    rampJSON      `json:"ramp,omitzero"`
}

type rampJSON struct {
	From float64       `json:"from"`
	Over time.Duration `json:"over"`
}

type statsJSON struct {
	Name string        `json:"name,omitzero"`
	At   time.Duration `json:"at"`
	countsJSON
	ratesJSON
	timesJSON
	Lag      trace.Histogram `json:"lag,omitzero"`
	Outcomes []outcomeJSON   `json:"outcomes"`
}

type runResultJSON struct {
	Interrupted bool          `json:"interrupted"`
	Verdicts    []verdictJSON `json:"verdicts"`
	Traffic     *trafficJSON  `json:"traffic,omitzero"`
	Warmup      *countsJSON   `json:"warmup,omitzero"`
	Stages      []stageJSON   `json:"stages,omitzero"`
}

type stageJSON struct {
	From time.Duration `json:"from"`
	To   time.Duration `json:"to"`
	countsJSON
	TargetRate  float64         `json:"asked"`
	SuccessRate float64         `json:"succeeded"`
	Response    trace.Histogram `json:"response,omitzero"`
}

// A trafficJSON is a [trace.Traffic] without its error samples, because those contain text from the server.
type trafficJSON struct {
	Connections int64           `json:"connections"`
	BytesIn     int64           `json:"bytes_in"`
	BytesOut    int64           `json:"bytes_out"`
	DNS         trace.Histogram `json:"dns,omitzero"`
	Connect     trace.Histogram `json:"connect,omitzero"`
	TLS         trace.Histogram `json:"tls,omitzero"`
	FirstByte   trace.Histogram `json:"first_byte,omitzero"`
	Addresses   []addressJSON   `json:"addresses,omitempty"`
}

type addressJSON struct {
	Address        string `json:"address"`
	Connections    int64  `json:"connections"`
	FailedConnects int64  `json:"failed_connects,omitzero"`
}

type verdictJSON struct {
	Gate   string `json:"gate"`
	Failed bool   `json:"failed"`
	Found  string `json:"found"`
}

// mapSlice returns the result of convert for each element of list, or nil if list is empty.
func mapSlice[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}
