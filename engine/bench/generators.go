//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// maxVegetaRate is the highest rate at which vegeta is run.
const maxVegetaRate = 5000

// A loadGenerator sends GET requests to url for the duration of one measurement.
type loadGenerator func(url string, s evennessCase) (generatorResult, error)

// A generatorResult holds the client-side results of one run.
type generatorResult struct {
	processState *os.ProcessState
	serviceTime  float64 // the reported median, in seconds; 0 if none is reported
}

// newGeneratorCommand returns the command for args, pinned to clientCore if s.isSingleCore is set.
func (h *harness) newGeneratorCommand(s evennessCase, args ...string) (*exec.Cmd, error) {
	if s.isSingleCore {
		return h.newPinnedCommand(clientCore, args...)
	}
	return h.newCommand(args...), nil
}

func (h *harness) buildTaktArguments(url string, s evennessCase) []string {
	return []string{"run", url, "--rate", strconv.Itoa(s.rate), "--duration", h.trialDuration.String()}
}

func (h *harness) newHeadlessGenerator(takt string) loadGenerator {
	return func(url string, s evennessCase) (generatorResult, error) {
		args := append([]string{takt}, h.buildTaktArguments(url, s)...)
		cmd, err := h.newGeneratorCommand(s, append(args, "--json")...)
		if err != nil {
			return generatorResult{}, err
		}
		text, err := runCommand(cmd)
		if err != nil {
			return generatorResult{}, err
		}
		var report struct {
			Service struct{ P50 float64 } `json:"service_ms"`
		}
		err = json.Unmarshal(text, &report)
		return generatorResult{processState: cmd.ProcessState, serviceTime: report.Service.P50 / 1000}, err
	}
}

func (h *harness) sendWithDashboard(url string, s evennessCase) (generatorResult, error) {
	t, err := h.openTerminal(h.buildTaktArguments(url, s)...)
	if err != nil {
		return generatorResult{}, err
	}
	h.sleep(h.trialDuration + warmupDuration)
	_, err = t.quit()
	return generatorResult{processState: t.cmd.ProcessState}, err
}

func (h *harness) sendWithVegeta(url string, s evennessCase) (generatorResult, error) {
	return h.sendWithPeer(s, "GET "+url, "vegeta", "attack", "-rate", strconv.Itoa(s.rate), "-duration", h.trialDuration.String(), "-output", os.DevNull)
}

func (h *harness) sendWithBombardier(url string, s evennessCase) (generatorResult, error) {
	return h.sendWithPeer(s, "", "bombardier", "-r", strconv.Itoa(s.rate), "-d", h.trialDuration.String(), "-q", url)
}

func (h *harness) sendWithPeer(s evennessCase, input, name string, arguments ...string) (generatorResult, error) {
	path, err := h.findExecutable(name)
	if err != nil {
		return generatorResult{}, err
	}
	cmd, err := h.newGeneratorCommand(s, append([]string{path}, arguments...)...)
	if err != nil {
		return generatorResult{}, err
	}
	cmd.Stdin = strings.NewReader(input)
	_, err = runCommand(cmd)
	return generatorResult{processState: cmd.ProcessState}, err
}
