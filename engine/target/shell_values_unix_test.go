//go:build unix

package target

import (
	"os"
	"strings"
	"testing"

	"github.com/takt/takt/engine/input"
)

func TestShellDoesNotExecutePlaceholderValues(t *testing.T) {
	if testing.Short() {
		t.Skip("starts 110 shells")
	}
	t.Chdir(t.TempDir())
	feed := writeMetacharacterFeed(t)
	for _, word := range []string{
		`=V=`, `"=V="`, `'=V='`, `='V'=`, `"="V'='`, `"$(printf %s =V=)"`, `"$(printf %s '=V=')"`, `"$(printf %s "=V=")"`, `$(: "'")"=V="`, "\\\n=V=",
	} {
		command := "# it's a comment\nprintf %s " + strings.ReplaceAll(word, "V", "{feed.the value}") + " >out"
		target := newTarget(t, Config{Exec: command, Feed: feed})
		for n, value := range metacharacterValues {
			assertOutcome(t, target, int64(n), newSuccessOutcome("exit 0"))
			if actual, _ := os.ReadFile("out"); string(actual) != "="+value+"=" {
				t.Errorf("%s: actual %q for %q", word, actual, value)
			}
		}
	}
	if _, err := os.Stat("ran"); err == nil {
		t.Error("a value ran")
	}
}

func TestShellRejectsPlaceholderInExecutablePosition(t *testing.T) {
	for command, isRejected := range map[string]bool{
		`V`: true, `true; "V" x`: true, `A=1 V`: true, `echo $(V)`: true, `echo $((V))`: true, "echo `echo V`": true, `echo ${a:-V}`: true,
		`eval echo V`: true, `sh -c 'echo a; echo V'`: true, `/bin/bash -ec "echo V"`: true, `sh -c V`: true, "cat <<E\nV\nE": true, `echo \V`: true,
		`echo "\V"`: true, `echo $V`: true, `echo "$V"`: true, `V=1`: true, `a[V]=1`: true, `[[ V -eq 1 ]]`: true, `echo $'V'`: true, `echo 'V`: true,
		`env A=1 V`: true, `case a in a) V;; esac`: true, `f() { V; }`: true, `2>&1 V`: true, `/usr/bin/ssh h V`: true, `python3.12 -c V`: true, `sh <<< V`: true,
		"cat <<E\na\nE\necho V": false, `echo # V`: false, `echo >V`: false, `echo \\V "\\V" '\V' \$V`: false, `for a in V; do :; done`: false, `echo ${n} $(({n})) V`: false,
		`A=V job`: false, `sh -c 'echo "$1"' sh V`: false, `echo ${a} $((1)) V`: false, `eval x; echo V`: false, `./run/V`: false,
	} {
		_, err := New(Config{Exec: strings.ReplaceAll(command, "V", "{env.X}"), Env: map[string]string{"X": "x"}, Timeout: longTimeout})
		if (err != nil) != isRejected {
			t.Errorf("%s: actual %v", command, err)
		}
	}
}

func TestOutputHasNoShellCredentials(t *testing.T) {
	feed := writeTempFile(t, []byte("value\nZq9first\nZq9second\n"))
	for _, command := range []string{
		"echo curl -u ann:Zq9 >/dev/null", "echo curl -u ann:Zq9pw >&2", "sh -c 'echo redis-cli -a Zq9pw' >&2",
		"API_TOKEN={feed.value} printenv API_TOKEN >&2", "cat >&2 <<E\n{\"password\":\"Zq9pw\"}\nE\ntrue",
	} {
		output := collectOutput(t, Config{Exec: command + "; exit 1", Feed: feed})
		if strings.Contains(output, "Zq9") || !strings.Contains(output, "***") {
			t.Errorf("%s: actual %s", command, output)
		}
	}
}

func TestReplacedCommandReceivesSameCredential(t *testing.T) {
	t.Chdir(t.TempDir())
	const password = `p 'w" $x`
	t.Setenv("PASSWORD", password)
	for _, command := range []string{
		`printf %s password=old`, `sh -c 'printf %s password=old'`, `sh -c "printf %s 'password=old'"`,
		`sh -c "sh -c 'printf %s password=old'"`, `eval printf %s password=old`,
	} {
		replaced, err := ReplaceCredentialsWithEnv(input.Exec, command+" >out", func(string, string) string { return "PASSWORD" })
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		assertOutcome(t, newTarget(t, Config{Exec: replaced, Env: map[string]string{"PASSWORD": password}}), 0, newSuccessOutcome("exit 0"))
		if actual, _ := os.ReadFile("out"); string(actual) != "password="+password {
			t.Errorf("%s: actual %q", replaced, actual)
		}
	}
}
