package events

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"time"
)

// sampleLogLines has one line from each of many loggers, all at baseEpochMillis: 21:08:24 UTC on 8 April 2020.
var sampleLogLines = map[string]string{
	"RFC 5424":      "<34>1 2020-04-08T23:08:24+02:00 gate sshd 71 - - closed",
	"Python":        "2020-04-08 21:08:24,000 - shop - INFO - paid",
	"Ruby":          "I, [2020-04-08T21:08:24.000000 #71]  INFO -- : paid",
	"Rails":         `Started GET "/cart" for ::1 at 2020-04-08 14:08:24 -0700`,
	"Serilog":       "2020-04-08 22:08:24.000 +01:00 [INF] paid",
	"Postgres":      "2020-04-08 17:08:24.000 EDT [71] LOG:  checkpoint",
	"Go":            "2020/04/08 21:08:24 paid",
	"Gin":           "[GIN] 2020/04/08 - 21:08:24 | 200 | GET /cart",
	"access":        `2001:db8::10:20:30 - amy [09/Apr/2020:00:38:24 +0330] "GET /2019-01-01T00:00:00 HTTP/1.1" 200 5`,
	"HAProxy":       "haproxy[71]: 10.1.2.3:5000 [08/Apr/2020:21:08:24.000] web shop/a 0/0/1/2/3 200",
	"Django":        `[08/Apr/2020 21:08:24] "GET /cart HTTP/1.1" 200 5`,
	"Apache":        "[Wed Apr 08 21:08:24.000000 2020] [core:error] gone",
	"date":          "Wed Apr  8 23:08:24 CEST 2020 backed up",
	"syslog":        "Apr  8 21:08:24 gate cron[71]: ran",
	"Redis":         "71:M 08 Apr 2020 21:08:24.000 * Ready",
	"Tomcat":        "08-Apr-2020 21:08:24.000 INFO [main] up",
	"Java":          "Apr 08, 2020 9:08:24 PM shop.Cart pay",
	"MySQL 5.5":     "200408 21:08:24 [Note] ready",
	"Db2":           "2020-04-08-21.08.24.000000 up",
	"klog":          "W0408 21:08:24.000000      71 pod.go:12] slow",
	"Logback":       "21:08:24.000 [main] INFO shop - paid",
	"Squid":         "1586380104.000     12 10.1.2.3 TCP_MISS/200",
	"audit":         "type=LOGIN msg=audit(1586380104.000:71): pid=5",
	"logfmt":        `level=info msg="due 2031-01-01 00:00:00 ts=1" ts=2020-04-08T21:08:24Z`,
	"logfmt, ms":    "level=info time=1586380104000 msg=paid",
	"compose":       "web-1  | Apr  8 21:08:24 paid",
	"compose, JSON": "\x1b[36mweb-1  |\x1b[0m " + `{"due":"2031-01-01T00:00:00Z","ts":1586380104}`,
	"kubectl":       "[pod/web-7d9/app] I0408 21:08:24.000000 1 a.go:1] up",
	"timestamps":    `2020-04-08T21:08:24.000000000Z {"ts":1586380999}`,
	"colour":        "\x1b[2m2020-04-08T21:08:24Z\x1b[0m INFO paid",
	"Docker":        `{"log":"2031-01-01 00:00:00 paid\n","stream":"stdout","time":"2020-04-08T21:08:24.000000000Z"}`,
	"journald":      `{"__MONOTONIC_TIMESTAMP":"1700000000","__REALTIME_TIMESTAMP":"1586380104000000","MESSAGE":"up"}`,
	"pino":          `{"level":30,"time":1586380104000,"pid":71}`,
	"CLEF":          `{"@t":"2020-04-08T21:08:24.0000000Z","@mt":"paid"}`,
	"Mongo":         `{"t":{"$date":"2020-04-08T21:08:24.000+00:00"},"id":1700000000}`,
	"only field":    `{"order_id":1700000000,"time":0.25,"seen":"Wed, 08 Apr 2020 21:08:24 GMT","mean":NaN,"least":-Infinity}`,
}

// recordStreamWithFixedClock reads source into a recordingSink, with the clock fixed one hour after baseEpochMillis.
func recordStreamWithFixedClock(t *testing.T, source io.Reader, opts Options) *recordingSink {
	t.Helper()
	actual := &recordingSink{}
	opts.Now = func() int64 { return baseEpochNanos + int64(time.Hour) }
	if err := Read(source, opts, actual); err != nil {
		t.Error(err)
	}
	return actual
}

func TestReadDetectsCommonLogFormats(t *testing.T) {
	readSizes := []int{maxReadBytes, 1}
	if testing.Short() {
		readSizes = readSizes[:1]
	}
	for name, line := range sampleLogLines {
		text := "Welcome, all\n" + strings.Repeat(line+"\n", 3)
		for _, size := range readSizes {
			if actual := recordStreamWithFixedClock(t, newChunkedReader(text, size), Options{}); strings.Join(actual.tokens, " ") != "- +0 +0 +0" {
				t.Errorf("%s in reads of %d: actual %q, reasons %q", name, size, actual, actual.malformedReasons)
			}
		}
	}
}

func TestClockNameIsValidLayoutOption(t *testing.T) {
	for name, line := range sampleLogLines {
		clock := recordStreamWithFixedClock(t, strings.NewReader(line), Options{}).clock.Name
		if !strings.Contains(clock, "15:04") {
			continue
		}
		if actual := recordStreamWithFixedClock(t, strings.NewReader(line), Options{Layout: clock}); actual.String() != "@"+clock+" +0" {
			t.Errorf("%s as %q: actual %q", name, clock, actual)
		}
	}
}

var structuredLogCases = []streamCase{
	{"stack trace", "2020-04-08 21:08:24,001 failed\nExpired: at 2019-01-01 00:00:00,000\n\tat a\n2020-04-08 21:08:24,002 ok\n", "@2006-01-02 15:04:05,000 +1 - - +2"},
	{"a date in a banner", "built 2019-01-01 00:00:00\n{T1}\n{T2}\n", "@timestamp - +1 +2"},
	{"date in one message", "built 2019-01-01 00:00:00\na\nb\n", "@arrival . . ."},
	{"day above 12 resolves the field order", "08/04/2020 21:08:24 a\n13/04/2020 21:08:24 b\n", "@02/01/2006 15:04:05 +0 +432000000"},
	{"wrapper", "{\"n\":[1],\"Records\":[\n{\"eventTime\":N1},\n{\"eventTime\":N2}],\"next\":{\"a\":1}}\n{\"Records\":[{\"eventTime\":N3}]}\n", "@eventTime +1 +2 +3"},
	{"nested wrapper", `{"log":{"entries":[{"began":N1},{"began":N2}],"v":1}}`, "@began +1 +2"},
	{"CR alone", "id,time\r1,N1\r2,N2\r", "@time +1 +2"},
	{"non-breaking space", "2020-04-08\u00a021:08:24 up\n", "@2006-01-02 15:04:05 +0"},
	{"table under a padded title", "Orders,,\nid,time,sum\n1,N1,5\n2,N2,5\n3,N3,5\n", "@time +1 +2 +3"},
	{"table with unknown times", "id,date,sum\n1,43929.5,5\n", "@arrival ."},
	{"a date column and a time column", "Date,Time,sum\n2020-04-08,21:08:24,123\n", "@2006-01-02,15:04:05 - +0"},
	{"timestamp in a file name", "a.log.2019-01-01_00:00:00 2020-04-08 21:08:24 up\n", "@2006-01-02 15:04:05 +0"},
	{
		"several services",
		"db  | 2020-04-08 21:08:24.001 a\nweb | - [08/Apr/2020:21:08:24] b\napi | {\"ts\":N2}\ndb  | 2020-04-08 21:08:24.003 c\n",
		"@2006-01-02 15:04:05.000 and 02/Jan/2006:15:04:05 and ts +1 +0 +2 +3",
	},
	{"dates in response headers", strings.Repeat("2020-04-08 21:08:24 got\nDate: Tue, 01 Jan 2019 00:00:00 GMT\n", 2), "@2006-01-02 15:04:05 +0 - +0 -"},
	{"escape sequences", "\x1b[2K\x1b[1A{T1}\n\x1b]0;make\a{T2}\n\x1b]0;make\x1b\\\x1b(B{T3}\n", "@timestamp +1 +2 +3"},
	{"text among objects", "{T1}\n{T2}\npanic: nil\n\tmain.go:7\n{T3}\n{T4}\n{T5}\n", "@timestamp +1 +2 - - +3 +4 +5"},
	{"fragments among objects", "{T1}\nser\":7}\n{T2}\n\x00\x00{T3}\n", "@timestamp +1 !2 +2 !4 +3"},
	{"nested arrays", `{"a":[{"r":{"x":[1]},"b":[{"c":[{T1},{T2}],"z":1},{"c":[]}]},{"b":[{"c":[{T3}]}]}],"z":[]}` + "\n" + `{"a":[{"b":[{"c":[{T4}]}]}]}`, "@timestamp +1 +2 +3 +4"},
	{"nested arrays, truncated", "{\"a\":[{\"b\":[{T1}]}]}\n{\"a\":[{\"b\":[{T2},{\"x\n{\"a\":[{\"b\":[{T3}]}]}\n", "@timestamp +1 +2 !2 +3"},
	{"array of wrappers", `[{"a":[{"b":[{T1},{T2}]}]},{"a":[{"b":[{T3}]}]}]`, "@timestamp +1 +2 +3"},
	{"header only, without a time column", "phone,name\n", ""},
	{"table without times, CR alone", "name,sum\rAnn,5\rBob,7\r", "@arrival . ."},
	{"MySQL slow log", strings.Repeat("# Time: 2020-04-08 21:08:24.005Z\nSET timestamp=1586380104;\n", 2), "@2006-01-02 15:04:05.000Z07:00 +5 - +5 -"},
	{"MariaDB slow log", "# Time: 200408 21:08:24\n" + strings.Repeat("SET timestamp=1586380104;\nSELECT 1;\n", 3), "@timestamp - +0 - +0 - +0 -"},
	{"header only", "id;created_at\n", ""},
	{"table without times", "name,sum\nAnn,5\nBob,7\n", "@arrival . ."},
	{"identifiers in a column", "mobile,name\n1555010000,Ann\n1555010007,Bob\n", "@arrival . ."},
	{"two columns, one of epoch numbers", "epoch,sum\nN1,5\nN2,7\n", "@epoch +1 +2"},
	{"header with reordered columns", "id,time\n1,N1\n2,N2\ntime,id\nN3,3\n", "@time +1 +2 +3"},
	{"RFC 7464", "\x1e{T1}\n\x1e{T2}\n", "@timestamp +1 +2"},
	{"objects with no time", "{\"kind\":\"a\"}\n{\"data\":{\"time\":N1}}\n", "@data.time - +1"},
	{"table", "note,time\n\"a,\"\"\nb\",N1\nc,\nnote,time\nd,N2\n", "@time +1 - +2"},
	{"table under a title", "Orders\n\nid;paid on;sum\n1;\"08.04.2020 21:08:24\";1,5\n;;\n", "@paid on +0"},
}

func TestReadParsesStructuredLogs(t *testing.T) {
	for _, c := range structuredLogCases {
		assertAllEncodings(t, c, Options{})
	}
	assertAllEncodings(t, streamCase{"strftime", "x 08|04|20 210824\n", "@%d|%m|%y %H%M%S +0"}, Options{Layout: "%d|%m|%y %H%M%S"})
	assertAllEncodings(t, streamCase{"a named column", "a,b\nN1,N2\n", "@b +2"}, Options{TimeField: "b"})
	assertAllEncodings(t, streamCase{"a path through arrays", `{"a":[{"b":[{"x":N1,"y":N2}]}]}`, "@y +2"}, Options{TimeField: "a.b.y"})
	assertAllEncodings(t, streamCase{"a named key", "ts=N1 end=N2\n", "@end +2"}, Options{TimeField: "end"})
}

func TestReadInfersNearestYearAndDate(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		"Dec 31 23:59:59 a\nJan  1 00:00:01 b\n": 2 * time.Second,
		"Jan  1 00:00:01 b\nDec 31 23:59:59 a\n": -2 * time.Second,
		"Feb 28 12:00:00 a\nFeb 29 12:00:00 b\n": 24 * time.Hour,
		"[23:59:59 INF] a\n[00:00:01 INF] b\n":   2 * time.Second,
	} {
		var actual timestampSink
		if err := Read(strings.NewReader(text), Options{}, &actual); err != nil || len(actual.times) != 2 || time.Duration(actual.times[1]-actual.times[0]) != expected {
			t.Errorf("%q: actual %v, error %v; expected a gap of %v", text, actual.times, err, expected)
		}
	}
}

// A timestampSink records the time of each event.
type timestampSink struct {
	countingSink
	times []int64
}

func (s *timestampSink) BeginStream(Clock)        { s.times = nil }
func (s *timestampSink) AddEvent(timeNs, _ int64) { s.times = append(s.times, timeNs) }

func TestClockReportsAmbiguousTimeField(t *testing.T) {
	actual := recordStreamWithFixedClock(t, strings.NewReader(expandTimePlaceholders(`{"created_at":N1,"time":N2}`)), Options{})
	if actual.String() != "@time +2" || !strings.Contains(actual.clock.Ambiguity, "`created_at`") {
		t.Errorf("actual %q, with ambiguity %q", actual, actual.clock.Ambiguity)
	}
}

func TestReadDecompressesGzip(t *testing.T) {
	var compressed bytes.Buffer
	for _, member := range []string{"{T1}\n", "{T2}\n"} {
		w := gzip.NewWriter(&compressed)
		_, _ = io.WriteString(w, expandTimePlaceholders(member))
		_ = w.Close()
	}
	assertEvents(t, newChunkedReader(compressed.String(), 1), Options{}, "@timestamp +1 +2")
	if _, err := recordStream(strings.NewReader("\xfd7zXZ\x00"), Options{}); err == nil || !strings.Contains(err.Error(), "xzcat") {
		t.Errorf("actual error %v; expected one that suggests xzcat", err)
	}
	compressed.Truncate(compressed.Len() - 4)
	if _, err := recordStream(&compressed, Options{}); err == nil || !strings.Contains(err.Error(), "truncated gzip data") {
		t.Errorf("actual error %v; expected truncated gzip data", err)
	}
}

func TestUnitOptionDoesNotAffectDates(t *testing.T) {
	assertEvents(t, newChunkedReader(`{"timestamp":1} {"timestamp":"2020-04-08T21:08:24Z"}`, 9), Options{Unit: "ms"}, "@timestamp -1586380103999 +0")
}
