package events

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// checkPropertyWithSeed runs rapid.Check with a fixed seed, unless -rapid.seed sets another.
func checkPropertyWithSeed(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

var readSizesGenerator = rapid.SliceOfN(rapid.IntRange(1, 80), 1, 8)

func TestReadIsIndependentOfChunkSize(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"{T1}", "{\n  T2\n}", `{"a":`, `"b"`, "T3", "{", "}", "[", "]", ",", ":", `"`, `\`, "\n", "\r\n", " ", "x", "é", "1.5",
	}), 0, 60)
	checkPropertyWithSeed(t, func(t *rapid.T) {
		text := expandTimePlaceholders(strings.Join(pieces.Draw(t, "pieces"), ""))
		opts := Options{Format: rapid.SampledFrom([]string{"", "json", "csv", "lines"}).Draw(t, "format")}
		singleRead, _ := recordStream(strings.NewReader(text), opts)
		actual, err := recordStream(newChunkedReader(text, readSizesGenerator.Draw(t, "sizes")...), opts)
		if err != nil || actual.String() != singleRead.String() {
			t.Fatalf("%q: actual %q, error %v; in one read %q", text, actual, err, singleRead)
		}
	})
}

func TestReadRecoversAfterTruncatedEvents(t *testing.T) {
	layouts := rapid.SampledFrom([]string{
		`{"id":"a{b\"","at":{"x":[1,{"id":2},{}]},"timestamp":%d}`,
		"{\n  \"at\": [\n    {\n      \"id\": 2\n    },\n    {}\n  ],\n  \"timestamp\": %d\n}",
	})
	checkPropertyWithSeed(t, func(t *rapid.T) {
		layout := layouts.Draw(t, "layout")
		text := ""
		expected := "@timestamp"
		for i := range rapid.IntRange(1, 12).Draw(t, "events") {
			event, token := fmt.Sprintf(layout, baseEpochMillis+i), fmt.Sprintf(" +%d", i)
			if i > 0 && rapid.Bool().Draw(t, "truncated") {
				event = event[:rapid.IntRange(1, len(event)-1).Draw(t, "retained bytes")]
				token = fmt.Sprintf(" !%d", strings.Count(text, "\n")+1)
			}
			text, expected = text+event+"\n", expected+token
		}
		if actual, err := recordStream(newChunkedReader(text, readSizesGenerator.Draw(t, "sizes")...), Options{}); err != nil || actual.String() != expected {
			t.Fatalf("%s\ngot %q, error %v; expected %q", text, actual, err, expected)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, s := range logFixtures {
		f.Add(s.generateLog(3), uint8(7))
	}
	f.Add(expandTimePlaceholders("[{T1},5,{\"a\":\"x},\n {\"a\":[\n{T2}]\n\n oops"), uint8(0))
	for _, line := range sampleLogLines {
		f.Add(line+"\n"+line, uint8(5))
	}
	for _, c := range structuredLogCases {
		f.Add(expandTimePlaceholders(c.text), uint8(3))
	}
	f.Add("\xff\xfe{\x00}\x00\n\x00", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		results := map[string]*recordingSink{}
		for _, format := range []string{"", "json", "csv", "lines"} {
			singleRead, singleReadErr := recordStream(strings.NewReader(text), Options{Format: format})
			actual, err := recordStream(newChunkedReader(text, int(size)+1), Options{Format: format})
			if singleReadErr != nil && strings.Contains(singleReadErr.Error(), "compressed") {
				return
			}
			if fmt.Sprint(err) != fmt.Sprint(singleReadErr) || err == nil && actual.String() != singleRead.String() {
				t.Fatalf("format %q: actual %q, error %v; in one read %q", format, actual, err, singleRead)
			}
			results[format] = actual
		}
		for _, reason := range results["json"].malformedReasons {
			if len(reason) > 300 || !utf8.ValidString(reason) || strings.ContainsFunc(reason, unicode.IsControl) {
				t.Errorf("reason %q is not one short line", reason)
			}
		}
		if utf8.ValidString(text) && !strings.HasPrefix(text, "\ufeff") {
			actual, _ := recordStream(strings.NewReader(text), Options{Format: "lines", TimeField: ArrivalClock})
			assertLineCount(t, text, actual)
			assertScannerMatchesJSON(t, text)
		}
	})
}

func assertLineCount(t *testing.T, text string, actual *recordingSink) {
	t.Helper()
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Trim(line, " \t\r\v\f\x1e") == "" })
	if n := strings.Count(actual.String(), "."); n != len(lines) {
		t.Errorf("counted %d lines, expected %d", n, len(lines))
	}
}

func assertScannerMatchesJSON(t *testing.T, value string) {
	t.Helper()
	object := []byte(`{"a":` + value + "}")
	scan := newJSONScanner(&source{window: object, atEOF: true}, fieldMatcher{path: "a"})
	if actual, expected := scan.scanEvent() == len(object), json.Valid(object); actual != expected && scan.depth <= maxNestingDepth && !strings.Contains(value, "NaN") && !strings.Contains(value, "Infinity") {
		t.Errorf("%q: valid is %v, but encoding/json says %v", object, actual, expected)
	}
}
