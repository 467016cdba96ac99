package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestTargetErrorNamesFlagOrLine(t *testing.T) {
	t.Parallel()
	for flags, expected := range map[string]string{
		"http://u:SECRET@127.0.0.1:1/{id}":        "the target has an unknown placeholder",
		"redis://:SECRET@127.0.0.1:1/x":           "the target is not valid: the database",
		"127.0.0.1:1 -X connect":                  "--method must be an HTTP method",
		"127.0.0.1:1 -H A:b -H SECRET":            "--header number 2 is not valid",
		"127.0.0.1:1 -d @SECRET":                  "--data names a file that cannot be read",
		"https://127.0.0.1:1 --cacert SECRET":     "--cacert takes a PEM file",
		"redis://127.0.0.1:1 --command subscribe": "--command cannot be SUBSCRIBE",
	} {
		p := runTakt(t, 2, "run --plain "+flags).assertStderr(expected)
		if actual := p.stderr.String(); strings.Contains(actual, "SECRET") {
			t.Errorf("%s: the secret is in %q", flags, actual)
		}
	}
	file := writeTempFile(t, "put.toml", "kind = \"run\"\ntarget = \"127.0.0.1:1\"\nmethod = \"two words\"\n")
	runTakt(t, 2, "run --plain", file).assertStderr("put.toml:3: method must be an HTTP method")
}

func TestRunCountsRetryAfterIdleCloseAsResent(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	server := startCountingServer(t, func(n int64, _ http.ResponseWriter, _ *http.Request) {
		if n == 2 {
			panic(http.ErrAbortHandler)
		}
	})
	runTakt(t, 0, "run --json --rate 0.5 --count 2", server.URL).parseRunReport().assertValue("ok", "2").assertValue("resent", "1")
	server.assertRequestCount(t, 3)
}
