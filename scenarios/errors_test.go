package scenarios

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios/schema"
)

const (
	paceHeader     = "kind = \"pace\"\n"
	throttleHeader = "kind = \"throttle\"\n"
	runHeader      = "kind = \"run\"\n"
	httpRunHeader  = runHeader + "target = \"http://127.0.0.1:1/\"\n"
)

func assertPrintableLine(t *testing.T, err error) {
	t.Helper()
	const maxBytes = 400
	if text := err.Error(); text != format.Printable(text) || len(text) > maxBytes {
		t.Errorf("%q is not one short, printable line", text)
	}
}

func TestResolveReportsLineAndHint(t *testing.T) {
	for _, c := range []struct{ text, prefix, hint string }{
		{"", "1: kind is missing", `kind = "pace"`},
		{"[[step]]\n" + paceHeader, "1: kind is missing from the top", `kind = "pace"`},
		{`kind = "bench"`, "1: kind is not", `kind = "pace"`},
		{`kind = []`, "1: kind is not", `kind = "pace"`},
		{paceHeader + paceHeader, "2: kind is set twice", "keep one"},
		{paceHeader + "rate = 1\n\nrate = 2", "4: rate is set twice", "keep one"},
		{httpRunHeader + "header = []\nheader = 'A: hunter2'", "4: header is set twice", `header = ["Accept: text/plain", `},
		{paceHeader + "rat = 5", `2: "rat" is not a key`, `did you mean rate = "100/s"?`},
		{paceHeader + "max_lag = 5", `2: "max_lag" is not a key`, `max-lag = "1s"`},
		{paceHeader + `"\u001b[2J" = 'hunter2'`, `2: "\x1b[2J" is not a key`, "try rate"},
		{paceHeader + "workers = 2", "2: workers is not a key of a pace", `kind = "poll"`},
		{"kind = 'monitor'\ntime = 'ts'", "2: time is only for the command line", "--time meta.time"},
		{paceHeader + "at = '1s'", "2: at belongs in a step", "[[step]]"},
		{paceHeader + "[[step]]\nseed = 1", "3: seed cannot change in a step", "above the first [[step]]"},
		{paceHeader + "[step]", `2: "step" is not a table`, "[[step]]"},
		{paceHeader + "[[" + strings.Repeat("x", 999) + "]]", `2: "xxx`, "[[step]]"},
		{paceHeader + "step = [1]", "2: step is not a key", "[[step]]"},
		{paceHeader + "step = []\n[[step]]", "3: step is set twice", "[[step]]"},
		{paceHeader + "step = [\n{at = '1s'},\n{at = '2s', work = 5},\n]", `4: work "5" needs a unit`, `work = "25ms"`},
		{paceHeader + "rate = true", "2: rate has the wrong type", `rate = "100/s"`},
		{paceHeader + "duration = 00:00:30", "2: duration has the wrong type", `duration = "30s"`},
		{httpRunHeader + "header = {Authorization = 'hunter2'}", "3: header has the wrong type", "header = "},
		{paceHeader + "rate = 'fast'", `2: rate "fast" is not a rate`, `rate = "100/s"`},
		{paceHeader + "rate = nan", `2: rate "nan" is not a rate`, `rate = "100/s"`},
		{paceHeader + "rate = 0", `2: rate "0" must be more`, `rate = "100/s"`},
		{paceHeader + "rate = 'max'", `2: rate "max" needs a real target`, "takt run noop"},
		{paceHeader + "rate = '1..5'", "2: rate is a ramp", "duration"},
		{paceHeader + `work = "\u001b[2J"`, `2: work "\x1b[2J" is not a duration`, `work = "25ms"`},
		{paceHeader + "work = '-1s'", `2: work "-1s" cannot be negative`, `work = "25ms"`},
		{paceHeader + "work = '1 5ms'", `2: work "1 5ms" is not a duration`, `work = "25ms"`},
		{paceHeader + "jitter = 20", `2: jitter "20" is not from 0%`, `jitter = "20%"`},
		{paceHeader + "show = 'poll'", `2: show "poll" is not fixed-sleep`, `show = "catch-up"`},
		{paceHeader + "say = '{catch_up.started}'", "2: say", "though {catch-up.started} is"},
		{paceHeader + "stall = [" + strings.Repeat("'1s',", schema.MaxSteps+1) + "]", "2: stall", "over the limit of 5,000"},
		{throttleHeader + "items = '1s 2s 3s'", `2: items "1s 2s 3s" has an item, number 1`, `items = "4500ms,`},
		{throttleHeader + "items = '" + strings.Repeat("1s,", 10_001) + "'", "2: items", "over the limit of 10,000"},
		{throttleHeader + "rate = 1\nitems = '1s'", "3: items and rate are mutually exclusive", "remove one"},
		{runHeader + "max-qps = 2.5", `2: max-qps "2.5" is not an integer`, "max-qps = 10"},
		{runHeader + "count = 99999999999999999999", "2: count", "over the limit"},
		{runHeader + "data = 'hunter2'", "2: data needs a real target", "http://"},
		{runHeader + "target = 'sleep:hunter2'", "2: target has a time", "sleep:25ms"},
		{"kind = 'poll'\nredis = 'http://a:hunter2@127.0.0.1'", "2: redis is invalid", "redis://"},
		{httpRunHeader + "work = '1s'", "3: work is for simulated work", "sleep:25ms"},
		{httpRunHeader + "play = '1s'", "3: play cannot pause", "step with at"},
		{runHeader + "[[step]]\nover = '1s'", "3: over needs a rate", `rate = "500/s"`},
		{runHeader + "[[step]]\nrate = '1..5'", "3: rate", `over = "5s"`},
		{runHeader + "[[step]]\nstall = '1s@2s'", "3: stall takes its time from the step", `stall = "500ms"`},
		{runHeader + "[[step]]\nat = '1s'\nplay = '1s'", "4: play is for steps that wait", "leave out at"},
		{paceHeader + "rate = 50/s", "2: rate is not valid TOML (text and units go in quotes)", `rate = "100/s"`},
		{paceHeader + "rate = 1\nrate = 2\nwork: 5ms", "4: work is not valid TOML", `work = "25ms"`},
		{"kind = “pace”", "1: kind is not valid TOML (use straight quotes)", `kind = "pace"`},
		{paceHeader + "rate\u00a0= 5", "2: rate is not valid TOML (U+00A0", `rate = "100/s"`},
		{httpRunHeader + `cacert = "C:\certs"`, "3: cacert is not valid TOML (text with a backslash", "'single quotes'"},
		{httpRunHeader + `header = "Authorization: hunter2`, "3: header is not valid TOML", "header = "},
		{paceHeader + "title = \"caf\xe9\"", "2: title is not UTF-8", "save the file as UTF-8"},
		{paceHeader + "\x1b[2J", "2: not valid TOML", "try rate"},
	} {
		_, err := resolveText(c.text)
		if err == nil {
			t.Errorf("%.80q was accepted", c.text)
			continue
		}
		assertPrintableLine(t, err)
		if actual := err.Error(); !strings.HasPrefix(actual, "a.toml:"+c.prefix) || !strings.Contains(actual, c.hint) || strings.Contains(actual, "hunter2") {
			t.Errorf("%.80q:\ngot  %s\nwant a.toml:%s ... %s", c.text, actual, c.prefix, c.hint)
		}
	}
}

func TestCheckTargetReportsLine(t *testing.T) {
	for text, expected := range map[string]string{
		runHeader + "target = 'ftp://a:hunter2@127.0.0.1/'": "a.toml:2: target",
		httpRunHeader + "header = 'hunter2'":                "a.toml:3: header",
		httpRunHeader + "data = '@hunter2'":                 "a.toml:3: data",
		httpRunHeader + "command = 'AUTH hunter2'":          "a.toml:3: command",
	} {
		err := mustResolveText(t, text).CheckTarget()
		if err == nil || !strings.HasPrefix(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("actual %v, expected %s", err, expected)
		}
	}
}

func TestCheckExecRejectsOnlyCommandsFromFiles(t *testing.T) {
	const text = runHeader + "exec = 'true'"
	if err := mustResolveText(t, text).CheckExec(); err == nil || !strings.Contains(err.Error(), "a.toml:2: exec runs a shell command") {
		t.Errorf("from a file: %v", err)
	}
	assertEqual(t, "from a flag", mustResolveText(t, text, "exec=false").CheckExec(), nil)
}

func TestLoadRejectsOversizedFiles(t *testing.T) {
	for expected, text := range map[string]string{
		"1 MiB":      paceHeader + strings.Repeat("#\n", maxFileBytes/2),
		"5000 steps": paceHeader + strings.Repeat("[[step]]\n", schema.MaxSteps+1),
	} {
		path := filepath.Join(t.TempDir(), "a.toml")
		writeFile(t, path, text)
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "a.toml is over the limit of "+expected) {
			t.Errorf("actual %v, expected %s", err, expected)
		}
	}
}
