//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// moduleRoot is the path of takt's module, relative to this directory.
const moduleRoot = "../.."

// goToolModules maps each Go tool to the module version that is installed if the tool is not on PATH.
var goToolModules = map[string]string{
	"vegeta":     "github.com/tsenart/vegeta/v12@v12.13.0",
	"bombardier": "github.com/codesenberg/bombardier@v1.2.6",
}

// A harness holds the settings and the temporary directory that all measurements share.
type harness struct {
	ctx              context.Context // cancellation kills every child process
	roundCount       int
	trialDuration    time.Duration // the duration of one measurement
	tempDir          string        // the temporary directory
	taktPath         string        // the path of the binary built from this tree
	baselineTaktPath string        // the path of a binary to compare with, or empty
}

func newHarness(ctx context.Context, rounds int, duration time.Duration) (*harness, error) {
	dir, err := os.MkdirTemp("", "takt-bench-")
	if err != nil {
		return nil, err
	}
	h := &harness{ctx: ctx, roundCount: rounds, trialDuration: duration, tempDir: dir, taktPath: filepath.Join(dir, "takt")}
	if _, err := runCommand(h.newCommand("go", "build", "-C", moduleRoot, "-o", h.taktPath, ".")); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *harness) close() { _ = os.RemoveAll(h.tempDir) }

func (h *harness) tempPath(name string) string { return filepath.Join(h.tempDir, name) }

// findExecutable returns the path of the tool or server name, and installs it if it is in goToolModules.
func (h *harness) findExecutable(name string) (string, error) {
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	module, installable := goToolModules[name]
	if !installable {
		return "", fmt.Errorf("%s is missing: install it with the system's package manager", name)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	_, version, _ := strings.Cut(module, "@")
	path := filepath.Join(cache, "takt-bench", name+"-"+version, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	fmt.Fprintln(os.Stderr, "bench: installing", module)
	install := h.newCommand("go", "install", module)
	install.Env = append(os.Environ(), "GOBIN="+filepath.Dir(path))
	if _, err := runCommand(install); err != nil {
		return "", fmt.Errorf("%s is missing: %w", name, err)
	}
	return path, nil
}

// sleep blocks for d, or until h.ctx is done.
func (h *harness) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-h.ctx.Done():
	}
}

// A trialFunc takes one measurement.
type trialFunc func() (float64, error)

// measureMedians returns each trial's median over h.rounds rounds. It interleaves
// the trials, so that a period of noise affects all of them.
func (h *harness) measureMedians(trials ...trialFunc) ([]float64, error) {
	samples := make([][]float64, len(trials))
	for range h.roundCount {
		for i, runTrial := range trials {
			if err := h.ctx.Err(); err != nil {
				return nil, err
			}
			sample, err := runTrial()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	medians := make([]float64, len(trials))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians, nil
}

func median(samples []float64) float64 { return quantile(samples, 0.5) }

// quantile returns the q-quantile of samples, for q in [0, 1). It sorts samples, which must not be empty.
func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}

// listTaktBinaries returns the path of takt, followed by that of the older takt if there is one.
func (h *harness) listTaktBinaries() []string {
	if h.baselineTaktPath == "" {
		return []string{h.taktPath}
	}
	return []string{h.taktPath, h.baselineTaktPath}
}
