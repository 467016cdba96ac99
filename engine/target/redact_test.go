package target

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/takt/takt/engine"
)

// collectOutput returns all the text that a target outputs: its label, request names, failure samples and exchanges.
func collectOutput(t *testing.T, config Config) string {
	t.Helper()
	target := newTarget(t, config)
	var run engine.Trace
	annotate := target.Prepare(engine.Plan{}).Annotate
	target.Do(t.Context(), 1)
	annotate(&run)
	if len(run.Traffic.Samples) != 1 {
		t.Fatalf("actual samples %q; expected 1", run.Traffic.Samples)
	}
	mix := target.Mix()
	return fmt.Sprint(target, mix.Groups(), run.Traffic.Samples, target.SendEachOnce(t.Context()))
}

func TestOutputHasNoHTTPCredentials(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		server := startHTTPServer(t, p, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Set-Cookie", "id=Zq9cookie; HttpOnly")
			w.WriteHeader(http.StatusForbidden)
			// The response echoes the credential values without their field names.
			values := regexp.MustCompile(`Zq9\w+`).FindAllString(fmt.Sprint(r.URL, r.Header, string(body)), -1)
			_, _ = fmt.Fprint(w, values, ` {"access_token":"Zq9issued"}`)
		})
		feed := writeTempFile(t, []byte("value,token,name\nZq9first,Zq9a,ann\nZq9second,Zq9b,bob\n"))
		for _, r := range []Request{
			{Headers: []string{"Authorization: Bearer {feed.value}"}},
			{Headers: []string{"X-Plain: {feed.token}"}},
			{Data: []string{"user=ann&password=Zq9form"}},
			{Data: []string{`{"user":{"password":"{feed.value}","privateKey":"Zq9json"}}`}},
			{Path: "/cart;jsessionid=Zq9session"},
			{Path: "/hooks/{feed.value}"},
		} {
			config := server.config
			config.Feed = feed
			config.Headers = []string{"X-Name: {feed.name}", "X-Token: {random.uuid}"}
			config.Requests = []Request{r}
			output := collectOutput(t, config)
			if strings.Contains(output, "Zq9") || !regexp.MustCompile(`X-Name: ann X-Token: [0-9a-f-]{36}.*id=\*\*\*; HttpOnly`).MatchString(output) {
				t.Errorf("%+v: actual %s", r, output)
			}
		}
	})
}

func TestLabelAndRequestNamesHaveNoPathCredentials(t *testing.T) {
	server := startHTTPServer(t, plainHTTP1, http.NotFound)
	for path, expected := range map[string]string{
		"/cart;jsessionid=Zq9session": "/cart;jsessionid=***", "/services/T01/B02/Zq9hook": "/services/T01/B02/***",
	} {
		for _, config := range []Config{
			{Address: server.URL + path},
			{Address: "{env.API}" + path, Env: map[string]string{"API": server.URL}},
			{Targets: writeTempFile(t, []byte("GET "+server.URL+path))},
		} {
			if output := collectOutput(t, config); strings.Contains(output, "Zq9") || !strings.Contains(output, expected) {
				t.Errorf("actual %s; expected %s", output, expected)
			}
		}
	}
}
