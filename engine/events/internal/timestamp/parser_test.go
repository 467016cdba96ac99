package timestamp

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func parseTime(value []byte, u Unit) (int64, error) { return (&Parser{unit: u}).Parse(value) }

func TestParseAcceptsNumbersAndDates(t *testing.T) {
	for expected, values := range map[int64][]string{
		1586380104_000000000: {
			`1586380104`, `1586380104000`, `1586380104000000`, `1586380104000000000`, `" 1586380104 "`, `1.586380104e9`,
			`"2020-04-08T21:08:24Z"`, `"2020-04-08t21:08:24z"`, `"2020-04-08 21:08:24"`, `"2020-04-08 21:08:24 UTC"`,
			`"2020-04-08T22:08:24+01:00"`, `"2020-04-08T22:08:24+0100"`, `"2020-04-08 22:08:24+01"`,
			`"2020-04-08 23:08:24 CEST"`, `"2020-04-08 21:08:24 +0000 UTC m=+0.5"`, `"08/Apr/2020:21:08:24 +0000"`,
			`"2020-04-08 17:38:24 -0330"`, `"2020-04-08T22:08:24\u002B01:00"`,
		},
		1586380104_915000001: {
			`1586380104.915000001`, `1586380104915.000001`, `"1586380104915000.001"`, `1586380104915000001`,
			`1586380104.9150000019999999999`, `0.001586380104915000001E+12`, `158638010491500000100e-2`,
			`"2020-04-08T21:08:24.915000001Z"`, `"2020-04-08 21:08:24,9150000019"`,
		},
		1483228800_000000000: {`"2016-12-31T23:59:60Z"`},
		7e17:                 {`7e8`, `7e11`, `7e14`, `7e17`},
		6999999999_000000000: {`6999999999`},
	} {
		for _, value := range values {
			if actual, err := parseTime([]byte(value), inferUnit); actual != expected || err != nil {
				t.Errorf("%s: actual %d, %v; expected %d", value, actual, err, expected)
			}
		}
	}
}

func TestParseRejectsInvalidValues(t *testing.T) {
	for expected, values := range map[error][]string{
		ErrUnknownUnit: {`0`, `100`, `1.5`, `699999999`, `7e9`, `99999999999`, `100000000000`, `20240101100000`, `1e19`, `1e999999999999`, `1e-999`},
		ErrRange:       {`-1586380104`, `"0001-01-01T00:00:00Z"`, `"9999-12-31T23:59:59Z"`},
		ErrNotTime: {
			`null`, `true`, `{}`, `[1]`, `""`, `"."`, `"1e"`, `"1.2.3"`, `"0x10"`, `"NaN"`, `"2020-04-08"`, `"08/04/2020 21:08:24"`,
			`"2021-02-29T00:00:00Z"`, `"2020-13-01T00:00:00Z"`, `"2020-04-00T00:00:00Z"`, `"2020-04-08T24:00:00Z"`,
			`"2020-04-08T21:08:24."`, `"2020-04-08T21:08:24+1"`, `"2020-04-08T21:08:24+01:60"`,
		},
	} {
		for _, value := range values {
			if actual, err := parseTime([]byte(value), inferUnit); !errors.Is(err, expected) {
				t.Errorf("%s: actual %d, %v; expected %v", value, actual, err, expected)
			}
		}
	}
}

func TestParseAppliesExplicitUnit(t *testing.T) {
	for _, c := range []struct {
		value, unit string
		expected    int64
		err         error
	}{
		{"0", "s", 0, nil}, {"0.25", "s", 25e7, nil}, {"100", "ms", 1e8, nil}, {"100", "us", 1e5, nil}, {"0.9", "ns", 0, nil},
		{"9223372036854775807", "ns", 1<<63 - 1, nil}, {"9223372036854775808", "ns", 0, ErrRange}, {"1586380104915", "s", 0, ErrRange},
	} {
		if actual, err := parseTime([]byte(c.value), UnitsByName[c.unit]); actual != c.expected || !errors.Is(err, c.err) {
			t.Errorf("%s %s: actual %d, %v; expected %d, %v", c.value, c.unit, actual, err, c.expected, c.err)
		}
	}
}

func TestParseAgreesWithStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.Int64Range(0, 9e18).Draw(t, "ns")
		zone := time.FixedZone("", 60*rapid.IntRange(-12*60, 14*60).Draw(t, "minutes east"))
		value := strconv.Quote(time.Unix(0, expected).In(zone).Format(time.RFC3339Nano))
		if actual, err := parseTime([]byte(value), inferUnit); actual != expected || err != nil {
			t.Fatalf("%s: actual %d, %v; expected %d", value, actual, err, expected)
		}
	})
}
