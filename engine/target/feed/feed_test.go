package feed

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/engine"
)

// readValues parses text as a feed, and returns the values of columns joined by "|". The first row is
// repeated at the end.
func readValues(text string, columns ...string) (string, error) {
	reader, err := newRowReader(strings.NewReader(text), columns)
	if err != nil {
		return "", err
	}
	table, err := readTable(reader, 0)
	if err != nil {
		return "", err
	}
	var values []string
	for n := range len(table.offsets) { // one more than the row count, to test wraparound
		row, _ := table.Row(int64(n))
		for i := range columns {
			value, _ := row.Value(i)
			values = append(values, string(value))
		}
	}
	return strings.Join(values, "|"), nil
}

func TestReadReturnsSameRowsForEveryFormat(t *testing.T) {
	for _, text := range []string{
		"id,name\n1,\"a,;\"\"\nb\"\n2,é",
		"\ufeff\r\n;\r\nid; name;\r\n1;\"a,;\"\"\r\nb\";\r\n;;\r\n\r\n2;é;\r\n",
		"\"x,y,z\"\tname\tid\n\t\"a,;\"\"\nb\"\t1\n\té\t2\n",
		"ID, Name, size\n1, \"a,;\"\"\nb\", 5\n2, é, 5\" nail\n",
		"\n" + `{"id":1,"name":"a,;\"\nb"}` + "\r\n \n" + `{"name":"\u00e9","more":[],"id":2}`,
	} {
		if actual, err := readValues(text, "name", "id"); actual != "a,;\"\nb|1|é|2|a,;\"\nb|1" {
			t.Errorf("%q: actual %q, %v", text, actual, err)
		}
	}
}

func TestReadReportsInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		"": "no rows", "\f": "no rows", "name\n\n": "no rows", "name\ra\r": "carriage return", "id,Names\n1,2": `the nearest is "Names"`, "name,name\n1,2": "two columns",
		"id,name\n1,a\n2": "line 3 has 1", "name\na,b": "line 2 has 2", "name\na\n\"b\nc": "quote in the row at line 3",
		`[{"name":1}]`: "JSON array", "{\"name\":1}\n{}": `no key "name" at line 2`, "{\"name\":1}\n{": "at line 2", "{}": "no column",
		"name\n" + strings.Repeat("x", MaxRowBytes+1): "exceeds the limit", strings.Repeat("x", 3*MaxRowBytes): "exceeds the limit",
	} {
		if _, err := readValues(text, "name"); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q: actual %v, expected %s", text, err, expected)
		}
	}
}

func FuzzStreamMatchesTable(f *testing.F) {
	f.Add("a;b\n1;\"2\"\n")
	f.Add(`{"a":[1],"b":"\n"}`)
	f.Fuzz(func(t *testing.T, text string) {
		expected, err := readValues(text, "a")
		if err != nil {
			return
		}
		stream, err := NewStream(io.NopCloser(strings.NewReader(text)), []string{"a"})
		if err != nil {
			t.Fatal(err)
		}
		var values []string
		for row, hasMore := stream.Row(0); hasMore; row, hasMore = stream.Row(0) {
			value, _ := row.Value(0)
			values = append(values, string(value))
		}
		if actual := strings.Join(append(values, values[0]), "|"); actual != expected {
			t.Errorf("actual %q, expected %q", actual, expected)
		}
	})
}

func TestStreamLimitsRateAndEndsRun(t *testing.T) {
	for name, test := range map[string]struct {
		rate                  engine.Rate
		rowInterval, duration time.Duration
		expectedCount         int64
		limitedBy             engine.Cause
		expectedRate          float64
	}{
		"fast producer":   {rate: engine.PerSecond(100), expectedCount: 50, expectedRate: 100},
		"slow producer":   {rate: engine.PerSecond(100), rowInterval: time.Second, expectedCount: 50, limitedBy: engine.ByFeed, expectedRate: 1},
		"unlimited rate":  {rate: engine.Max, rowInterval: time.Second, expectedCount: 50, limitedBy: engine.ByFeed, expectedRate: 1},
		"with a duration": {rate: engine.PerSecond(100), rowInterval: time.Second, duration: 9900 * time.Millisecond, expectedCount: 10, limitedBy: engine.ByFeed, expectedRate: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pipeReader, pipeWriter := io.Pipe()
				go func() {
					_, _ = fmt.Fprintln(pipeWriter, "id")
					for n := range 50 {
						_, _ = fmt.Fprintln(pipeWriter, n)
						time.Sleep(test.rowInterval)
					}
					_ = pipeWriter.Close()
				}()
				stream, err := NewStream(pipeReader, []string{"id"})
				if err != nil {
					t.Fatal(err)
				}
				plan := engine.Plan{Knobs: engine.Knobs{Rate: test.rate, MaxLag: 100 * time.Millisecond}, Duration: test.duration, Supply: stream.Supply()}
				runner, err := engine.Start(t.Context(), plan, func(_ context.Context, n int64) engine.Outcome {
					time.Sleep(time.Millisecond)
					row, _ := stream.Row(n)
					id, _ := row.Value(0)
					return engine.Outcome{Failed: string(id) != fmt.Sprint(n)}
				})
				if err != nil {
					t.Fatal(err)
				}
				actual := runner.Wait().Lanes[0].Head
				s := actual.Summary
				if actual.Due != test.expectedCount || actual.OK != test.expectedCount || s.LimitedBy != test.limitedBy || s.Response.Max != time.Millisecond ||
					math.Abs(s.Achieved/test.expectedRate-1) > 0.03 || test.rate != engine.Max && math.Abs(s.Asked-100) > 0.01 {
					t.Errorf("actual %+v, %+v", actual.Counts, s)
				}
				time.Sleep(time.Hour) // lets the producer goroutine exit
			})
		})
	}
}
