//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// warmupDuration is how long a process runs before it is measured.
const warmupDuration = 500 * time.Millisecond

// maxClientDuration returns the run duration given to a client, which ends it if it is not killed first.
func (h *harness) maxClientDuration() time.Duration {
	return h.trialDuration.Truncate(time.Second) + 3*time.Second
}

// parityRatio is the fraction of another tool's rate that counts as equal, allowing for noise.
const parityRatio = 0.95

// newMaxRateTrial returns a trial of takt's throughput at an unlimited rate, with 64 requests outstanding.
func (h *harness) newMaxRateTrial(s *serverProcess, arguments ...string) trialFunc {
	rateArgs := []string{"run", "--rate", "max", "--max-outstanding", "64", "--duration", h.maxClientDuration().String()}
	return h.newThroughputTrial(s, h.taktPath, append(rateArgs, arguments...)...)
}

func measureHTTP(h *harness) error {
	nginx, err := h.startNginx()
	if err != nil {
		return err
	}
	defer func() { _ = nginx.stop() }()
	httpURL := "http://" + nginx.address + "/"
	httpsURL := "https://" + nginx.tlsAddress + "/"
	seconds := fmt.Sprintf("%.0f", h.maxClientDuration().Seconds())
	newWrkTrial := func(arguments ...string) trialFunc {
		return h.newThroughputTrial(nginx, "wrk", append([]string{"-t", "1", "-c", "64", "-d", seconds}, arguments...)...)
	}
	const closeHeader = "Connection: close"
	for _, pair := range []struct {
		workload, peer       string
		taktTrial, peerTrial trialFunc
		goal                 float64
	}{
		{"HTTP/1.1", "wrk", h.newMaxRateTrial(nginx, httpURL), newWrkTrial(httpURL), parityRatio},
		{"HTTP/1.1 over TLS", "wrk", h.newMaxRateTrial(nginx, "-k", httpsURL), newWrkTrial(httpsURL), parityRatio},
		{"a new connection for each request", "wrk", h.newMaxRateTrial(nginx, "-H", closeHeader, httpURL), newWrkTrial("-H", closeHeader, httpURL), parityRatio},
		{
			"HTTP/2 over TLS", "h2load", h.newMaxRateTrial(nginx, "-k", "--http2", httpsURL),
			h.newThroughputTrial(nginx, "h2load", "-c", "1", "-m", "64", "-D", seconds, httpsURL), 0.9,
		},
	} {
		rates, err := h.measureMedians(pair.taktTrial, pair.peerTrial)
		if err != nil {
			return err
		}
		taktResult, peerResult := rates[0], rates[1]
		resultRow{
			workload: pair.workload + ", on one core, 64 outstanding", taktResult: formatRate(taktResult),
			comparison: formatPeerResult(pair.peer, formatRate(peerResult), taktResult/peerResult), goal: formatNumber(pair.goal) + "×", isGoalMet: taktResult >= pair.goal*peerResult,
		}.print()
	}
	return h.compareWithGoPeers(nginx, httpURL)
}

func (h *harness) compareWithGoPeers(nginx *serverProcess, url string) error {
	targets := h.tempPath("targets")
	if err := os.WriteFile(targets, []byte("GET "+url+"\n"), 0o600); err != nil {
		return err
	}
	limit := fmt.Sprintf("%.0fs", h.maxClientDuration().Seconds())
	rates, err := h.measureMedians(
		h.newMaxRateTrial(nginx, url),
		h.newThroughputTrial(nginx, "vegeta", "attack", "-targets", targets, "-rate", "0", "-workers", "64", "-max-workers", "64", "-duration", limit, "-output", "/dev/null"),
		h.newThroughputTrial(nginx, "bombardier", "-c", "64", "-d", limit, "-q", url),
	)
	if err != nil {
		return err
	}
	taktResult := rates[0]
	var peers []string
	for i, name := range []string{"vegeta", "bombardier"} {
		peers = append(peers, formatPeerResult(name, formatRate(rates[i+1]), taktResult/rates[i+1]))
	}
	resultRow{
		workload: "HTTP/1.1, on one core, 64 outstanding", taktResult: formatRate(taktResult), comparison: strings.Join(peers, ", "),
		goal: "ahead of both", isGoalMet: taktResult > max(rates[1], rates[2]),
	}.print()
	return nil
}

func measureRedis(h *harness) error {
	redis, err := h.startRedis()
	if err != nil {
		return err
	}
	defer func() { _ = redis.stop() }()
	maxPingCount := strconv.Itoa(int(h.maxClientDuration().Seconds() * 1e6))
	rates, err := h.measureMedians(
		h.newThroughputTrial(redis, h.taktPath, "run", "redis://"+redis.address, "--rate", "max", "--max-outstanding", "50", "--duration", h.maxClientDuration().String()),
		h.newThroughputTrial(redis, "redis-benchmark", "-h", "127.0.0.1", "-p", redis.port, "-c", "50", "-t", "ping_mbulk", "-n", maxPingCount, "-q"),
	)
	if err != nil {
		return err
	}
	taktResult, peerResult := rates[0], rates[1]
	resultRow{
		workload: "Redis PING on one core, 50 outstanding", taktResult: formatRate(taktResult),
		comparison: formatPeerResult("redis-benchmark", formatRate(peerResult), taktResult/peerResult), goal: "0.9×", isGoalMet: taktResult >= 0.9*peerResult,
	}.print()
	return nil
}

// newThroughputTrial returns a trial of the requests per second that client, pinned to one core, sends
// to s. The count comes from the server, so every client is measured in the same way.
func (h *harness) newThroughputTrial(s *serverProcess, client string, arguments ...string) trialFunc {
	return func() (float64, error) {
		path, err := h.findExecutable(client)
		if err != nil {
			return 0, err
		}
		cmd, err := h.newPinnedCommand(clientCore, append([]string{path}, arguments...)...)
		if err != nil {
			return 0, err
		}
		wait, err := startCommand(cmd)
		if err != nil {
			return 0, err
		}
		h.sleep(warmupDuration)
		rate, err := h.measureRate(s.readRequestCount)
		_ = cmd.Process.Kill() // ProcessState reports an earlier exit
		waitErr := wait()
		if cmd.ProcessState.Exited() {
			return 0, errors.Join(fmt.Errorf("%s ended early", client), waitErr)
		}
		return rate, err
	}
}
