package target

import (
	"cmp"
	"testing"

	"github.com/takt/takt/engine/input"
)

func TestReplaceCredentialsWithEnvHandlesCommandArguments(t *testing.T) {
	const unchanged = ""
	for _, c := range []struct {
		setting              input.Setting
		raw, expected, value string
	}{
		{input.Command, "auth pw", "auth {env.PASSWORD}", "pw"},
		{input.Command, `AUTH ann 'p\' w'`, `AUTH "ann" {env.PASSWORD}`, "p' w"},
		{input.Command, "AUTH {env.P}", unchanged, ""},
		{input.Command, "SET auth 1", unchanged, ""},
		{input.Command, "HSET user:1 password 'p w' age 3", "HSET user:1 password '{env.PASSWORD}' age 3", "p w"},
		{input.Command, `RPUSH jobs "{\"token\":\"abc\"}"`, `RPUSH jobs "{\"token\":\"{env.TOKEN}\"}"`, "abc"},
		{input.Exec, `curl -su ann:'p w$' h/{n} >out`, "curl -su ann:'{env.PASSWORD}' h/{n} >out", "p w$"},
		{input.Exec, `curl -u ann:'a'\''b'"c" h`, `curl -u ann:'{env.PASSWORD}'''"" h`, "a'bc"},
		{input.Exec, "/bin/curl -uann:pw h", "/bin/curl -uann:{env.PASSWORD} h", "pw"},
		{input.Exec, "curl -H \\\n'Authorization: Bearer abc' h", "curl -H \\\n'Authorization: Bearer {env.AUTHORIZATION}' h", "abc"},
		{input.Exec, `curl --json '{"token":"abc","a":"$b"}' h`, `curl --json '{"token":"{env.TOKEN}","a":"$b"}' h`, "abc"},
		{input.Exec, "curl 'http://h/?a=1&sig=abc'|wc", `curl 'http://h/?a=1&sig={env.SIG}'|wc`, "abc"},
		{input.Exec, `psql "postgres://ann:pw@$HOST/db"`, `psql "postgres://ann:{env.PASSWORD}@$HOST/db"`, "pw"},
		{input.Exec, "URL='db://ann:pw@h/?a&b' ./job", `URL='db://ann:{env.PASSWORD}@h/?a&b' ./job`, "pw"},
		{input.Exec, `export PGPASSWORD="p w"; psql`, `export PGPASSWORD="{env.PGPASSWORD}"; psql`, "p w"},
		{input.Exec, "./job --api-key=abc --size=1", "./job --api-key={env.API_KEY} --size=1", "abc"},
		{input.Exec, "./job --token abc --key a.pem --no-password db", "./job --token {env.TOKEN} --key a.pem --no-password db", "abc"},
		{input.Exec, "wget --header='X-Token: abc' h", "wget --header='X-Token: {env.X_TOKEN}' h", "abc"},
		{input.Exec, "mysql -ppw db", "mysql -p{env.PASSWORD} db", "pw"},
		{input.Exec, "redis-cli -a p:w ping", "redis-cli -a {env.PASSWORD} ping", "p:w"},
		{input.Exec, `echo "$(./job --token=abc)"`, `echo "$(./job --token={env.TOKEN})"`, "abc"},
		{input.Exec, "sh -c 'curl -u ann:pw h'", `sh -c 'curl -u ann:"${PASSWORD}" h'`, "pw"},
		{input.Exec, `bash -ec "curl -u 'ann:pw' h"`, `bash -ec "curl -u 'ann:'\"\${PASSWORD}\"'' h"`, "pw"},
		{input.Exec, `curl -H "Authorization: Bearer $TOKEN" -u ann:$(cat pw) -b jar -H 'Accept: */*' h`, unchanged, ""},
		{input.Exec, "curl h | sort -u names; docker run -u 1:1 '' x", unchanged, ""},
	} {
		var value string
		actual, err := ReplaceCredentialsWithEnv(c.setting, c.raw, func(suggestion, credential string) string {
			value = credential
			return suggestion
		})
		if expected := cmp.Or(c.expected, c.raw); actual != expected || value != c.value || err != nil {
			t.Errorf("%s: actual %s for %q, %v; expected %s for %q", c.raw, actual, value, err, expected, c.value)
		}
	}
}

func TestReplaceCredentialsWithEnvRejectsUnreplaceableCredential(t *testing.T) {
	for _, command := range []string{
		"ssh h curl -u ann:pw h", "ssh h 'curl -u ann:pw h'", "echo `./job --token=abc -v`", "docker exec c sh -c 'redis-cli -a pw'",
		"curl -d @- h <<E\n{\"password\":\"pw\"}\nE", `python3 -c 'login(password="pw")'`,
	} {
		if actual, err := ReplaceCredentialsWithEnv(input.Exec, command, func(suggestion, _ string) string { return suggestion }); err == nil {
			t.Errorf("%s: actual %s; expected an error", command, actual)
		}
	}
}
