//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// A resultRow is one line of the results table. If goal is empty, isGoalMet is ignored.
type resultRow struct {
	workload, taktResult, comparison string
	goal                             string
	isGoalMet                        bool
}

func printHeading(h *harness) {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // on failure, the heading shows GOARCH
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		processor = string(name[1])
	}
	fmt.Printf("%s, %d cores, %s; -rounds %d -time %v\n\n", processor, runtime.NumCPU(), runtime.Version(), h.roundCount, h.trialDuration)
	fmt.Println("| Work | takt | Beside | Reach | Met |\n|---|---|---|---|---|")
}

func (r resultRow) print() {
	verdict := ""
	switch {
	case r.goal == "":
	case r.isGoalMet:
		verdict = "yes"
	default:
		verdict = "**no**"
	}
	fmt.Println("|", strings.Join([]string{r.workload, r.taktResult, r.comparison, r.goal, verdict}, " | "), "|")
}

// formatNumber formats x to three significant digits, with no exponent.
func formatNumber(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func formatSeconds(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 1 {
			return formatNumber(seconds) + " " + unit
		}
		seconds *= 1000
	}
	return formatNumber(seconds) + " ns"
}

func formatCount(n float64) string {
	for _, unit := range []string{"", "k"} {
		if n < 1000 {
			return formatNumber(n) + unit
		}
		n /= 1000
	}
	return formatNumber(n) + "M"
}

func formatRate(perSecond float64) string   { return formatCount(perSecond) + "/s" }
func formatBytes(n float64) string          { return formatNumber(n/1e6) + " MB" }
func formatPercent(fraction float64) string { return formatNumber(math.Round(fraction*1e5)/1e3) + "%" }

// formatPeerResult formats another tool's name and value, with speedup, the factor by which takt is better.
func formatPeerResult(name, value string, speedup float64) string {
	return fmt.Sprintf("%s %s (%s×)", name, value, formatNumber(speedup))
}
