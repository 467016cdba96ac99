//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompletionWorksInInteractiveShells(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const bashCompletion = "/usr/share/bash-completion/bash_completion"
	for shell, c := range map[string]struct{ flag, setup, requiredFile string }{
		"bash": {"--norc", "source " + bashCompletion + "; source <(takt completion bash)", bashCompletion},
		"zsh":  {"--no-rcs", "autoload compinit; compinit -u; source <(takt completion zsh)", os.DevNull},
		"fish": {"--no-config", "set -g fish_autosuggestion_enabled 0; takt completion fish | source", os.DevNull},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			path, err := exec.LookPath(shell)
			if err == nil {
				_, err = os.Stat(c.requiredFile)
			}
			if err != nil {
				t.Skip(err)
			}
			tm := newTerminal(newTaktProcess(t, ""))
			tm.Path, tm.Args = path, []string{shell, c.flag, "-i"}
			tm.Env = append(tm.Env, "HOME="+t.TempDir(), "PATH="+filepath.Dir(taktBinary)+":"+os.Getenv("PATH"))
			tm.start()
			waitForText := func(text string) {
				t.Helper()
				waitUntil(t, "the screen to contain "+text, func() bool { return strings.Contains(tm.screenText(), text) })
			}
			tm.sendKeys(c.setup + "; touch checkout.toml; printf %s-done setup\r")
			waitForText("setup-done")
			for typed, expected := range map[string]string{
				"takt thr":                  "takt throttle",
				"takt demo tour-10":         "takt demo tour-10-freeze",
				"takt run check":            "takt run checkout.toml",
				"takt run --max-o":          "takt run --max-outstanding",
				"takt run --arrivals p":     "takt run --arrivals poisson",
				"takt run noop --feed chec": "takt run noop --feed checkout.toml",
			} {
				const keyClearLine = "\x15"
				tm.sendKeys(keyClearLine + typed + "\t")
				waitForText(expected)
			}
		})
	}
}
