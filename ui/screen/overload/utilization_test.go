package overload_test

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/ui/chart"
	overloadscreen "github.com/takt/takt/ui/screen/overload"
	"github.com/takt/takt/ui/screen/screentest"
)

func TestUtilizationMatchesRun(t *testing.T) {
	for _, c := range []struct {
		knobs                string
		seconds              int
		expected, unexpected string // separated by "|"
	}{
		{"", 7, "this run: 400ms at 80%|even arrivals: no queueing|bursts queue (Allen-Cunneen|doubles at 90%|timeout 2s|never queue", "retries"},
		{"", 10, "this run: stalled", "never queue"},
		{"", 30, "new requests alone: 80%|80% + retries = 240%|cannot predict this collapse", "400ms at"},
		{"arrivals poisson timeout off", 7, "random arrivals|This run uses 80%", "even arrivals|timeout"},
		{"rate 11 timeout 1m stall off", 7, "this run|↑ timeout|faster than they can be served", "never queue"},
		{"work 0", 7, "needs a worker and a service time", "knee"},
	} {
		v := simulatePanelView(t, c.knobs, 0, time.Duration(c.seconds)*time.Second)
		frame := renderPanel(overloadscreen.DrawUtilization, v, 80, 19) + overloadscreen.BuildUtilizationCaption(v)
		screentest.AssertText(t, frame, strings.Split(c.expected, "|")...)
		screentest.AssertNoText(t, frame, strings.Split(c.unexpected, "|")...)
	}
}

func BenchmarkUtilization(b *testing.B) {
	v := simulatePanelView(b, "", 0, 7*time.Second)
	for b.Loop() {
		overloadscreen.DrawUtilization(chart.New(160, 40, screentest.ColourTheme), v)
		overloadscreen.BuildUtilizationCaption(v)
	}
}
