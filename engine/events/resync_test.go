package events

import (
	"slices"
	"strings"
	"testing"
)

func TestReadReportsMalformedEventOnce(t *testing.T) {
	for _, c := range []streamCase{
		{"truncated in a string", "{T1}\n{\"a\":\"b\n{T2}\n", "+1 !2 +2"},
		{"truncated before a value", "{T1}\n{\"a\":\n{T2}\n{T3}\n", "+1 !2 +2 +3"},
		{"truncated in an array", "{T1}\n{\"a\":[\n{T2}\n", "+1 !2 +2"},
		{"truncated repeatedly", "{T1}\n{\"a\":\n{\"a\":\n{\n{T2}\n", "+1 !2 !3 !4 +2"},
		{"truncated, then indented", "{T1}\n{T9,\n  {T2}\n", "+1 !2 +2"},
		{"truncated with no newline", "{T1}\n{T9,\"a\":\"b{T2}\n{T3}\n", "+1 !2 +2 +3"},
		{"truncated at the end", "{T1}\n{T2\n", "+1 !2"},
		{"text lines", "{T1}\noops\n17\n\"x\"\n[1,2]\n[WARN] got {\"a\":1}\n{T2}\n", "+1 !2 !3 !4 !5 !6 +2"},
		{"stack trace", "{T1}\npanic\n  at a\n  at b {x}\n{T2}\n", "+1 !2 +2"},
		{"padding after a rotation", "{T1}\n\x00\x00{T2}\n", "+1 !2 +2"},
		{"unescaped object in a string", "{T1}\n{\"m\":\"got {\"a\":1}\"}\n{T2}\n", "+1 !2 +2"},
		{"nested objects", "{T1}\n{T9,x,\"a\":{T9},\"b\":[{T9},{T9}]}\n{T2}\n", "+1 !2 +2"},
		{"in a line of several", "{T1} {\"a\":x} {\"b\":1,T2} junk {\"b\":1,T3}\n", "+1 !1 +2 !1 +3"},
		{"missing and invalid timestamps", "{T1}\n{}\n{\"timestamp\":null}\n{\"timestamp\":\"soon\"}\n{T2}\n", "+1 - - !4 +2"},
		{"invalid scalars", "{T1}\n{T9,\"a\":01}\n{T9,\"a\":1.}\n{T9,\"a\":\"\\x\"}\n{T9,\"a\":tru}\n{T9,}\n", "+1 !2 !3 !4 !5 !6"},
		{"too deep", "{T1}\n{\"a\":" + strings.Repeat("[", maxNestingDepth) + "\n{T2}\n", "+1 !2 +2"},

		{"pretty", "{T1}\n{\n  \"a\": x,\n  \"b\": [\n    {\n      T9\n    }\n  ]\n}\n{\n  T2\n}\n", "+1 !2 +2"},
		{"pretty, truncated", "{T1}\n{\n  \"a\": {\n    \"b\":\n{\n  T2\n}\n{\n  T3\n}\n", "+1 !2 +2 +3"},
		{"pretty, newline in a string", "{T1}\n{\n  \"a\": \"b\nc\",\n  T9\n}\n{T2}\n", "+1 !2 +2"},
		{"pretty, unindented", "{T1}\n{\n\"a\": 1\n\"b\": 2\n}\n{\nT2\n}\n", "+1 !2 +2"},
		{"pretty, joined", "[{\n  T1\n}, {\n  \"a\": \"b\n}, {\n  T2\n}]\n", "+1 !3 +2"},

		{"non-object elements", `[{T1},5,"a,b",[{T9}],null,{T2}]`, "+1 !1 !1 !1 !1 +2"},
		{"array, invalid value", `[{T1},{"a":x,"b":[{T9},{T9}]},{T2}]`, "+1 !1 +2"},
		{"array, missing quote", `[{T1},{"a":"x},{"b":1,T2},{T3}]`, "+1 !1 +2 +3"},
		{"array, missing brace", `[{T1},{"a":1,{"b":1,T2}]`, "+1 !1 +2"},
		{"array, missing last brace", "[\n  {T1},\n  {T9\n]\n[{T2}]\n", "+1 !3 +2"},
		{"array, missing first brace", "[\n  {T1},\n    \"a\": 1,\n    T9\n  },\n  {T2}\n]\n", "+1 !3 +2"},
		{"array, text line", "[\n  {T1},\noops\n  {T2}\n]\n", "+1 !3 +2"},
		{"array, truncated between events", "\n[{T1},\n{T2},\n", "+1 +2 !2"},
		{"array, truncated in an event", "[{T1},\n{T2\n", "+1 !2"},
	} {
		c.expected = "@timestamp " + c.expected
		assertAllEncodings(t, c, Options{Format: "json"})
	}
}

func TestReadDescribesMalformedEvents(t *testing.T) {
	text := "{T1}\n{\"a\":\"b\n{\"a\":1;}\n\x1b[31m" + strings.Repeat("é", 40) + "\n{}\n{\"timestamp\":\"soon\"}\n{\"timestamp\":100}\n[{T2}"
	expected := []string{
		"truncated event: `{\"a\":\"b`",
		"invalid JSON at `{\"a\":1;`",
		"not a JSON object: `\\x1b[31m" + strings.Repeat("é", 17) + "...`",
		"timestamp `\"soon\"` is neither an epoch number nor a date and time in a known layout",
		"time-unit is required: timestamp `100` is not a date from 1992 to 2191 in epoch s, ms, us or ns",
		"truncated array: the input ends before the closing ]",
	}
	actual, err := recordStream(strings.NewReader(expandTimePlaceholders(text)), Options{Format: "json"})
	if err != nil || !slices.Equal(actual.malformedReasons, expected) {
		t.Errorf("actual %q, error %v\nexpected %q", actual.malformedReasons, err, expected)
	}
}
