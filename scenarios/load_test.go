package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/monitor"
	"github.com/takt/takt/engine/lesson/pace"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/sim"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/tour"
)

var version1Dir = filepath.Join("testdata", "version-1")

// The version 1 files use every key of the first release. Every later release must load the same values from them.
func TestLoadReadsVersion1Files(t *testing.T) {
	load := func(name string) *Settings { return mustResolveFile(t, filepath.Join(version1Dir, name+".toml")) }

	s := load("pace")
	assertEqual(t, "pace", tuple{s.Title, s.Duration, s.Arrivals, s.Seed, s.ReportAfter}, tuple{"Version 1", time.Minute, rule.Poisson, uint64(7), 20 * time.Second})
	assertEqual(t, "knobs", s.Knobs, rule.Knobs{
		Rate: rule.Every(30, time.Minute), MaxLag: 2 * time.Second,
		Work: 25 * ms, Jitter: rule.Jitter{Share: 0.2}, Lesson: pace.Params{Overhead: 3 * ms, Hiccup: 400 * ms},
	})
	assertEqual(t, "cue", s.Annotation, tour.Annotation{
		Caption: "It has started {catch-up.started}.", Headline: "{rate}", Label: "asked",
		VisibleComponents: []string{"fixed-sleep", "catch-up"}, PlayDuration: 5 * time.Second, PlaybackSpeed: 0.5,
	})
	var changes []string
	for _, c := range s.AutoplayPlan().Changes {
		changes = append(changes, fmt.Sprint(c.At, c.Over, c.Stall, c.StallGenerator, " ", c.Label))
	}
	assertEqual(t, "changes", changes, []string{
		"2s 0s 500ms 0s stall", "4s 0s 1s 0s stall", "3s 0s 0s 250ms generator stall", "10s 5s 0s 0s rate 4/s", "5s 0s 2s 0s stall",
	})

	s = load("throttle")
	assertEqual(t, "throttle", tuple{s.Limits, s.Offers, s.Changes[0].Burst}, tuple{
		rule.Limits{Outstanding: 2, QPS: 5, Window: 1050 * ms},
		[]rule.Offer{{Length: 4500 * ms}, {Length: time.Second}, {At: 990 * ms, Length: 10 * ms}}, 3,
	})
	s = load("poll")
	assertEqual(t, "poll", tuple{poll.ConfigOf(s.Knobs).Interval, poll.ConfigOf(s.Knobs).Workers, poll.ConfigOf(s.Knobs).Loop, poll.ConfigOf(s.Knobs).BlockTimeout, redisURLOf(s)}, tuple{50 * ms, 4, poll.EveryTick, 3 * time.Second, "redis://127.0.0.1:6379"})
	s = load("monitor")
	assertEqual(t, "monitor", tuple{monitor.ParamsOf(s.Knobs).Batch, monitor.ParamsOf(s.Knobs).Surge}, tuple{50, int64(2)})
	assertEqual(t, "exec", runOptionsOf(load("exec")).Target.Exec, "./job.sh {n}")
	assertEqual(t, "command", runOptionsOf(load("redis")).Target.Command, "RPUSH jobs {n}")
	s = load("http")
	assertEqual(t, "http", tuple{s.Count, s.Duration, runOptionsOf(s).RecordingPath, fmt.Sprint(s.Gates)}, tuple{int64(1000), time.Duration(0), "run.takt", "[p99>200ms errors>1%]"})
	assertEqual(t, "target", runOptionsOf(s).Target, target.Config{
		Address: "https://127.0.0.1:8443/{n}", Method: "PUT", Headers: []string{"Accept: text/plain", "X-Item: {n}"},
		Data: []string{"@" + filepath.Join(version1Dir, "body.json")}, Files: s.Source.files, Feeds: s.Source.feeds, Seed: s.Seed, CACert: filepath.Join(version1Dir, "ca.pem"),
		UniqueUUIDs: true, Insecure: true, HTTP2: true, Timeout: 5 * time.Second,
	})
}

func TestLoadAcceptsEncodingsAndSyntaxVariants(t *testing.T) {
	const plain = "kind = \"run\"\ntitle = \"Café\"\nrate = \"50/s\"\nwork = \"25ms\"\n\n[[step]]\nat = \"1s\"\nrate = \"1000/s\"\n"
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(plain)
		return text
	}
	expected := mustResolveText(t, plain)
	for name, text := range map[string]string{
		"BOM":       "\ufeff" + plain,
		"UTF-16 LE": utf16(unicode.LittleEndian),
		"UTF-16 BE": utf16(unicode.BigEndian),
		"CRLF":      strings.ReplaceAll(plain, "\n", "\r\n"),
		"numbers":   strings.NewReplacer(`"50/s"`, "50", `"1000/s"`, "1_000.0").Replace(plain),
		"loose":     strings.NewReplacer(`"run"`, "' Run' # what it is", "25ms", " 25\u00a0MS ", "rate =", "\t'rate'=").Replace(plain),
		"inline":    "kind = 'run'\nstep = [ # one\n  {at = '1s', rate = '1k'}, # two\n]\ntitle = 'Café'\nrate = 50\nwork = '25ms'",
	} {
		path := filepath.Join(t.TempDir(), "a.toml")
		writeFile(t, path, text)
		actual := mustResolveFile(t, path)
		assertEqual(t, name, tuple{actual.Title, simulate(actual, actual.Plan, 1100*ms)}, tuple{expected.Title, simulate(expected, expected.Plan, 1100*ms)})
	}
}

func FuzzScenario(f *testing.F) {
	paths, _ := filepath.Glob(filepath.Join(version1Dir, "*.toml"))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		f.Add(string(data))
	}
	f.Add(runHeader + "step = [{at = '1s', say = \"\\u001b{due}\"},\n{burst = 2}] # x\nrate = '0..5'")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := resolveText(text)
		if err != nil {
			assertPrintableLine(t, err)
			if !strings.HasPrefix(err.Error(), "a.toml") {
				t.Errorf("%q does not name the file", err)
			}
			return
		}
		reparsed := mustResolveText(t, s.Source.TOML())
		assertEqual(t, "TOML after a round trip", reparsed.Source.TOML(), s.Source.TOML())
		assertEqual(t, "settings after a round trip", tuple{reparsed.Knobs, reparsed.Offers, reparsed.Annotation, runOptionsOf(reparsed).Target}, tuple{s.Knobs, s.Offers, s.Annotation, runOptionsOf(s).Target})
		if s.IsSimulated() && s.CheckSimulationCost(s.HeadlessPlan(), 3*time.Second, true) == nil {
			trace := sim.Simulate(s.NewModel(s.HeadlessPlan()), 3*time.Second, 0)
			for _, step := range slices.Concat(s.AutoplaySteps(), s.TimedSteps) {
				caption := expandCaption(s, step.Annotation.Caption, trace, trace.Now)
				assertEqual(t, "caption", caption, format.Printable(caption))
			}
		}
	})
}

func FuzzItems(f *testing.F) {
	for _, list := range []string{"4500ms,1s,10ms@990ms", " 1 s , 0@1h,", "1s@", "1s 2s", "1m30s@off"} {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		s, err := Scenario{Kind: kinds.Throttle, Values: parseFlags("items=" + list)}.Resolve()
		if err != nil {
			assertPrintableLine(t, err)
			return
		}
		entries := strings.Count(strings.TrimSuffix(strings.TrimSpace(list), ","), ",") + 1
		trace := sim.Simulate(s.NewModel(s.HeadlessPlan()), rule.Never, 0)
		assertEqual(t, "items run", tuple{trace.Done, trace.Lanes[0].Head.OK}, tuple{true, int64(entries)})
	})
}
