package schema

import "testing"

func TestFindClosestMatchRejectsDistantWords(t *testing.T) {
	choices := []string{"--work", "--rate", "--format", "--max-outstanding", "--version", "--seed", "max-lag", "pace", "tour-12-spare", "catch-up.started"}
	for word, expected := range map[string]string{
		"--rat":            "--rate",
		"--rtae":           "--rate",
		"-rate":            "--rate",
		"max_lag":          "max-lag",
		"--max-outstandng": "--max-outstanding",
		"--verison":        "--version",
		"--outstanding":    "--max-outstanding",
		"PASE":             "pace",
		"spare":            "tour-12-spare",
		"tour-12":          "tour-12-spare",
		"started":          "catch-up.started",
		"--form":           "",
		"--head":           "",
		"--out":            "",
		"x":                "",
	} {
		if actual := FindClosestMatch(word, choices); actual != expected {
			t.Errorf("FindNearest(%q) = %q, expected %q", word, actual, expected)
		}
	}
}
