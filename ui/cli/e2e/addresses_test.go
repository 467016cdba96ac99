package e2e

import (
	"fmt"
	"net"
	"net/http"
	"testing"
)

func TestReportListsResolvedAddresses(t *testing.T) {
	t.Parallel()
	_, port, _ := net.SplitHostPort(startCountingServer(t, respondOK).Listener.Addr().String())
	recording := recordRun(t, fmt.Sprintf("http://shop.test:%s --resolve shop.test:%[1]s:[::1],127.0.0.1 --count 5 --max-outstanding 1 --rate max", port))
	report := runTakt(t, 0, "replay --plain", recording).stdout.String()
	assertContains(t, report, "5 ok", "127.0.0.1:"+port+", connections: 1\n", "[::1]:"+port+", connections: 0, failed connects: ")
	assertContains(t, runTakt(t, 0, "merge --json", recording).stdout.String(), `"addresses"`, `"127.0.0.1:`+port+`"`, `"failed_connects"`)
}

func TestReportSuggestsHTTP2WhenServerClosesWithoutResponse(t *testing.T) {
	t.Parallel()
	server := newCountingServer(t, respondOK)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	assertContains(t, runTakt(t, 1, "run --count 2", server.URL).stdout.String(), "add --http2")
}
