package target

import (
	"cmp"
	"context"
	"errors"
	"net"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/takt/takt/engine/input"
)

func TestNewRejectsInvalidConfig(t *testing.T) {
	const httpURL, httpsURL, redisURL = "http://localhost", "https://localhost", "redis://:secret@localhost"
	flagPattern := regexp.MustCompile(` --?[[:alpha:]]`)
	missing := filepath.Join(t.TempDir(), "secret")
	for expected, configs := range map[string][]Config{
		"target is not valid": {
			{}, {Address: "fast"}, {Address: ":8080"}, {Address: "/tmp/secret"}, {Address: "./run.tom"},
			{Address: "ftp://ann:secret@host"}, {Address: "http://"}, {Address: "http:/host"}, {Address: "::1"},
			{Address: "http://ann:secret%zz@host"}, {Address: "http://ann:secret/x@host"}, {Address: "http://a b/"},
			{Address: redisURL + ":0"},
		},
		"target must have a port":           {{Address: "localhost:0"}, {Address: "ann:secret@localhost:65536"}},
		"target has an unknown placeholder": {{Address: httpURL + "/items/{secret}"}, {Address: httpURL + "/{n}?a={{secret.id}}"}, {Address: httpURL + "/{N}"}},
		"target can have {n}":               {{Address: "http://host{n}/"}},
		"timeout is -1ns; it must be > 0":   {{Address: httpURL, Timeout: -1}},
		"exec is mutually exclusive":        {{Address: httpURL, Exec: "true"}},
		"exec must be a shell":              {{Exec: " "}, {Exec: "secret\x00"}},
		"method ": {
			{Address: httpURL, Method: "GET secret"}, {Address: httpURL, Method: "GET\r\n"}, {Address: httpURL, Method: "CONNECT"},
			{Address: redisURL, Method: "GET"}, {Exec: "true", Method: "GET"},
		},
		"header ": {
			{Address: httpURL, Headers: []string{"secret"}}, {Address: httpURL, Headers: []string{"Bearer secret: x"}},
			{Address: httpURL, Headers: []string{": secret"}}, {Address: httpURL, Headers: []string{"A: secret\r\nB: c"}},
			{Address: httpURL, Headers: []string{"A: secret\n"}}, {Address: httpURL, Headers: []string{"transfer-encoding: chunked"}},
			{Address: httpURL, Headers: []string{"Host:"}}, {Address: httpURL, Headers: []string{"Host: a", "Host: b"}},
			{Address: redisURL, Headers: []string{"A: secret"}}, {Address: httpURL, HTTP2: true, Headers: []string{"Connection: close"}},
		},
		"data ": {
			{Address: httpURL, Body: "@" + missing}, {Address: httpURL, Body: "@"}, {Address: httpURL, Body: "@" + t.TempDir()},
			{Address: redisURL, Body: "secret"}, {Address: redisURL, Data: []string{""}}, {Address: httpURL, Data: []string{"secret", "@" + missing}},
		},
		"data names a file that cannot be read: it is over the limit of 16 MiB": {{Address: httpURL, Body: "@" + writeTempFile(t, make([]byte, input.MaxFileBytes+1))}},
		"http2 ":    {{Address: redisURL, HTTP2: true}},
		"insecure ": {{Address: redisURL, Insecure: true}, {Exec: "true", Insecure: true}, {Address: httpsURL, Insecure: true, CACert: missing}},
		"cacert ": {
			{Address: httpsURL, CACert: missing}, {Address: httpsURL, CACert: writeTempFile(t, []byte("secret"))},
			{Address: redisURL, CACert: missing},
		},
		"command ": {
			{Address: httpURL, Command: "PING"}, {Address: redisURL, Command: "SET k 'secret"}, {Address: redisURL, Command: " "},
			{Address: redisURL, Command: "'SET k secret'"}, {Address: redisURL, Command: "subscribe secret"},
			{Address: redisURL, Command: "MONITOR"}, {Address: redisURL, Command: "client reply off"},
		},
	} {
		for _, config := range configs {
			config.Timeout = cmp.Or(config.Timeout, longTimeout)
			_, err := New(config)
			_, isInputError := errors.AsType[*input.Error](err)
			if !isInputError || !strings.HasPrefix(err.Error(), expected) || flagPattern.MatchString(err.Error()) || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "\n") {
				t.Errorf("%+v: actual %v, expected one line that starts with %q, with no flag or secret", config, err, expected)
			}
		}
	}
}

func TestStringOmitsCredentials(t *testing.T) {
	shell := "sh"
	if runtime.GOOS == "windows" {
		shell = "cmd"
	}
	for _, test := range []struct {
		config   Config
		expected string
	}{
		{Config{Address: "localhost"}, "http://localhost/"},
		{Config{Address: "localhost/\u009b\x1b"}, "http://localhost/%C2%9B%1B"},
		{Config{Address: "example.test"}, "http://example.test/"},
		{Config{Address: "localhost:8080/a/{n}"}, "http://localhost:8080/a/{n}"},
		{Config{Address: "[::1]:80?to=http://secret"}, "http://[::1]:80/?to=***"},
		{Config{Address: "HTTPS://ann:secret@host/p?a=secret=x&secret#secret"}, "https://host/p?a=***&***"},
		{Config{Address: "secret@host:1", Headers: []string{"A: secret"}, Body: "secret"}, "http://host:1/"},
		{Config{Address: "redis://localhost"}, "redis://localhost:6379 PING"},
		{Config{Address: "valkey://ann:secret@host/2", Command: "set k secret"}, "valkey://host:6379/2 SET"},
		{Config{Exec: "curl -u secret"}, "curl"},
		{Config{Exec: "A='a secret' B=secret ./bin/job.sh secret"}, "job.sh"},
		{Config{Exec: "date|grep secret"}, "date"},
		{Config{Exec: "A=$(echo secret x) job"}, shell},
		{Config{Exec: "A=secret"}, shell},
		{Config{Exec: "\x1b[2J"}, shell},
	} {
		if actual := newTarget(t, test.config).String(); actual != test.expected {
			t.Errorf("%+v: actual %q, expected %q", test.config, actual, test.expected)
		}
	}
}

func TestTargetDialsOnlyWhenItemStarts(t *testing.T) {
	listener := listenLoopback(t)
	addr := listener.Addr().String()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, config := range []Config{{Address: addr}, {Address: addr, HTTP2: true}, {Address: "redis://" + addr}} {
		if actual := newTarget(t, config).Do(ctx, 0); actual != newFailureOutcome("cancelled") {
			t.Errorf("actual %+v, expected cancelled", actual)
		}
	}

	sentinel, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sentinel.Close() }()
	first, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = first.Close() }()
	if first.RemoteAddr().String() != sentinel.LocalAddr().String() {
		t.Error("a target connected")
	}
}

func TestDoFailsOnUnresponsiveOrClosedServer(t *testing.T) {
	for _, config := range []Config{
		{Address: "http://"}, {Address: "https://"}, {Address: "http://", HTTP2: true}, {Address: "https://", HTTP2: true},
		{Address: "redis://"}, {Address: "redis://:secret@"}, {Address: "rediss://"},
		{Address: "http://", Body: strings.Repeat("x", 8<<20)},
	} {
		t.Run(config.Address, func(t *testing.T) {
			if testing.Short() && config.Address != "redis://" {
				t.Skip("each case waits for two timeouts")
			}
			listener := listenLoopback(t)
			config.Address += listener.Addr().String()
			assertInterruptible(t, config)
			_ = listener.Close()
			assertOutcomes(t, newTarget(t, config), 4, 8, newFailureOutcome("connection refused"))
		})
	}
}
