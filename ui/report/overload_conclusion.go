package report

import (
	"fmt"
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/rule"
)

// listConclusions returns the lines that say what happened. The run must have at least one request.
func (o Overload) listConclusions() []string {
	final := o.finalSnapshot()
	lines := []string{o.formatHealth(), o.formatCause(), fmt.Sprintf("Amplification is %sx: %s, %s timed out, %s rejected.",
		format.Number(float64(final.Attempts)/float64(final.Requests)), format.Plural(final.Attempts, "attempt"),
		format.Integer(final.TimedOut), format.Integer(final.Rejected))}
	if final.Wasted > 0 {
		lines = append(lines, fmt.Sprintf("Wasted work: %s of the %s attempts that the server completed had timed out.",
			format.Integer(final.Wasted), format.Integer(final.Wasted+final.OK)))
	}
	if final.DeniedRetries > 0 {
		lines = append(lines, fmt.Sprintf("The retry budget denied a retry to %s.", format.Plural(final.DeniedRetries, "request")))
	}
	if final.HasReachedQueueLimit {
		lines = append(lines, fmt.Sprintf("The queue reached takt's limit of %s attempts, and rejected further ones.", format.Integer(rule.MaxQueueLength)))
	}
	if o.Trace.Now.Seconds() > overload.MaxSeconds {
		lines = append(lines, fmt.Sprintf("The table covers only the first %s seconds.", format.Integer(overload.MaxSeconds)))
	}
	if o.Trace.Slowed {
		lines = append(lines, "takt fell behind the clock: some attempts reached the server late, which may have caused timeouts.")
	}
	if o.Trace.Interrupted {
		lines = append(lines, "Interrupted: these are the metrics so far.")
	}
	return slices.DeleteFunc(append(lines, o.formatPrediction()), func(line string) bool { return line == "" })
}

// formatHealth returns a sentence on whether goodput recovered, or "" if there is no stream of requests to keep up with.
func (o Overload) formatHealth() string {
	final, config := o.finalSnapshot(), o.finalConfig()
	recovery, disturbance := final.Recovery, "burst"
	if final.Stall.End > 0 && final.Stall.End == recovery.DisturbanceEnd {
		disturbance = "stall"
	}
	switch {
	case config.Rate == rule.Rate{}:
		return ""
	case recovery.Health == overload.Disturbed:
		return fmt.Sprintf("The run ended too soon to show whether goodput recovers from the %s.", disturbance)
	case recovery.Health == overload.Collapsed && o.isDisturbed():
		return fmt.Sprintf("Goodput collapsed, and had not recovered %s after the %s.", format.Duration(final.At-recovery.DisturbanceEnd), disturbance)
	case recovery.Health == overload.Collapsed:
		return "Goodput ended below 90% of the rate of new requests."
	case config.Utilization() > 1:
		return "" // formatCause reports it
	case recovery.Health == overload.Undisturbed:
		return "Goodput did not collapse."
	case !o.isDisturbed():
		return "Goodput fell below 90% of the rate of new requests, and recovered."
	case recovery.Duration == 0:
		return fmt.Sprintf("Goodput kept up with new requests immediately after the %s.", disturbance)
	}
	return fmt.Sprintf("Goodput recovered %s after the %s.", format.Duration(recovery.Duration), disturbance)
}

// formatCause returns why the server is overloaded at the end of the run, or "" if it is not or the cause is unknown.
func (o Overload) formatCause() string {
	const windowSeconds = 5
	config, seconds := o.finalConfig(), o.history().Seconds
	if config.Utilization() > 1 {
		return fmt.Sprintf("New requests alone exceed capacity: %s against %s.", format.Rate(config.Rate.PerSecond()), format.Rate(config.Capacity()))
	}
	end := int(o.Trace.Now.Seconds()) // excludes a partial second
	if o.finalSnapshot().Recovery.Health != overload.Collapsed || end <= windowSeconds || end > len(seconds) {
		return ""
	}
	recent := sumSeconds(seconds[end-windowSeconds : end])
	attemptRate := float64(recent.Attempts) / windowSeconds
	switch {
	case attemptRate > config.Capacity() && recent.Attempts > recent.Requests && recent.Wasted > recent.OK:
		return fmt.Sprintf("Retries sustain the overload (a metastable failure): %s became %s.", format.Rate(config.Rate.PerSecond()), format.Rate(attemptRate))
	case attemptRate < config.Capacity() && recent.QueueLength < seconds[end-windowSeconds-1].QueueLength:
		return fmt.Sprintf("The queue is draining: attempts arrive at %s, under the capacity of %s.", format.Rate(attemptRate), format.Rate(config.Capacity()))
	}
	return ""
}

// formatPrediction returns a sentence with the prediction of queueing theory, or "" if no formula applies.
func (o Overload) formatPrediction() string {
	prediction := o.computePrediction()
	response, rejected := prediction.MeanResponseTime, prediction.RejectedFraction
	if !response.Applies {
		return ""
	}
	latency := format.Duration(response.Value)
	if !response.IsExact {
		latency = "about " + latency
	}
	if rejected.Applies && rejected.Value > 0 {
		return fmt.Sprintf("Predicted (%s): a mean latency of %s, and %s rejected.", prediction.Formula, latency, format.Percent(rejected.Value))
	}
	return fmt.Sprintf("Predicted (%s): a mean latency of %s.", prediction.Formula, latency)
}
