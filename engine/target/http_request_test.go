package target

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHTTPRequestEncoding(t *testing.T) {
	const (
		plain = "map[Accept:[*/*] User-Agent:[takt]]"
		form  = "map[Accept:[*/*] Content-Length:[%d] Content-Type:[application/x-www-form-urlencoded] User-Agent:[takt]] %s"
	)
	formatPost := func(body string) string { return "POST HOST / " + fmt.Sprintf(form, len(body), body) }
	large := strings.Repeat("0123456789", 20_000)
	tests := []struct {
		user, path string
		config     Config
		expected   string
	}{
		{expected: "GET HOST / " + plain + " "},
		{path: "//a/../b%2f/{n}|?q={n}&r=%zz#no", expected: "GET HOST //a/../b%2f/42|?q=42&r=%zz " + plain + " "},
		{config: Config{Method: "PUT"}, expected: "PUT HOST / map[Accept:[*/*] Content-Length:[0] User-Agent:[takt]] "},
		{config: Config{Method: "put"}, expected: "PUT HOST / map[Accept:[*/*] Content-Length:[0] User-Agent:[takt]] "},
		{path: "/café/caf%c3%a9?a=b c\r\n\xff", expected: "GET HOST /caf%C3%A9/caf%c3%a9?a=b%20c%0D%0A%FF " + plain + " "},
		{path: `/?q={"id":{n},"in":{}}&r={{n}}&s=%7Bid%7D`, expected: `GET HOST /?q={"id":42,"in":{}}&r={42}&s=%7Bid%7D ` + plain + " "},
		{config: Config{Data: []string{""}}, expected: formatPost("")},
		{config: Config{Data: []string{"", "a", "", "b"}}, expected: formatPost("&a&&b")},
		{config: Config{Body: "{n}", Data: []string{"{n}b={n}", "@" + writeTempFile(t, []byte("\xff{n}"))}}, expected: formatPost("42&42b=42&\xff{n}")},
		{config: Config{Body: "a={n}&b={n}"}, expected: formatPost("a=42&b=42")},
		{config: Config{Body: large + "{n}" + large}, expected: formatPost(large + "42" + large)},
		{config: Config{Body: "@" + writeTempFile(t, []byte("{n}\r\n\n"))}, expected: formatPost("42\r\n\n")},
		{config: Config{Body: "@" + writeTempFile(t, []byte("\xff\x00{n}"))}, expected: formatPost("\xff\x00{n}")},
		{config: Config{Body: "@" + writeTempFile(t, nil)}, expected: formatPost("")},
		{
			config:   Config{Method: "PATCH", Body: "{}", Headers: []string{"content-type: application/json", "Accept:", "User-Agent:"}},
			expected: "PATCH HOST / map[Content-Length:[2] Content-Type:[application/json]] {}",
		},
		{
			config:   Config{Headers: []string{"host: t{n}.test", "A: {n}", "A:b:c ", "Empty;", "User-Agent: mine"}},
			expected: "GET t42.test / map[A:[42 b:c] Accept:[*/*] Empty:[] User-Agent:[mine]] ",
		},
		{user: "ann:p%40ss@", expected: "GET HOST / map[Accept:[*/*] Authorization:[Basic YW5uOnBAc3M=] User-Agent:[takt]] "},
		{
			user: "ann:pass@", config: Config{Headers: []string{"Authorization: Bearer x"}},
			expected: "GET HOST / map[Accept:[*/*] Authorization:[Bearer x] User-Agent:[takt]] ",
		},
	}
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		received := make(chan string, len(tests))
		server := startHTTPServer(t, p, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if (r.ProtoMajor == 2) != p.usesHTTP2 || (r.TLS != nil) != p.usesTLS {
				t.Errorf("the request came by %s, TLS %t", r.Proto, r.TLS != nil)
			}
			received <- fmt.Sprintf("%s %s %s %v %s", r.Method, r.Host, r.RequestURI, r.Header, body)
		})
		for _, test := range tests {
			config := test.config
			config.Address = strings.Replace(server.URL, "//", "//"+test.user, 1) + test.path
			config.CACert, config.HTTP2 = server.config.CACert, p.usesHTTP2
			if actual := newTarget(t, config).Do(t.Context(), 42); actual != newSuccessOutcome("200") {
				t.Fatalf("%.200s: actual %+v", test.expected, actual)
			}
			if actual, expected := <-received, strings.Replace(test.expected, "HOST", server.Listener.Addr().String(), 1); actual != expected {
				t.Errorf("actual  %.200q\nwant %.200q", actual, expected)
			}
		}
	})
}

func TestContentLengthMatchesExpandedBody(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); string(body) != r.URL.RawQuery+"-"+r.URL.RawQuery {
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		server.config.Address += "?{n}"
		server.config.Body = "{n}-{n}"
		target := newTarget(t, server.config)
		for _, n := range []int64{0, 99_999, 7, 1<<63 - 1} {
			assertOutcome(t, target, n, newSuccessOutcome("200"))
		}
	})
}

func TestHTTPConnectsOverIPv6(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		listener, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skip("no IPv6 loopback")
		}
		server := startHTTPServer(t, p, handleOK, func(s *httptest.Server) {
			_ = s.Listener.Close()
			s.Listener = listener
		})
		assertOutcome(t, newTarget(t, server.config), 0, newSuccessOutcome("200"))
	})
}

func TestProxySettingsAreIgnored(t *testing.T) {
	proxy := startTCPServer(t, func(*net.TCPConn) {})
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		t.Setenv(name, "http://"+proxy.addr)
	}
	for _, p := range []httpVariant{plainHTTP1, plainHTTP2, tlsHTTP2} {
		server := startHTTPServer(t, p, handleOK)
		server.config.Headers = []string{"Host: example.test"} // net/http exempts loopback hosts
		assertOutcome(t, newTarget(t, server.config), 0, newSuccessOutcome("200"))
	}
	if proxy.connCount.Load() != 0 {
		t.Error("the proxy was used")
	}
}
