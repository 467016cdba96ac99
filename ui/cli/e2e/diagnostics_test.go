package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func startTaktWithToken(t *testing.T, token, line string, extraArgs ...string) *process {
	t.Helper()
	p := newTaktProcess(t, line, extraArgs...)
	p.Env = append(os.Environ(), "TOKEN="+token)
	return p.start()
}

func TestEnvErrorOmitsSecretGivenAsName(t *testing.T) {
	t.Parallel()
	for envArg, tokenValue := range map[string]string{"s3cret": "", "S3CRET": "S3CRET", "S3CRET,MORE": "S3CRET,MORE", "S3CRET0123456789ABCD": ""} {
		stderr := startTaktWithToken(t, tokenValue, "run noop --count 1 --env", envArg).assertExitCode(2).assertStderr("--env", "not set").stderr.String()
		if strings.Contains(strings.ToLower(stderr), "s3cret") {
			t.Errorf("unexpected standard error %q", stderr)
		}
	}
}

func TestEnvRejectsEmptyVariable(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	for _, flag := range []string{"--env TOKEN", "-H 'A: {env.TOKEN}'"} {
		startTaktWithToken(t, "", "run --count 1 "+flag, server.URL).assertExitCode(2).assertStderr("TOKEN, which is empty")
	}
	server.assertRequestCount(t, 0)
}

func TestHeaderWarnsOfMisspeltPlaceholder(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	for _, reference := range []string{"$TOKEN", "${TOKEN}", "{TOKEN}"} {
		startTaktWithToken(t, "s3cret", "run --once -H", "Authorization: Bearer "+reference, server.URL).assertExitCode(0).assertStderr("did you mean {env.TOKEN}?")
	}
	if stderr := startTaktWithToken(t, "s3cret", "run --once -H 'A: {env.TOKEN} $TAKT_UNSET'", server.URL).assertExitCode(0).stderr.String(); stderr != "" {
		t.Errorf("unexpected standard error %q", stderr)
	}
}

func TestReportNamesShardAndSuggestsShowErrors(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	assertContains(t, runTakt(t, 1, "run --rate 100 --count 4 --shard 1/2", server.URL).stdout.String(), ", shard 1/2\n", "--show-errors")
	if text := runTakt(t, 1, "run --count 1 --show-errors", server.URL).stdout.String(); strings.Contains(text, "--show-errors") || strings.Contains(text, "shard") {
		t.Errorf("unexpected output %q", text)
	}
}

func TestCurlOutputFlagsAreIgnored(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, respondOK)
	for _, line := range []string{"run curl -sS", "curl -s -S -i -v", "run curl --silent --url"} {
		runTakt(t, 0, line, server.URL, "--once")
	}
	server.assertRequestCount(t, 3)
}

func TestCompareListsRequestsForUnknownGateName(t *testing.T) {
	t.Parallel()
	file := writeTempFile(t, "a.toml", "kind = 'run'\n[[request]]\nname = 'order'\npath = '/o'\n[[request]]\nname = 'home'\npath = '/'\n")
	recording := filepath.Join(t.TempDir(), "a.takt")
	runTakt(t, 0, "run --rate 100 --count 4 --url", startCountingServer(t, respondOK).URL, "--record", recording, file)
	runTakt(t, 2, "compare --fail-if 'orders.p99>+10%'", recording, recording).assertStderr("both have order, home")
}
