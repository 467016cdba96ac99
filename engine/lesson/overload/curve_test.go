package overload

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/rule"
)

func TestCurvesMatchPredictAndIgnoreTimeout(t *testing.T) {
	config := newDefaultConfig()
	config.Distribution = Exponential
	measured, _ := MeasureCurve(config, rule.Poisson, false)
	predicted := PredictCurve(config, rule.Poisson)
	if len(measured.Points) == 0 || predicted.Formula != "Erlang C" || !predicted.IsExact {
		t.Fatalf("measured %+v and predicted %+v, expected points and Erlang C", measured, predicted)
	}
	config.Timeout = 0
	for tolerance, curve := range map[float64]Curve{0.2: measured, 0.03: predicted} {
		for _, point := range curve.Points {
			config.Rate = rule.Every(int64(point.Utilization*config.Capacity()*1e6), 1e6*time.Second)
			expected := Predict(config, rule.Poisson).MeanResponseTime.Value
			if !enginetest.IsWithinTolerance(tolerance, point.MeanResponseTime.Seconds(), expected.Seconds()) {
				t.Errorf("%q: %+v, expected %v", curve.Formula, point, expected)
			}
		}
	}
}

func TestMeasureCurveComputesInBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := newDefaultConfig()
		MeasureCurve(config, rule.Even, true)
		synctest.Wait()
		curve, isAvailable := MeasureCurve(config, rule.Even, true)
		hasQueueing := slices.ContainsFunc(curve.Points, func(p CurvePoint) bool { return p.MeanResponseTime != config.Work })
		if !isAvailable || len(curve.Points) == 0 || hasQueueing {
			t.Errorf("%+v, available %t; expected %v at every point", curve, isAvailable, config.Work)
		}
	})
}
