package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestBuiltinScenarioMatchesPrintedFile(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	list := runTakt(t, 0, "scenarios").stdout.String()
	assertContains(t, list, "pace ", "run-rush ", "tour-1-")
	for line := range strings.Lines(list) {
		name := strings.Fields(line)[0]
		t.Run(name, func(t *testing.T) {
			const run = "run --json --duration 3s"
			file := writeTempFile(t, "copy.toml", runTakt(t, 0, "scenarios", name).stdout.String())
			runTakt(t, 0, run, file).assertStdout(runTakt(t, 0, run, name).stdout.String())
		})
	}
}

func TestFlagsOverrideFileWithBOMAndCRLF(t *testing.T) {
	t.Parallel()
	file := writeTempFile(t, "notepad.toml", "\ufeffkind = \"pace\"\r\nrate = 50\r\nduration = \"2s\"\r\n")
	runTakt(t, 0, "run --json", file).parseJSON().assertValue("due", "100")
	runTakt(t, 0, "run --json --rate 5", file).parseJSON().assertValue("due", "10")
}

func TestScenarioErrorReportsLineBeforeSending(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	for invalidLine, expectedText := range map[string][]string{
		"rat = 5":                         {"bad.toml:3", "rat", "rate"},
		"rate = true":                     {"bad.toml:3", "rate", "100/s"},
		"duration = 'long'":               {"bad.toml:3", "duration", "30s"},
		"rate = ":                         {"bad.toml:3"},
		"[[step]]\nat = '1s'\nrate = 'x'": {"bad.toml:5", "rate"},
	} {
		file := writeTempFile(t, "bad.toml", "kind = 'run'\ntarget = '"+server.URL+"'\n"+invalidLine+"\n")
		runTakt(t, 2, "run", file).assertStderr(expectedText...)
		runTakt(t, 2, "demo pace", file).assertStderr(expectedText...).assertStdout("")
	}
	server.assertRequestCount(t, 0)
}

func TestScenarioExecRequiresAllowExec(t *testing.T) {
	t.Parallel()
	file := writeTempFile(t, "shell.toml", "kind = 'run'\ncount = 1\nexec = 'echo ran > mark'\n")
	hasRun := func(p *process) bool { return readFileOrEmpty(filepath.Join(p.Dir, "mark")) != "" }
	for _, command := range []string{"run", "demo"} {
		if hasRun(runTakt(t, 2, command, file).assertStderr("shell.toml:3", "--allow-exec")) {
			t.Errorf("%s ran the command without --allow-exec", command)
		}
	}
	if !hasRun(runTakt(t, 0, "run --allow-exec", file)) {
		t.Error("the command did not run")
	}
}

func TestHeadlessTourPrintsEveryScene(t *testing.T) {
	t.Parallel()
	assertContains(t, runTakt(t, 0, "demo").stdout.String(), "1. A loop that sleeps", "How many turns will start", "Answer: 80", "def pace(", "Scene 16 of 16")
	assertContains(t, runTakt(t, 0, "demo --list").stdout.String(), " 1  tour-1-sleep", "10  tour-10-freeze", "A frozen server")
	runTakt(t, 2, "demo 17").assertStderr("scenes 1 to 16")
	assertContains(t, runTakt(t, 0, "demo pace", writeTempFile(t, "own.toml", "kind = 'poll'\n")).stdout.String(), "Scene 1 of 2", "Scene 2 of 2")
}
