package events

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/takt/takt/engine/input"
)

// A streamCase is an input, before expandTimePlaceholders, and its expected recordingSink output.
type streamCase struct{ name, text, expected string }

// assertAllEncodings checks c in each text encoding and line-ending style, both in one read and one byte at a time.
// With -short it checks only the original text.
func assertAllEncodings(t *testing.T, c streamCase, opts Options) {
	t.Helper()
	text := expandTimePlaceholders(c.text)
	encodings := map[string]string{
		"original":            text,
		"CRLF":                strings.ReplaceAll(text, "\n", "\r\n"),
		"no trailing newline": strings.TrimSuffix(text, "\n"),
		"BOM":                 "\ufeff" + text,
	}
	for name, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		encodings[name] = encoded
	}
	if testing.Short() {
		encodings = map[string]string{"original": text}
	}
	for name, encoded := range encodings {
		t.Run(c.name+"/"+name, func(t *testing.T) {
			assertEvents(t, strings.NewReader(encoded), opts, c.expected)
			assertEvents(t, newChunkedReader(encoded, 1), opts, c.expected)
		})
	}
}

func TestReadUsesArrivalTimeForPlainLines(t *testing.T) {
	for _, first := range []string{
		"a", "[INFO] x", "[2024-01-01 10:00] x", "[1]", "[{main}] started", "[] x", "[]", "[", "{",
		"{main} started", "{} x", `{"id":7} logged in`, "{'id': 7}", `{"id": None}`, `["a", "b"]`,
		`[INFO] got a, {T1}`, "  indented", "\x00\x01", `"quoted"`, "17", "10%\r20%",
	} {
		assertAllEncodings(t, streamCase{first, first + "\n\n \t\nsecond\n  third\n", "@arrival . . ."}, Options{})
	}
	assertAllEncodings(t, streamCase{"some JSON in a log", "up\n{T1}\nready\nbusy\n", "@arrival . . . ."}, Options{})
	assertAllEncodings(t, streamCase{"JSON as lines", "{\nT1\n}\n", "@arrival . . ."}, Options{Format: "lines"})
}

func TestReadReportsNoEventsForEmptyInput(t *testing.T) {
	for _, text := range []string{"", "\n \n", "[]\n", "[ ]\n", "[\n]\n\n", "[]\n[]\n"} {
		assertAllEncodings(t, streamCase{text, text, ""}, Options{})
	}
}

func TestReadAcceptsJSONInAnyFormatting(t *testing.T) {
	for name, text := range map[string]string{
		"lines":               "{T1}\n\n{T3}\n{T2}\n",
		"one line":            "{T1}{T3} {T2}\n",
		"pretty":              "{\n  T1\n}\n{\n  T3\n}\n{\n  T2\n}\n",
		"pretty with commas":  "{\n  T1\n},\n{\n  T3\n}, {\n  T2\n},\n",
		"unindented":          "{\n\"a\":[\n{\nT9\n}\n],\nT1\n}\n{\nT3\n}\n{\nT2\n}\n",
		"array":               "[{T1},{T3},{T2}]\n",
		"pretty array":        "\n[\n  {\n    T1\n  },\n  {T3},\n  {T2}\n]\n",
		"arrays of pages":     "[]\n[{T1},{T3}][{T2}]\n[]\n",
		"other members first": `{"a":{T9},"b":"\"timestamp\":1}","c":[-0.5e+3,true,false,null,{}],T1}{T3}{T2}`,
	} {
		for _, format := range []string{"", "json"} {
			assertAllEncodings(t, streamCase{name, text, "@timestamp +1 +3 +2"}, Options{Format: format})
		}
	}
}

func TestReadSelectsTimeField(t *testing.T) {
	for _, c := range []struct{ timeField, text, expected string }{
		{"", `{"a":1} {T1}`, "@timestamp - +1"},
		{"", `{"TimeStamp":N1} {T2}`, "@timestamp +1 +2"},
		{"", `{"TIMESTAMP":"x",T1}`, "@timestamp +1"},
		{"", `{"\u0074imestamp":N1}`, "@timestamp +1"},
		{"", `{"a":{T1}}`, "@a.timestamp +1"},
		{"arrival", `{T1} {"timestamp":"x"}`, "@arrival . ."},
		{"a.b", `{"b":1,"a":{"x":{"b":1},"b":N1}} {"a.b":N2} {"a":[{"b":N3}]}`, "@a.b +1 +2 -"},
		{"a.b.c", `{"a.b":{"c":N1}} {"a":{},"a.b.c":N2} {"a":{"b.c":N3}}`, "@a.b.c +1 +2 +3"},
		{"@timestamp", `{T9,"@timestamp":N1}`, "@@timestamp +1"},
		{"t", `{"T":N9,"t":N1} {"T":N2}`, "@t +1 -"},
		{"t*", `{"ts":N1} {"t*":N2}`, "@t* - +2"},
		{"zeit\u00e4", `{"zeit\u00e4":N1}`, "@zeit\u00e4 +1"},
		{"a\x1b", `{"a\u001b":N1}`, `@a\x1b +1`},
	} {
		assertAllEncodings(t, streamCase{c.text, c.text, c.expected}, Options{TimeField: c.timeField})
	}
}

func TestReadDetectsJSONAfterMalformedStart(t *testing.T) {
	for _, c := range []streamCase{
		{"fragment", "\"user\":{\"id\":2}}\n{T1}\n{T2}\n", "@timestamp - +1 +2"},
		{"fragment of an array", "[1,2]}\n{T1}\n", "@timestamp - +1"},
		{"fragment that is an object", "{\"id\":2},\"ok\":true}\n{T1}\n", "@timestamp - !1 +1"},
		{"fragment of a pretty array", "mp\": 1,\n    \"a\": 2\n  },\n  {\n    T1\n  },\n  {T2}\n", "@timestamp - - - +1 +2"},
		{"banner", "starting\n{T1}\n{T2}\n", "@timestamp - +1 +2"},
		{"truncated", "{\"a\":\"b\n{\"a\":1}\n", "@arrival !1 ."},
		{"only event", "{T1,oops}\n", "@timestamp !1"},
		{"malformed first element", "[{\"a\":x},{T1}]\n", "@timestamp !1 +1"},
		{"null first", "[null,{T1}]\n", "@timestamp !1 +1"},
		{"only a bracket", "[\n", "@arrival !1"},
	} {
		assertAllEncodings(t, c, Options{})
	}
}

func TestReadReturnsInputErrorForBadSettings(t *testing.T) {
	for _, c := range []struct {
		opts           Options
		text, expected string
	}{
		{Options{}, "03/04/05 10:00:00 up\n", "time-format is required: timestamp `03/04/05 10:00:00` is ambiguous; it matches '06/01/02 15:04:05' and '01/02/06 15:04:05' and"},
		{Options{}, "200408 210824 up\n", "'060102 150405' and '020106 150405'"},
		{Options{}, `{"at":"03/04/2020 10:00:00"}`, "time-format is required: timestamp `03/04/2020 10:00:00` is ambiguous"},
		{Options{}, expandTimePlaceholders(`{"sent":N1,"seen":N2}`), "time is required: fields `sent` and `seen` both contain timestamps"},
		{Options{Layout: "15h04"}, "up\n", `time-format "15h04" matches no timestamp`},
		{Options{Layout: "iso"}, "", `time-format is "iso"; it must be a layout such as`},
		{Options{TimeField: "ts"}, "[INFO] x\n", "time \"ts\" matches no field, column or key in the input, which starts with `[INFO] x`"},
		{Options{Format: "xml"}, "", `format is "xml"; it must be json, csv or lines`},
		{Options{Unit: "h"}, "", `time-unit is "h"`},
	} {
		actual, err := recordStream(strings.NewReader(c.text), c.opts)
		_, isInputError := errors.AsType[*input.Error](err)
		if !isInputError || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%+v on %q: actual %q, error %v; expected only an error with %q", c.opts, c.text, actual, err, c.expected)
		}
	}
}

func TestReadUsesCustomErrorFormatter(t *testing.T) {
	opts := Options{FormatError: func(e *input.Error) string { return "set " + string(e.Setting) }}
	actual, err := recordStream(strings.NewReader(`{"timestamp":100}`), opts)
	if err != nil || len(actual.malformedReasons) != 1 || actual.malformedReasons[0] != "set time-unit" {
		t.Errorf("actual reasons %q, error %v", actual.malformedReasons, err)
	}
}

func TestReadDeliversEventsBeforeBlocking(t *testing.T) {
	for text, expected := range map[string]string{
		"a\n": "@arrival .", "{}\n": "@arrival .", "[1]\n": "@arrival .", "{x\n": "@arrival .", "[] x\n": "@arrival .",
		`{"a":1}`: "@arrival .", "\xff\xfea\x00\n\x00": "@arrival .", "\ufeffa\n": "@arrival .",
		"[{T1}": "@timestamp +1", "{\n T1\n}": "@timestamp +1",
		"{T1}\n{\"a\n": "@timestamp +1 !2", "{T1}\n{T2,\n{T3}": "@timestamp +1 !2 +3",
	} {
		for _, size := range []int{1, maxReadBytes} {
			actual, beforeBlocking := &recordingSink{}, ""
			probe := readerFunc(func([]byte) (int, error) {
				beforeBlocking = actual.String()
				return 0, io.EOF
			})
			err := Read(io.MultiReader(newChunkedReader(expandTimePlaceholders(text), size), probe), Options{Now: getZeroTime}, actual)
			if err != nil || beforeBlocking != expected {
				t.Errorf("%q in reads of %d: actual %q before blocking, error %v; expected %q", text, size, beforeBlocking, err, expected)
			}
		}
	}
}

func TestArrivalTimeIsTimeOfCompletingRead(t *testing.T) {
	for _, text := range []string{"a\nb\n" + "cccc" + "c\nd", "{}{}" + `{"a"` + ":1}{}"} {
		now := int64(baseEpochMillis * time.Millisecond)
		actual := &recordingSink{}
		source := newChunkedReader(text, 5, 4, 4)
		advancingReader := readerFunc(func(p []byte) (int, error) {
			now += 1e6
			return source.Read(p)
		})
		err := Read(advancingReader, Options{Now: func() int64 { return now }}, actual)
		if expected := "@arrival +1 +1 +3 +3"; err != nil || actual.String() != expected {
			t.Errorf("%q: actual %q, error %v; expected %q", text, actual, err, expected)
		}
	}
}

func TestDefaultClockIsWallTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.UnixMilli(baseEpochMillis)))
		source := newChunkedReader("a\nb\n", 2)
		slow := readerFunc(func(p []byte) (int, error) {
			time.Sleep(5 * time.Millisecond)
			return source.Read(p)
		})
		actual := &recordingSink{}
		if err := Read(slow, Options{}, actual); err != nil || actual.String() != "@arrival +5 +10" {
			t.Errorf("actual %q, error %v", actual, err)
		}
	})
}

func TestReadStopsOnReaderOrSinkError(t *testing.T) {
	cause := errors.New("disk failure")
	for text, expected := range map[string]string{"{T1}\n{T2": "@timestamp +1", "a\nb": "@arrival ."} {
		actual, err := recordStream(io.MultiReader(strings.NewReader(expandTimePlaceholders(text)), iotest.ErrReader(cause)), Options{})
		if !errors.Is(err, cause) || err.Error() != "line 2: disk failure" || actual.String() != expected {
			t.Errorf("%q: actual %q, error %v; expected %q and the cause on line 2", text, actual, err, expected)
		}
	}
	actual := &recordingSink{beforeReadErr: cause}
	if err := Read(strings.NewReader("a\n"), Options{}, actual); !errors.Is(err, cause) || len(actual.tokens) > 0 {
		t.Errorf("after a failed Idle: actual %q, error %v", actual, err)
	}
}
