package eventstream

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/engine"
)

func TestAppendMillisKeepsFraction(t *testing.T) {
	for ns, expected := range map[int64]string{0: "0", 1: "0.000001", 250_000: "0.25", 1586380104915_000_001: "1586380104915.000001"} {
		if actual := string(AppendMillis(nil, ns)); actual != expected {
			t.Errorf("%d ns is formatted as %s, expected %s", ns, actual, expected)
		}
	}
}

func TestWindowRowFormatsDates(t *testing.T) {
	row := appendWindowRow(nil, engine.Window{Start: time.UnixMilli(1714564801_500), End: time.UnixMilli(1714564803_750), Count: 9})
	if actual, expected := strings.Join(strings.Fields(string(row)), " "), "2024-05-01 12:00:01.500 2024-05-01 12:00:03.750 2.25s 9 4.000"; actual != expected {
		t.Errorf("the row is %s, expected %s", actual, expected)
	}
}
