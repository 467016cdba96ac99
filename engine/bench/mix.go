//go:build linux

package main

import (
	"fmt"
	"os"
)

// mixScenario requests the same response for every request, so the server does the same work as for one URL.
const mixScenario = `kind = "run"
feed = "users.csv"

[[request]]
name = "item"
weight = 7
path = "/?id={feed.id}"

[[request]]
name = "search"
weight = 2
path = "/?q={feed.name}&page={random.1..20}"

[[request]]
name = "order"
path = "/"
header = ["Content-Type: application/json"]
data = '{"who": "{feed.name}", "key": "{random.uuid}"}'
`

func measureMix(h *harness) error {
	const rowCount = 1_000_000
	nginx, err := h.startNginx()
	if err != nil {
		return err
	}
	defer func() { _ = nginx.stop() }()
	feed := []byte("id,name\n")
	for n := range rowCount {
		feed = fmt.Appendf(feed, "%d,Zoë %[1]d\n", n)
	}
	if err := os.WriteFile(h.tempPath("users.csv"), feed, 0o600); err != nil {
		return err
	}
	if err := h.compareMixThroughput(nginx, "HTTP/1.1", "http://"+nginx.address+"/"); err != nil {
		return err
	}
	return h.compareMixThroughput(nginx, "HTTP/2", "https://"+nginx.tlsAddress+"/", "-k", "--http2")
}

func (h *harness) compareMixThroughput(nginx *serverProcess, protocol, url string, flags ...string) error {
	scenario := h.tempPath("mix.toml")
	if err := os.WriteFile(scenario, fmt.Appendf(nil, "target = %q\n%s", url, mixScenario), 0o600); err != nil {
		return err
	}
	rates, err := h.measureMedians(h.newMaxRateTrial(nginx, append([]string{scenario}, flags...)...), h.newMaxRateTrial(nginx, append([]string{url}, flags...)...))
	if err != nil {
		return err
	}
	mixRate, singleURLRate := rates[0], rates[1]
	resultRow{
		workload: "a mix of three with a feed of 1M rows, on one core, over " + protocol, taktResult: formatRate(mixRate),
		comparison: formatPeerResult("one URL", formatRate(singleURLRate), mixRate/singleURLRate), goal: "0.85×", isGoalMet: mixRate >= 0.85*singleURLRate,
	}.print()
	return nil
}
