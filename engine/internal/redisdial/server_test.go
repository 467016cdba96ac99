package redisdial

import (
	"strings"
	"testing"
)

func TestParseAcceptsValidURLs(t *testing.T) {
	for _, test := range []struct {
		url, expectedString, user, password string
		isTLS                               bool
	}{
		{"redis://localhost", "redis://localhost:6379", "", "", false},
		{"REDIS://localhost:7000/", "redis://localhost:7000", "", "", false},
		{"valkey://[::1]/2", "valkey://[::1]:6379/2", "", "", false},
		{"rediss://ann:se%2Fcret@db.test:1/0", "rediss://db.test:1", "ann", "se/cret", true},
		{"valkeys://:secret@db.test", "valkeys://db.test:6379", "", "secret", true},
		{"redis://secret@db.test", "redis://db.test:6379", "", "secret", false},
		{"redis://ann@db.test?password=secret&db=3", "redis://db.test:6379/3", "ann", "secret", false},
		{"redis://db.test?password=a+b%2B%20c", "redis://db.test:6379", "", "a+b+ c", false},
		{"redis://:a+b@db.test", "redis://db.test:6379", "", "a+b", false},
	} {
		s, err := Parse(test.url)
		if err != nil || s.String() != test.expectedString || s.user != test.user || s.password != test.password || s.UsesTLS() != test.isTLS {
			t.Errorf("Parse(%q) = %#v, %v; expected %+v", test.url, s, err, test)
		}
	}
}

func TestParseErrorOmitsPassword(t *testing.T) {
	for _, url := range []string{
		"", "secret", "http://:secret@host", "redis:secret", "redis://:secret@", "redis://::1",
		"redis://:secret%zz@host", "redis://:secret/x@host", "redis://ann:1/secret@host",
		"redis://secret#x@host", "redis://ann:1?secret@host", "redis://:secret@host:0",
		"redis://:secret@host:65536", "redis://:secret@host/-1", "redis://:secret@host/1/2",
		"redis://host?token=secret", "redis://:secret\n@host", "redis://ho\u009bst",
	} {
		if _, err := Parse(url); err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), "redis://") {
			t.Errorf("Parse(%q): actual %v, expected a valid form and no password", url, err)
		}
	}
}

func TestParseErrorNameOmitsArguments(t *testing.T) {
	for response, expected := range map[string]string{
		"WRONGTYPE Operation against a key":                        "WRONGTYPE",
		"ERR unknown command 'X', with args beginning with: 'key'": "ERR unknown command",
		"ERR something new about 'key'":                            "ERR",
		"\x1b[2J wiped":                                            "ERR",
		strings.Repeat("A", 100):                                   "ERR",
		"":                                                         "ERR",
	} {
		if actual := ParseErrorName(response); actual != expected || ParseErrorName(actual) != actual {
			t.Errorf("ErrorName(%q) = %q, expected %q, also when applied again", response, actual, expected)
		}
	}
}
