package format

import (
	"math"
	"testing"
	"time"
)

func TestFormattersReturnExpectedText(t *testing.T) {
	for i, c := range [][2]string{
		{Duration(0), "0ms"}, {Duration(999_499), "999µs"}, {Duration(999_600), "1ms"}, {Duration(112_500_000), "113ms"},
		{Duration(1904 * time.Millisecond), "1.9s"}, {Duration(125 * time.Second), "2m05s"}, {Duration(10 * time.Hour), "10h"},
		{ExactDuration(time.Hour), "1h"}, {ExactDuration(90 * time.Second), "1m30s"}, {ExactDuration(10 * time.Minute), "10m"},
		{ElapsedTime(12490 * time.Millisecond), "12.4s"}, {ElapsedTime(187200 * time.Millisecond), "3:07.2"}, {ElapsedTime(time.Hour), "1:00:00.0"},
		{Rate(12400), "12.4k/s"}, {Rate(999.9), "1k/s"}, {Rate(1.0 / 3600), "1/h"}, {Rate(math.Inf(1)), UndefinedText},
		{Count(99_999), "99,999"}, {Count(7_000_000), "7M"}, {Integer(-123_456), "-123,456"}, {Percent(0.025), "2.5%"},
		{Plural(1, "job"), "1 job"}, {Plural(0, "job"), "0 jobs"},
		{Printable("a\x1b[2J\u009b\u202eb\nc"), "a[2Jb c"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: actual %q, expected %q", i, c[0], c[1])
		}
	}
}

func TestMaskURLMasksUserinfoAndQuery(t *testing.T) {
	for text, expected := range map[string]string{
		"https://u:SECRET@h/x": "https://***@h/x", "u:SE@C RET@h/x.toml": "***@h/x.toml", "redis://SECRET@h": "redis://***@h",
		"h/x?token=SECRET": "h/x?***", "500ms@2s": "500ms@2s", "run.takt": "run.takt",
	} {
		if actual := MaskURL(text); actual != expected {
			t.Errorf("%q gives %q, expected %q", text, actual, expected)
		}
	}
}
