package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

func TestArgumentsAfterCurlAreLiteral(t *testing.T) {
	t.Parallel()
	server := startCountingServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintln(w, "echo", r.URL.Path, r.Header.Get("A"), r.Header.Get("B"), string(body))
	})
	for command, expected := range map[string]string{
		"curl -H 'A: {n}'":     "echo /{n}/{n} {n} {n} ${env.DEMO}",
		"run curl -H 'A: {n}'": "echo /{n}/{n} {n} {n} ${env.DEMO}",
		"run -H 'A: {n}' curl": "echo /{n}/{n} 0 {n} ${env.DEMO}",
	} {
		p := runTakt(t, 0, command+" --once -H 'B: {n}' -d '${env.DEMO}'", server.URL+`/{n}/\{n\}`)
		assertContains(t, p.stdout.String(), expected)
		assertContains(t, p.stderr.String(), `"{env.DEMO}"`, "sent literally")
	}
}
