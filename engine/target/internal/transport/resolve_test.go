package transport

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindStaticIPsFollowsCurl(t *testing.T) {
	for _, c := range []struct{ host, entries, expected string }{
		{"a.test", "a.test:80:127.0.0.1 a.test:80:127.0.0.2", "[127.0.0.2]"},
		{"a.test", "*:80:127.0.0.1 a.test:80:127.0.0.2 *:80:127.0.0.3", "[127.0.0.2]"},
		{"a.test", "*:80:127.0.0.1 b.test:80:127.0.0.2", "[127.0.0.1]"},
		{"A.test.", "+a.TEST:080:127.0.0.1,[::1],::1", "[127.0.0.1 ::1]"},
		{"::1", "[::1]:80:127.0.0.1", "[127.0.0.1]"},
		{"a.test", "a.test:81:127.0.0.1", "[]"},
		{"a.b.Localhost", "", "[127.0.0.1 ::1]"},
		{"a.localhost", "a.localhost:80:127.0.0.2", "[127.0.0.2]"},
		{"notlocalhost", "", "[]"},
	} {
		ips, err := findStaticIPs(c.host, "80", strings.Fields(c.entries))
		if actual := fmt.Sprint(ips); actual != c.expected || err != nil {
			t.Errorf("%s with %q: actual %s and %v, expected %s", c.host, c.entries, actual, err, c.expected)
		}
	}
}

func TestFindStaticIPsRejectsMalformedEntry(t *testing.T) {
	for _, entry := range []string{"a.test:127.0.0.1", "a.test:80:b.test", "a.test:80:127.0.0.1,", ":80:127.0.0.1"} {
		if _, err := findStaticIPs("a.test", "80", []string{entry}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}
