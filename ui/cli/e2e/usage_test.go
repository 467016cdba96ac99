package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/takt/takt/scenarios/kinds"
)

func TestUsageErrorIsOneLineNamingCause(t *testing.T) {
	t.Parallel()
	for line, expectedText := range map[string][]string{
		"pace --rate 0":        {"--rate", "100/s"},
		"pace --rate -1":       {"--rate", "100/s"},
		"pace --rate NaN":      {"--rate", "100/s"},
		"pace --rate 1e18":     {"--rate", "100/s"},
		"run noop --rate 5/0s": {"--rate", "100/s"},
		"run noop --rate fast": {"--rate", "100/s"},
		"pace --rate":          {"--rate needs a value"},
		"pace --rate 10M --work 0 --overhead 0 --duration 100h": {"limit"},
		"throttle --max-qps -1":                                 {"--max-qps"},
		"throttle --max-outstanding 1.5":                        {"--max-outstanding"},
		"throttle --items 1s,,x":                                {"--items", "number 2"},
		"poll --interval 0":                                     {"--interval"},
		"poll --interval -1s":                                   {"--interval"},
		"poll --beat 1ms":                                       {"--beat", "infinite"},
		"monitor --batch 0":                                     {"--batch"},
		"monitor --format xml":                                  {"--format"},
		"monitor a.log --rate 5":                                {"--rate", "built-in"},
		"run noop --fail-if 'p99 is slow'":                      {"--fail-if", "p99>200ms"},
		"run noop --exec true":                                  {"--exec"},
		"run pace --record x":                                   {"--record", "pace"},
		"run noop --snapshot 1s --json":                         {"--snapshot", "--json"},
		"run noop --snapshot 1s --fail-if p99>1ms":              {"--fail-if", "--snapshot"},
		"run noop --snapshot 1s --record a.takt":                {"--record", "--snapshot"},
		"pace --snapshot soon":                                  {"--snapshot"},
		"pace --snapshot 1s --size big":                         {"--size", "80x24"},
		"replay":                                                {"recording"},
		"run a b":                                               {"too many"},
		"run --fail-if p99>1s":                                  {"needs a target"},
		"pace a.toml":                                           {"takt run"},
		"pase":                                                  {"did you mean pace?"},
		"help pol":                                              {"did you mean poll?"},
		"pace --rat 5":                                          {"did you mean --rate?"},
		"pace -rate 5":                                          {"did you mean --rate?"},
		"run noop -n 5":                                         {"did you mean --count?"},
		"run noop --concurrency=5":                              {"did you mean --max-outstanding?"},
		"--verison":                                             {"did you mean --version?"},
		"--json run noop":                                       {"before its flags", "takt run"},
		"run run-rash":                                          {"did you mean run-rush?"},
		"demo tour-10":                                          {"did you mean tour-10-freeze?"},
		"scenarios nothing-like-it":                             {"takt scenarios"},
		"demo spare":                                            {"did you mean tour-12-spare?"},
		"demo challenge":                                        {"takt demo --list"},
		"run noop -sSL":                                         {"redirects are not followed", "-L"},
		"run noop --location":                                   {"redirects are not followed"},
		"run noop -insecure":                                    {"did you mean --insecure?"},
		"pace --export a.svg --export b.png":                    {"--export", "twice"},
		"compare a b --export a.md --export a.csv":              {"--export", "twice"},
		"run noop --record a --record b":                        {"--record", "twice"},
		"merge a b --record c --record d":                       {"--record", "twice"},
		"run noop --feed a --feed b":                            {"--feed", "twice"},
		"demo 1 --size 1920x1080 --export a.png":                {"300x100"},
		"pace --size 1920x1080 --snapshot 1s":                   {"1000x1000"},
		"completion":                                            {"bash, fish, powershell, zsh"},
		"completion tcsh":                                       {`"tcsh"`, "bash"},
		"rush.toml":                                             {"takt run"},
		"run missing.toml":                                      {"missing.toml"},
	} {
		t.Run(line, func(t *testing.T) {
			if stdout := runTakt(t, 2, line).assertStderr(expectedText...).stdout.String(); stdout != "" {
				t.Errorf("standard output is %q, expected none", stdout)
			}
		})
	}
}

func TestUnreadableInputExits1(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"monitor", "replay"} {
		runTakt(t, 1, command+" missing").assertStderr("missing")
		runTakt(t, 1, command+" .").assertStderr(". is a directory")
	}
}

func TestHelpStartsWithExamplesAndFits80Columns(t *testing.T) {
	t.Parallel()
	overview := runTakt(t, 0, "--help").stdout.String()
	for _, command := range []string{"pace", "throttle", "poll", "monitor", "run", "demo", "scenarios", "replay", "compare", "find", "merge", "pipe", "completion"} {
		assertContains(t, overview, "\n  "+command+" ")
		help := runTakt(t, 0, command+" --help").stdout.String()
		if examples := strings.Index(help, "Examples:"); examples < 0 || examples > strings.Index(help, "Usage:") {
			t.Errorf("%s: examples do not come first", command)
		}
		if other := runTakt(t, 0, "help "+command).stdout.String(); other != help {
			t.Errorf("help %s differs from %[1]s --help", command)
		}
		for line := range strings.Lines(overview + help) {
			if len([]rune(line)) > 81 {
				t.Errorf("%s: over 80 columns: %q", command, line)
			}
		}
	}
	if other := runTakt(t, 0, "help help").stdout.String(); other != overview {
		t.Error("help help is not the overview")
	}
}

func TestHelpOfRunGroupsEveryFlag(t *testing.T) {
	t.Parallel()
	help := runTakt(t, 0, "run --help").stdout.String()
	assertContains(t, help, "\nLoad:\n  --rate ", "\nRequest:\n", "\nOutput:\n  --json ")
	for _, key := range kinds.Run.Flags() {
		if count := len(regexp.MustCompile(`(?m)^  (-\w, )?--`+key.Name+`\s`).FindAllString(help, -1)); count != 1 {
			t.Errorf("the help lists --%s %d times, expected once", key.Name, count)
		}
	}
}

func TestVersionIsPrintedForEachAlias(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"--version", "version", "-v", "run --version"} {
		if actual := runTakt(t, 0, line).stdout.String(); !regexp.MustCompile(`^takt v\d+\.\d+\.\d+\S*\n$`).MatchString(actual) {
			t.Errorf("takt %s printed %q", line, actual)
		}
	}
}

func TestMergeRejectsTooManyFiles(t *testing.T) {
	t.Parallel()
	runTakt(t, 2, "merge"+strings.Repeat(" a", 1001)).assertStderr("1,001 files", "limit of 1,000")
}
