package format

import (
	"fmt"
	"strings"
	"time"
)

// Duration formats d to about three significant digits, such as 250µs, 12.5ms, 1.9s or 2m05s.
func Duration(d time.Duration) string {
	switch {
	case d <= 0:
		return "0ms"
	case d < 1000:
		return fmt.Sprintf("%dns", int64(d))
	case d < 999_500:
		return formatThreeSignificantDigits(float64(d)/1e3) + "µs"
	case d < 999_500_000:
		return formatThreeSignificantDigits(float64(d)/1e6) + "ms"
	case d < 100*time.Second:
		return formatThreeSignificantDigits(d.Seconds()) + "s"
	}
	if seconds := int64(d.Round(time.Second) / time.Second); seconds < 3600 {
		return strings.TrimSuffix(fmt.Sprintf("%dm%02ds", seconds/60, seconds%60), "00s")
	}
	minutes := int64(d.Round(time.Minute) / time.Minute)
	return strings.TrimSuffix(fmt.Sprintf("%dh%02dm", minutes/60, minutes%60), "00m")
}

// ExactDuration formats d without rounding, in a form that [time.ParseDuration] accepts.
func ExactDuration(d time.Duration) string {
	text := d.String()
	for _, zeroSuffix := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zeroSuffix) {
			text = text[:len(text)-2]
		}
	}
	return text
}

// ElapsedTime formats the elapsed time d, truncated to 0.1s, such as 12.4s, 3:07.2 or 1:00:00.0.
func ElapsedTime(d time.Duration) string {
	tenths := int64(d / (100 * time.Millisecond))
	switch seconds := tenths / 10; {
	case seconds < 100:
		return fmt.Sprintf("%d.%ds", seconds, tenths%10)
	case seconds < 3600:
		return fmt.Sprintf("%d:%02d.%d", seconds/60, seconds%60, tenths%10)
	default:
		return fmt.Sprintf("%d:%02d:%02d.%d", seconds/3600, seconds/60%60, seconds%60, tenths%10)
	}
}

// RoundedDuration formats d to two significant digits, for a value that changes rapidly on screen.
func RoundedDuration(d time.Duration) string {
	resolution := time.Duration(1)
	for d/resolution >= 100 {
		resolution *= 10
	}
	return Duration(d.Round(resolution))
}
