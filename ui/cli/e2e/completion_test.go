package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompletionOffersCandidates(t *testing.T) {
	t.Parallel()
	// The last word of the output is cobra's directive: 0 offers files, 8 files by extension, and 4 or 36 no files.
	for line, expected := range map[string]string{
		"re":                          "replay :4",
		"help th":                     "throttle :4",
		"run run-r":                   "run-remote.toml run-rush :36",
		"run plans/":                  "toml :8",
		"run noop ''":                 ":4",
		"scenarios run-r":             "run-rush :36",
		"demo tour-10":                "tour-10-freeze :36",
		"replay ''":                   ":0",
		"curl --feed ''":              ":0",
		"--theme ''":                  "auto dark light :36",
		"pipe --arrivals=p":           "poisson :36",
		"run --rate 50":               "50 500 50k 500k :36",
		"run --view l":                "latency :36",
		"run poll --view w":           "wake :36",
		"run -H a --record b --heade": "--header :4",
		"run --record a --recor":      ":4",
		"run --bea":                   ":4",
		"completion z":                "zsh :36",
	} {
		p := newTaktProcess(t, "__completeNoDesc "+line)
		if err := os.WriteFile(filepath.Join(p.Dir, "run-remote.toml"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if actual := strings.Join(strings.Fields(p.start().assertExitCode(0).stdout.String()), " "); actual != expected {
			t.Errorf("takt %s completes to %q, expected %q", line, actual, expected)
		}
	}
}

func TestCompletionPrintsScriptForEachShell(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assertContains(t, runTakt(t, 0, "completion", shell).stdout.String(), "# "+shell+" completion", "for takt", "__complete")
	}
}
