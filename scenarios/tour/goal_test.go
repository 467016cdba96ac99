package tour

import (
	"testing"
	"time"

	"github.com/takt/takt/scenarios/metric"
)

func TestGoalComparesDisplayedValues(t *testing.T) {
	for _, c := range []struct {
		value          metric.Value
		condition      string
		isMet, isError bool
	}{
		{value: metric.Duration(950 * time.Millisecond), condition: "< 1s", isMet: true},
		{value: metric.Duration(time.Second), condition: "< 1000ms"},
		{value: metric.Duration(150_400 * time.Microsecond), condition: "<= 150ms", isMet: true},
		{value: metric.Duration(149_600 * time.Microsecond), condition: "< 150ms"},
		{value: metric.Count(1200), condition: "= 1.2k", isMet: true},
		{value: metric.Count(1100), condition: "= 1.1k", isMet: true},
		{value: metric.Rate(1), condition: "> 30/m", isMet: true},
		{value: metric.Money(6.01), condition: "<= $6"},
		{value: metric.Money(6.004), condition: "<= $6", isMet: true},
		{value: metric.Value{Number: 12, Unit: metric.Percent}, condition: ">= 12%", isMet: true},
		{value: metric.Duration(0), condition: "= 0", isMet: true},
		{value: metric.Undefined(), condition: "< 1s"},
		{value: metric.Value{Number: 25, Unit: metric.Percent}, condition: "< 2ms", isError: true},
	} {
		goal, err := ParseGoal("Goal: {m} " + c.condition)
		if err != nil {
			t.Fatal(err)
		}
		if isMet, err := goal.IsMetBy(c.value); isMet != c.isMet || (err != nil) != c.isError {
			t.Errorf("%+v %s: actual %v, %v; expected %v, error %v", c.value, c.condition, isMet, err, c.isMet, c.isError)
		}
	}
}
