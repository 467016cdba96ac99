package overload

import (
	"math"
	"time"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/memo"
	"github.com/takt/takt/engine/rule"
)

// A CurvePoint is the mean response time at one utilization.
type CurvePoint struct {
	Utilization      float64
	MeanResponseTime time.Duration
}

// A Curve is a server's mean response time against utilization, with no stall, timeout or retry.
type Curve struct {
	Formula string       // the formula at the highest utilization; empty for a measured curve
	IsExact bool         // Formula is not an approximation
	Points  []CurvePoint // in order of increasing utilization
}

// curveWorkPerWorker scales the time of a curve's server, so that it has the same small number of frames under any knobs.
const curveWorkPerWorker = 10 * time.Microsecond

// A curveQuery is the cache key of a curve. It has only the knobs that determine the curve's shape.
type curveQuery struct {
	config   Config
	arrivals rule.Arrivals
}

var (
	predictedCurves = memo.New(curveQuery.predictCurve)
	measuredCurves  = memo.New(curveQuery.measureCurve)
)

func newCurveQuery(config Config, arrivals rule.Arrivals) curveQuery {
	// The order of the queue does not affect the mean.
	queue := rule.QueuePolicy{IsBounded: config.Queue.IsBounded, MaxLength: config.Queue.MaxLength}
	return curveQuery{Config{
		Work:   time.Duration(config.Workers) * curveWorkPerWorker,
		Jitter: rule.Jitter{Share: config.computeMaxJitter() / config.Work.Seconds()},
		Params: Params{Workers: config.Workers, Distribution: config.Distribution, Queue: queue},
	}, arrivals}
}

// HasCurve reports whether the capacity is positive and finite, so that utilization is defined.
func (c *Config) HasCurve() bool { return c.Workers > 0 && c.Work > 0 }

// PredictCurve returns the curve of [Predict] below 100% utilization. It ignores config.Rate.
func PredictCurve(config Config, arrivals rule.Arrivals) Curve {
	if !config.HasCurve() {
		return Curve{}
	}
	return predictedCurves.Get(newCurveQuery(config, arrivals)).rescale(&config)
}

// MeasureCurve returns a curve from short simulations with a fixed seed, and whether it is available. It ignores
// config.Rate. If isNonBlocking is set, a curve that is not cached is computed in the background.
func MeasureCurve(config Config, arrivals rule.Arrivals, isNonBlocking bool) (Curve, bool) {
	if !config.HasCurve() {
		return Curve{}, true
	}
	query := newCurveQuery(config, arrivals)
	if isNonBlocking {
		curve, isAvailable := measuredCurves.TryGet(query)
		return curve.rescale(&config), isAvailable
	}
	return measuredCurves.Get(query).rescale(&config), true
}

// BackgroundResultCount returns the number of results computed in the background. A paused screen should redraw when it increases.
func BackgroundResultCount() int64 { return memo.BackgroundResultCount() }

// rescale returns a copy of a query's curve for the service time in config.
func (c Curve) rescale(config *Config) Curve {
	factor := float64(config.Work) / float64(time.Duration(config.Workers)*curveWorkPerWorker)
	points := make([]CurvePoint, len(c.Points))
	for i, point := range c.Points {
		points[i] = CurvePoint{point.Utilization, time.Duration(math.Round(min(float64(point.MeanResponseTime)*factor, float64(rule.Never/2))))}
	}
	c.Points = points
	return c
}

// buildConfig returns the query's knobs with the rate that gives utilization.
func (q curveQuery) buildConfig(utilization float64) Config {
	config := q.config
	config.Rate = rule.PerSecond(int64(math.Round(utilization * config.Capacity())))
	return config
}

func (q curveQuery) predictCurve() (curve Curve) {
	const pointCount = 64
	for i := range pointCount {
		utilization := 1 - math.Pow(1-float64(i)/pointCount, 2) // denser where the curve is steep
		if p := Predict(q.buildConfig(utilization), q.arrivals); p.MeanResponseTime.Applies {
			curve.Formula, curve.IsExact = p.Formula, p.MeanResponseTime.IsExact
			curve.Points = append(curve.Points, CurvePoint{utilization, p.MeanResponseTime.Value})
		}
	}
	return curve
}

func (q curveQuery) measureCurve() (curve Curve) {
	for _, utilization := range []float64{0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95} {
		config := q.buildConfig(utilization)
		// The mean converges more slowly near capacity.
		requestCount := int64(max(3000/(1-utilization), 10*float64(config.Workers)))
		s := newSystem("curve", engine.Plan{Knobs: config.Knobs(), Arrivals: q.arrivals, Seed: 1})
		s.stepUntil(config.Rate.Due(requestCount))
		curve.Points = append(curve.Points, CurvePoint{utilization, s.takeSnapshot(s.now).Measured.MeanResponseTime})
	}
	return curve
}
