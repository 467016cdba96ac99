// Package compare compares two recordings, and reports which changes in their metrics exceed the run-to-run noise.
package compare

import (
	"io"
	"time"

	"github.com/takt/takt/engine/record"
	"github.com/takt/takt/engine/trace"
)

// A Run holds the data from one recording that a comparison uses.
type Run struct {
	Name        string // the recording's file name
	Header      record.Header
	Trace       *trace.Trace // the final trace
	IsTruncated bool         // the recording lacks the run's final entry
	Total       GroupStats
	Groups      []GroupStats // one for each named request of a mix
}

// A GroupStats holds the statistics of all of a run's items, or of one named request.
type GroupStats struct {
	trace.Account
	// ResponseSummary summarizes the response times of the successes. It is set even for a version 1 recording, which has no
	// histogram.
	ResponseSummary trace.Distribution

	series *timeSeries
}

// Read reads the whole recording from input, in bounded memory. Its error messages are meant to be prefixed with name.
func Read(name string, input io.Reader) (*Run, error) {
	reader, err := record.NewReader(input)
	if err != nil {
		return nil, err
	}
	var h runHistory
	t := reader.Scan(h.addFrame)
	if t.Err != nil {
		return nil, t.Err
	}
	r := &Run{Name: name, Header: reader.Header, Trace: t, IsTruncated: reader.IsTruncated}
	accounts := t.FinalAccounts()
	r.Total = GroupStats{accounts[0], t.Lanes[0].Head.Summary.Response, &h.totalSeries}
	for i, a := range accounts[1:] {
		r.Groups = append(r.Groups, GroupStats{a, a.Response.Distribution(), h.flushGroupSeries(i)})
	}
	return r, nil
}

// HasHistogram reports whether p has a histogram of every success, so that any percentile can be computed.
func (p *GroupStats) HasHistogram() bool { return p.Response.Count() == p.OK }

// Percentile returns the given percentile (0 to 100) of the successes' response times, or false if the recording lacks it.
func (p *GroupStats) Percentile(percentile float64) (time.Duration, bool) {
	if p.HasHistogram() {
		return p.Response.Percentile(percentile), p.OK > 0
	}
	for storedPercentile, latency := range p.ResponseSummary.Percentiles() {
		if storedPercentile == percentile {
			return latency, true
		}
	}
	return 0, false
}
