//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func TestTourAcceptsAnswerAndPrintsRecap(t *testing.T) {
	t.Parallel()
	tm := openDashboard(t, "demo tour-10-freeze").waitForHeader("10. A frozen server")
	tm.sendKeys(keyPageDown).waitForHeader("waiting for you").sendKeys("sgan")
	waitUntil(t, "the answer", func() bool { return strings.Contains(tm.screenText(), "Answer: 40 or more") })
	tm.sendKeys("\t").waitForHeader("11. Nearly full").sendKeys(keyPageUp).waitForHeader("10. A frozen server").sendKeys("3").waitForHeader("3. After a stall")
	assertContains(t, tm.sendKeys("q").assertCleanExit(0).waitForOutput("takt demo 3"), "func pace(", "def pace(", "async function pace(")
}

func TestTourSandboxPrintsEquivalentCommand(t *testing.T) {
	t.Parallel()
	tm := openDashboard(t, "demo 16").waitForHeader("free play")
	command := regexp.MustCompile(`takt (pace.*)\r`).FindStringSubmatch(tm.sendKeys("+q").assertCleanExit(0).waitForOutput("takt pace"))
	if command == nil {
		t.Fatal("no command was printed")
	}
	if due := runTakt(t, 0, command[1]+" --json").parseJSON().getInt("due"); due <= runTakt(t, 0, "run tour-16-sandbox --json").parseJSON().getInt("due") {
		t.Errorf("%q does not include the adjusted rate", command[0])
	}
}

func TestTourOmitsRecapOnEarlyQuit(t *testing.T) {
	t.Parallel()
	tm := openDashboard(t, "demo").waitForHeader("1. ")
	if text := tm.sendKeys("q").assertCleanExit(0).waitForOutput("takt demo 1"); strings.Contains(text, "func pace(") {
		t.Errorf("unexpected output %q", text)
	}
}
