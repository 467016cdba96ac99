package httptarget

import (
	"bufio"
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/takt/takt/engine/target/internal/template"
)

func renderEntry(t *testing.T, entry *TargetEntry) []byte {
	request, err := NewRequest(entry.URL, Config{TargetEntry: entry}, new(template.Scope))
	if err != nil {
		t.Fatal(err)
	}
	return request.NewRenderer()(template.Item{})
}

func stubReadFile(name string) ([]byte, error) { return []byte(name), nil }

func TestParseTargetsFileAcceptsBothFormats(t *testing.T) {
	const expected = "GET /a%20b/%7Bn%7D?q={n} HTTP/1.1\r\nHost: h:1\r\nUser-Agent: takt\r\nAccept-Encoding: gzip\r\n\r\n" +
		"POST / HTTP/1.1\r\nHost: h\r\nUser-Agent: takt\r\nAccept-Encoding: gzip\r\nx-a: 1\r\nx-a: 2\r\nContent-Length: 3\r\n\r\n{n}"
	for _, text := range []string{
		"# a comment\r\nGET http://h:1/a b/{n}?q={n}\r\nPOST http://h\r\nx-a: 1\r\n# another\r\n x-a : 2\r\n@{n}\r\n\r\n",
		`{"method":"GET","url":"http://h:1/a b/{n}?q={n}"}` + "\n\n" + `{"method":"POST","url":"http://h","header":{"x-a":["1","2"]},"body":"e259"}`,
	} {
		entries, err := parseTargetsFile(text, stubReadFile)
		var actual []byte
		for _, entry := range entries {
			actual = append(actual, renderEntry(t, entry)...)
		}
		if string(actual) != expected {
			t.Errorf("actual %q, %v", actual, err)
		}
	}
}

func TestParseTargetsFileReportsLineNumber(t *testing.T) {
	for _, line := range []string{"GET /secret", "secret", "get http://secret", "http://secret", `{"url":"secret"}`, "{secret", "CONNECT http://secret"} {
		_, err := parseTargetsFile("GET http://h\n\n"+line, stubReadFile)
		if err == nil || !strings.Contains(err.Error(), "line 3") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: actual %v", line, err)
		}
	}
}

func FuzzTargetEntryRendersOneRequest(f *testing.F) {
	f.Add("GET http://h/a?b\nA: b\n@c\n" + `{"method":"PUT","url":"https://h","header":{"a":["b"]},"body":"e259"}`)
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseTargetsFile(text, stubReadFile)
		for _, entry := range entries {
			sent := renderEntry(t, entry)
			if r, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(sent))); err == nil && r.ContentLength != int64(len(entry.Body)) {
				t.Errorf("actual %q", sent)
			}
		}
	})
}

func TestTargetEntryWithRangeOmitsGzip(t *testing.T) {
	entries, err := parseTargetsFile("GET http://h/\nrange: bytes=0-9", stubReadFile)
	if err != nil {
		t.Fatal(err)
	}
	if sent := renderEntry(t, entries[0]); bytes.Contains(sent, []byte("Accept-Encoding")) {
		t.Errorf("actual %q", sent)
	}
}

func TestHostOmitsDefaultPort(t *testing.T) {
	for address, expected := range map[string]string{
		"http://h:80": "h", "https://h:443": "h", "http://[::1]:80": "[::1]", "http://h:443": "h:443", "http://h:8080": "h:8080",
	} {
		entries, err := parseTargetsFile("GET "+address, stubReadFile)
		if err != nil {
			t.Fatal(err)
		}
		if sent := renderEntry(t, entries[0]); !bytes.Contains(sent, []byte("Host: "+expected+"\r\n")) {
			t.Errorf("%s: actual %q, expected Host: %s", address, sent, expected)
		}
	}
}
