package search

import (
	"math"
	"time"

	"github.com/takt/takt/engine/trace"
)

const (
	// MinGateSamples is the number of samples of a named request that the confirmation stage needs to evaluate a gate on it.
	MinGateSamples = 5
	// maxConfirmExtensionFactor is the factor by which a confirmation stage may be extended to reach MinGateSamples.
	maxConfirmExtensionFactor = 10
)

// countRequiredRequests returns the total number of requests that includes MinGateSamples for each of the gates.
func (c Config) countRequiredRequests(gates []trace.Gate) (count int64) {
	groups := c.Mix.Groups()
	var totalWeight int64
	for _, group := range groups {
		totalWeight += int64(group.Weight)
	}
	for _, g := range gates {
		for _, group := range groups {
			if weight := int64(group.Weight); group.Name == g.Group() {
				// One extra sample allows for the uneven distribution within one cycle of the mix.
				count = max(count, ((MinGateSamples+1)*totalWeight+weight-1)/weight)
			}
		}
	}
	return count
}

// extendForRareRequests returns a confirmation trial that is long enough to evaluate every gate. It returns trial
// unchanged if the extension would exceed maxConfirmExtensionFactor.
func (c Config) extendForRareRequests(trial Trial) Trial {
	if count := c.countRequiredRequests(c.Gates); count <= maxConfirmExtensionFactor*trial.ItemCount {
		return newTrial(trial.Purpose, trial.Rate, trial.Duration, count)
	}
	return trial
}

// UnevaluatedGates returns the gates whose request the confirming stage sent fewer than [MinGateSamples] times.
func (r Result) UnevaluatedGates() (gates []trace.Gate) {
	best, _ := r.HighestPassedStage()
	for _, g := range r.Gates {
		if best.Purpose == PurposeConfirm && g.Group() != "" && best.FindStats(g.Group()).Due < MinGateSamples {
			gates = append(gates, g)
		}
	}
	return gates
}

// RequiredStageDuration returns a [Config.StageDuration] that would evaluate [Result.UnevaluatedGates] at the highest rate that passed.
func (r Result) RequiredStageDuration() time.Duration {
	best, _ := r.HighestPassedStage()
	seconds := float64(r.countRequiredRequests(r.Gates)) / best.Rate / confirmDurationFactor
	return time.Duration(math.Ceil(seconds)) * time.Second
}

// IsConfirmed reports whether a confirmation stage passed and evaluated every gate.
func (r Result) IsConfirmed() bool {
	best, _ := r.HighestPassedStage()
	return best.Purpose == PurposeConfirm && len(r.UnevaluatedGates()) == 0
}
