package eventstream

import "testing"

func TestFormatTimeSourceSpellsOutLayout(t *testing.T) {
	for name, expected := range map[string]string{
		"02/Jan/2006:15:04:05 -0700": "DD/MMM/YYYY:hh:mm:ss +ZZZZ",
		"20060102T150405Z07:00":      "YYYYMMDDThhmmss+ZZ:ZZ",
		"time01":                     "time01",
	} {
		if actual := FormatTimeSource(name); actual != "timed by "+expected {
			t.Errorf("FormatTimeSource(%q) is %q, expected it to name %q", name, actual, expected)
		}
	}
}
