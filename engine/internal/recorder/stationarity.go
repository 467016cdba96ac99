package recorder

import (
	"math"
	"time"
)

// A stationarityTest detects whether latency depends on an item's due time. The zero value is ready to use.
//
// It uses the logarithm of latency, so that a few outliers cannot mask a change. A linear regression detects drift in
// small samples, and an analysis of variance over ranges of due time detects step changes and oscillation.
type stationarityTest struct {
	count, sumX, sumY, sumXX, sumXY, sumYY float64 // weighted sums of due time x and log latency y

	bins     [32]latencyBin
	binShift uint // bin i has the due times t with t >> binShift == i
}

// A latencyBin holds the number of items in a range of due times, and the sum of their log latencies.
type latencyBin struct{ count, logLatencySum float64 }

// addSamples records count items with the given due time and latency.
func (s *stationarityTest) addSamples(due, latency time.Duration, count float64) {
	due = max(due, 0)
	x, y := float64(due), approximateLog2(float64(latency+1))
	s.count += count
	s.sumX += count * x
	s.sumY += count * y
	s.sumXX += count * x * x
	s.sumXY += count * x * y
	s.sumYY += count * y * y
	for due>>s.binShift >= time.Duration(len(s.bins)) {
		s.widenBins()
	}
	bin := &s.bins[due>>s.binShift]
	bin.count += count
	bin.logLatencySum += count * y
}

func (s *stationarityTest) widenBins() {
	narrow := s.bins
	clear(s.bins[:])
	for i, bin := range narrow {
		s.bins[i/2].count += bin.count
		s.bins[i/2].logLatencySum += bin.logLatencySum
	}
	s.binShift++
}

// approximateLog2 returns log2(x) to within 0.09 for x >= 1, computed from the bits of x.
func approximateLog2(x float64) float64 {
	const mantissaScale, exponentBias = 1 << 52, 1023
	return float64(int64(math.Float64bits(x)))/mantissaScale - exponentBias
}

// isNonStationary reports whether latency has a statistically significant dependence on due time.
func (s *stationarityTest) isNonStationary() bool {
	const minCount, minVariance = 5, 1e-6 // a smaller variance is rounding error
	if s.count < minCount {
		return false
	}
	totalSquares := s.sumYY - s.sumY*s.sumY/s.count
	return totalSquares > minVariance*s.count && (s.hasTrend(totalSquares) || s.hasDifferentBinMeans(totalSquares))
}

// hasTrend reports whether the regression's slope is over three standard errors from 0.
func (s *stationarityTest) hasTrend(totalSquares float64) bool {
	const standardErrors = 3
	xx := s.sumXX - s.sumX*s.sumX/s.count
	xy := s.sumXY - s.sumX*s.sumY/s.count
	return xy*xy*(s.count-2) > standardErrors*standardErrors*(xx*totalSquares-xy*xy)
}

// hasDifferentBinMeans reports whether the F statistic of the bins exceeds 4, a significance level of at most about 1%. It widens
// the bins in a copy of s until they average minCountPerBin items.
func (s stationarityTest) hasDifferentBinMeans(totalSquares float64) bool {
	const minFStatistic, minCountPerBin, minBinCount = 4, 3, 8
	for ; ; s.widenBins() {
		binCount, betweenSquares := 0.0, -s.sumY*s.sumY/s.count
		for _, bin := range s.bins {
			if bin.count > 0 {
				binCount++
				betweenSquares += bin.logLatencySum * bin.logLatencySum / bin.count
			}
		}
		if binCount < minBinCount {
			return false
		}
		if s.count >= minCountPerBin*binCount {
			return betweenSquares*(s.count-binCount) > minFStatistic*(totalSquares-betweenSquares)*(binCount-1)
		}
	}
}
