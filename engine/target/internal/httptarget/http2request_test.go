package httptarget

import (
	"testing"

	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

func TestPrepareRequestDoesNotAllocate(t *testing.T) {
	u, _ := ParseURL("http", "localhost/{n}?{random.uuid}", false)
	request, err := NewRequest(u, Config{HTTP2: true, Headers: []string{"A: {n}"}, Data: []string{"a={n}"}}, new(template.Scope))
	if err != nil {
		t.Fatal(err)
	}
	compiled := newHTTP2Request(request)
	var state http2Call
	if actual := testing.AllocsPerRun(100, func() { state.prepareRequest(compiled, nil, response.Call{Item: template.Item{N: 12345}}) }); actual != 0 {
		t.Errorf("%v allocations per item, expected 0", actual)
	}
}

func TestHTTP2RequestHasNoForbiddenField(t *testing.T) {
	u, _ := ParseURL("http", "localhost/", false)
	for te, expectedTE := range map[string]string{"gzip": "", "gzip, Trailers": "te=trailers;"} {
		config := Config{HTTP2: true, UserAgent: " agent\t", Cookies: []string{"a={n} "}, Headers: []string{"Accept:", "TE: " + te}}
		request, err := NewRequest(u, config, new(template.Scope))
		if err != nil {
			t.Fatal(err)
		}
		var actual string
		for _, field := range new(http2Call).prepareRequest(newHTTP2Request(request), nil, response.Call{}).Fields {
			if !field.IsPseudo() {
				actual += field.Name + "=" + field.Value + ";"
			}
		}
		if expected := "user-agent=agent;cookie=a=0;" + expectedTE; actual != expected {
			t.Errorf("TE: %s: actual %q, expected %q", te, actual, expected)
		}
	}
}
