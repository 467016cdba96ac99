package events

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// lineLayouts are whole log lines, as layouts for time.Format.
var lineLayouts = map[string]string{
	"ISO":     "2006-01-02 15:04:05.000 INFO paid",
	"syslog":  "Jan _2 15:04:05 gate cron: ran",
	"JSON":    `{"level":"info","time":"2006-01-02T15:04:05Z"}`,
	"JSON ts": `{"ts":"2006-01-02T15:04:05Z"}`,
	"logfmt":  "level=info ts=2006-01-02T15:04:05Z msg=paid",
	"access":  `host - - [02/Jan/2006:15:04:05 -0700] "GET /"`,
	"Redis":   "M 02 Jan 2006 15:04:05.000 * Ready",
	"Logback": "15:04:05.000 [main] INFO paid",
}

// formatLog returns textLineCount lines one second apart, starting startSecond seconds after baseEpochMillis.
func formatLog(layout string, startSecond, lineCount int) string {
	var text strings.Builder
	for i := range lineCount {
		text.WriteString(time.Unix(baseEpochMillis/1000+int64(startSecond+i), 0).UTC().Format(layout) + "\n")
	}
	return text.String()
}

func TestReadKeepsEventsAcrossLayoutChange(t *testing.T) {
	lineCounts := [][2]int{{20, 100}, {maxSampleLines + 1, 20}}
	if testing.Short() {
		lineCounts = lineCounts[:1]
	}
	for _, counts := range lineCounts {
		for firstName, first := range lineLayouts {
			for secondName, second := range lineLayouts {
				var actual timestampSink
				err := Read(strings.NewReader(formatLog(first, 0, counts[0])+formatLog(second, counts[0], counts[1])), Options{}, &actual)
				if err != nil || actual.malformedCount > 0 || len(actual.times) != counts[0]+counts[1] {
					t.Fatalf("%s then %s, %v: %d events, %d malformed, error %v", firstName, secondName, counts, len(actual.times), actual.malformedCount, err)
				}
				for i := 1; i < len(actual.times); i++ {
					if gap := time.Duration(actual.times[i] - actual.times[i-1]); gap != time.Second {
						t.Fatalf("%s then %s, %v: gap before event %d is %v", firstName, secondName, counts, i, gap)
					}
				}
			}
		}
	}
}

func TestSecondaryFormatRequiresEvidence(t *testing.T) {
	const month = 30 * 24 * 3600
	iso, access := lineLayouts["ISO"], lineLayouts["access"]
	for name, c := range map[string]struct {
		tail                       string
		eventCount, malformedCount int
	}{
		"interleaved logger":     {strings.Repeat(formatLog(access, maxSampleLines, 1)+formatLog(iso, maxSampleLines, 1), 3), 6, 0},
		"change after a month":   {formatLog(access, month, 20), 20, 0},
		"change and change back": {formatLog(lineLayouts["JSON"], 2000, 20) + formatLog(iso, 2020, 1), 21, 0},
		"JSON payload":           {formatLog(lineLayouts["JSON"], -month, 1) + formatLog(iso, maxSampleLines, 1), 1, 0},
		"dates in a message":     {formatLog("row due 2006-01-02 15:04:05", maxSampleLines, 50) + formatLog(iso, maxSampleLines, 1), 1, 0},
		"SQL literals":           {formatLog("WHERE at > '2006-01-02 15:04:05'", maxSampleLines, 200), 0, 0},
		"indented dates":         {formatLog("  2006/01/02 15:04:05 row", maxSampleLines, 20), 0, 0},
		"ambiguous layout":       {formatLog("01/02/2006 15:04:05 up", maxSampleLines, 20), 0, 1},
	} {
		var actual countingSink
		err := Read(strings.NewReader(formatLog(iso, 0, maxSampleLines)+c.tail), Options{}, &actual)
		if expected := (countingSink{maxSampleLines + c.eventCount, c.malformedCount}); err != nil || actual != expected {
			t.Errorf("%s: actual %+v, error %v; expected %+v", name, actual, err, expected)
		}
	}
}

func TestReadIgnoresDatesInMessages(t *testing.T) {
	const request = "Started GET \"/cart\" for ::1 at 2020-04-08 21:08:%d +0000\n"
	const query = "  Cart Load (0.3ms)  SELECT 1 WHERE at > '2019-01-01 00:00:00' [[\"at\", \"2019-01-01 00:00:00.5\"]]\n"
	const job = "[ActiveJob] Enqueued MailJob to Async(default) at 2020-04-08 22:00:00 UTC\n"
	for name, record := range map[string]string{
		"Rails":        request + strings.Repeat(query, 40) + job,
		"tagged Rails": "[f3a] " + request + "[f3a] " + query,
		"leading time": "2020-04-08 21:08:%d query\n" + query + query,
		"level first":  "INFO 2020-04-08 21:08:%d query\n" + query + query,
	} {
		actual := recordStreamWithFixedClock(t, strings.NewReader(fmt.Sprintf(record+record+record, 24, 25, 26)), Options{})
		if times := strings.ReplaceAll(strings.Join(actual.tokens, " "), " -", ""); times != "+0 +1000 +2000" {
			t.Errorf("%s: actual %q", name, actual)
		}
	}
}
