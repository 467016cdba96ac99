package scenarios

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

func startServer(t *testing.T) (url string) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.URL
}

// renderRequest sends the first request of s, and returns its text.
func renderRequest(t *testing.T, s *Settings) string {
	t.Helper()
	exchanges, err := s.SendOnce(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(exchanges[0].RequestLines, "\n")
}

func parseFlag(name, text string) schema.Value { return kinds.Keys.Lookup(name).NewValue(text) }

func parseCurlFlag(name, text string) schema.Value {
	return kinds.Keys.Lookup(name).EscapeCurlValue(parseFlag(name, text))
}

func saveAndLoad(t *testing.T, s *Settings) *Settings {
	t.Helper()
	name, err := s.ReplayScenario(nil, nil, 0).Save()
	if err != nil {
		t.Fatal(err)
	}
	return mustResolveFile(t, name)
}

func TestSaveRoundTripsLiteralValues(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "You have {n} items ${env.DEMO} {literal.n}"
	writeFile(t, "body.txt", text)
	writeFile(t, "headers.txt", "X-Note: "+text)
	address := startServer(t)
	for _, v := range []schema.Value{
		parseFlag("data-raw", text), parseFlag("data-binary", text), parseFlag("data-binary", "@body.txt"),
		parseCurlFlag("data-raw", text), parseCurlFlag("data", "@body.txt"),
		parseCurlFlag("header", "X-Note: "+text), parseCurlFlag("header", "@headers.txt"),
	} {
		s := mustResolve(t, Scenario{Kind: kinds.Run, Values: append(parseFlags("target="+address), v)})
		assertEqual(t, v.Text+": warning count", len(s.ListPlaceholderWarnings()), 1)
		for _, sent := range []string{renderRequest(t, s), renderRequest(t, saveAndLoad(t, s))} {
			if !strings.Contains(sent, text) {
				t.Errorf("%s = %s: sent\n%s", v.Key, v.Text, sent)
			}
		}
	}
}

func TestDataRawKeyInFileKeepsPlaceholders(t *testing.T) {
	s := mustResolveText(t, "kind = 'run'\ndata-raw = '@{n} {{n}} {literal.n}'", "target="+startServer(t))
	if sent := renderRequest(t, s); !strings.HasSuffix(sent, "@0 {0} {n}") {
		t.Errorf("sent\n%s", sent)
	}
}

func TestUUIDsRepeatOnlyWithExplicitSeed(t *testing.T) {
	t.Chdir(t.TempDir())
	address := "target=" + startServer(t) + "/{random.uuid}"
	for hasSeed, values := range map[bool][]string{false: {address}, true: {address, "seed=1"}} {
		s := mustResolveFlags(t, kinds.Run, values...)
		for _, settings := range []*Settings{s, saveAndLoad(t, s)} {
			first, second := renderRequest(t, settings), renderRequest(t, settings)
			assertEqual(t, "equal UUIDs", first == second, hasSeed)
		}
	}
}
