package metric

import (
	"testing"
	"time"
)

// assertMatchesText fails the test unless v.Number and v.Unit are what a reader sees in v.Text.
func assertMatchesText(t *testing.T, v Value) {
	t.Helper()
	expected, ok := Parse(v.Text)
	if !ok || v.Unit != expected.Unit || v.Compare(expected) != 0 {
		t.Fatalf("actual %+v, expected %+v", v, expected)
	}
}

func TestValuesAreRoundedAsDisplayed(t *testing.T) {
	inputs := []float64{0, 0.015, 0.125, 0.375, 1.005, 2.675, 9.995, 99.95, 999.5, 999.995, 99_999, 100_000, 999_500, 3599.5, 3600}
	for x := 0.0051; x < 1e9; x *= 1.003 {
		inputs = append(inputs, x)
	}
	for _, x := range inputs {
		assertMatchesText(t, Number(x))
		assertMatchesText(t, Count(int64(x)))
		assertMatchesText(t, Rate(x))
		assertMatchesText(t, Money(x))
		assertMatchesText(t, Duration(time.Duration(x)))
		assertMatchesText(t, Duration(time.Duration(x*float64(time.Second))))
	}
}

func TestMoneyBelowOneCentIsBetweenZeroAndOneCent(t *testing.T) {
	if v := Money(0.001); v.Compare(Money(0)) != 1 || v.Compare(Money(0.01)) != -1 {
		t.Errorf("actual %+v, expected a number between 0 and 0.01", v)
	}
}
