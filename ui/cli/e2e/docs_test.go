//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
)

// These tests execute the manual's fenced code blocks. The block's language selects the check:
//
//	sh       runs with sh -e, in a directory shared by the page's blocks
//	text     directly after an sh block or a program, is the expected standard output
//	toml     is written to the shared directory if its first line is "# NAME.toml"
//	go       is built in a separate module and run if it is a package main
//	console  is not run, but the commands and flags after "$ " must exist

type manualPage struct {
	path            string
	textOutsideCode string // everything outside the fences
	blocks          []manualBlock
}

type manualBlock struct {
	language, body string
	lineNumber     int
	expectedOutput *string // the expected output, from a text block that directly follows
}

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := manualPage{path: path}
	var openBlock *manualBlock
	lineNumber := 0
	followsBlock := false
	for line := range strings.Lines(string(content)) {
		lineNumber++
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && openBlock == nil:
			openBlock = &manualBlock{language: language, lineNumber: lineNumber}
		case isFence:
			if openBlock.language == "text" && followsBlock {
				page.blocks[len(page.blocks)-1].expectedOutput = &openBlock.body
			}
			page.blocks = append(page.blocks, *openBlock)
			openBlock = nil
			followsBlock = true
		case openBlock != nil:
			openBlock.body += line
		default:
			page.textOutsideCode += line
			followsBlock = followsBlock && strings.TrimSpace(line) == ""
		}
	}
	if openBlock != nil {
		t.Fatalf("%s:%d: the block is never closed", path, openBlock.lineNumber)
	}
	return page
}

func forEachManualPage(t *testing.T, checkPage func(*testing.T, manualPage)) {
	t.Parallel()
	paths, err := filepath.Glob("docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages under docs: %v", err)
	}
	for _, path := range append(paths, "README.md", "CHANGELOG.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			checkPage(t, readManualPage(t, path))
		})
	}
}

func TestManualExamplesRun(t *testing.T) {
	skipIfShort(t)
	fileName := regexp.MustCompile(`^# *([\w.-]+\.toml)\s`)
	forEachManualPage(t, func(t *testing.T, page manualPage) {
		dir := t.TempDir()
		for _, block := range page.blocks {
			location := fmt.Sprintf("%s:%d", page.path, block.lineNumber)
			var actual string
			switch name := fileName.FindStringSubmatch(block.body); {
			case block.language == "toml" && name != nil:
				writeExampleFile(t, dir, name[1], block.body)
				continue
			case block.language == "sh":
				actual = runExample(t, location, dir, "sh", "-ec", block.body)
			case block.language == "go" && strings.HasPrefix(block.body, "package main"):
				actual = runExample(t, location, newExampleModule(t, block.body), "go", "run", "-trimpath", ".")
			default:
				continue
			}
			if block.expectedOutput != nil && trimLineEnds(actual) != trimLineEnds(*block.expectedOutput) {
				t.Errorf("%s printed:\n%s\nbut the page shows:\n%s", location, actual, *block.expectedOutput)
			}
		}
	})
}

// runExample returns the standard output of a command, which must succeed.
func runExample(t *testing.T, location, dir, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(cmd.Environ(),
		"PATH="+filepath.Dir(taktBinary)+":"+os.Getenv("PATH"), "LC_ALL=C.UTF-8",
		"GOFLAGS=-mod=mod", "GOPROXY=off", "GOWORK=off")
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", location, err, stdout, &stderr)
	}
	return string(stdout)
}

// newExampleModule returns the directory of a module that contains program and imports this checkout.
// The module copies this module's requirements, so that it builds offline.
func newExampleModule(t *testing.T, program string) string {
	t.Helper()
	const module = "github.com/takt/takt"
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		writeExampleFile(t, dir, name, string(content))
	}
	writeExampleFile(t, dir, "main.go", program)
	runExample(t, "go mod edit", dir, "go", "mod", "edit", "-module=example", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	return dir
}

func writeExampleFile(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// trimLineEnds removes trailing spaces from each line of text, and trailing newlines.
func trimLineEnds(text string) string {
	return strings.TrimRight(regexp.MustCompile(`(?m) +$`).ReplaceAllString(text, ""), "\n")
}

func TestManualFlagsExist(t *testing.T) {
	forEachManualPage(t, func(t *testing.T, page manualPage) {
		for _, block := range page.blocks {
			if block.language != "console" {
				continue
			}
			location := fmt.Sprintf("%s:%d", page.path, block.lineNumber)
			for _, args := range parseTaktCommands(t, location, block.body) {
				assertFlagsInHelp(t, location, args)
			}
		}
	})
}

// parseTaktCommands returns the arguments of each takt command in a console block.
func parseTaktCommands(t *testing.T, location, session string) (commandLines [][]string) {
	t.Helper()
	comment := regexp.MustCompile(`\s#\s.*`)
	for line := range strings.Lines(strings.ReplaceAll(session, "\\\n", " ")) {
		line, hasPrompt := strings.CutPrefix(line, "$ ")
		if !hasPrompt {
			continue
		}
		words, err := shellquote.Split(comment.ReplaceAllString(line, ""))
		if err != nil {
			t.Errorf("%s: %s: %v", location, strings.TrimSpace(line), err)
		}
		for i, word := range words {
			// After -o or cd, "takt" is a path and not a command.
			if word != "takt" && word != "./takt" || i > 0 && slices.Contains([]string{"-o", "cd"}, words[i-1]) {
				continue
			}
			args := words[i+1:]
			if end := slices.IndexFunc(args, func(arg string) bool { return strings.Trim(arg, "|&;") == "" }); end >= 0 {
				args = args[:end]
			}
			commandLines = append(commandLines, args)
		}
	}
	return commandLines
}

// helpCache maps a command to the output of its --help.
var helpCache = struct {
	sync.Mutex
	texts map[string]string
}{texts: map[string]string{}}

// loadHelp returns the help of command, and runs takt only on the first call for each command.
func loadHelp(t *testing.T, location, command string) string {
	t.Helper()
	helpCache.Lock()
	defer helpCache.Unlock()
	if helpCache.texts[command] == "" {
		helpCache.texts[command] = runExample(t, location, ".", taktBinary, command, "--help")
	}
	return helpCache.texts[command]
}

func assertFlagsInHelp(t *testing.T, location string, args []string) {
	t.Helper()
	command := "pace"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		command = args[0]
	}
	_, flags, _ := strings.Cut(loadHelp(t, location, command), "Usage:")
	known := append(strings.Fields(strings.ReplaceAll(flags, ",", " ")), "--help", "--version")
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); len(flag) > 1 && flag[0] == '-' && !slices.Contains(known, flag) {
			t.Errorf("%s: takt %s --help lists no %s", location, command, flag)
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)\s:]+)\)`) // a relative link
	code := regexp.MustCompile("`[^`\n]*`")
	forEachManualPage(t, func(t *testing.T, page manualPage) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page.textOutsideCode, ""), -1) {
			name, anchor, _ := strings.Cut(match[1], "#")
			path := page.path
			if name != "" {
				path = filepath.Join(filepath.Dir(path), name)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s: %v", page.path, match[1], err)
			} else if anchor != "" && !slices.Contains(readManualPage(t, path).listAnchors(), anchor) {
				t.Errorf("%s links to %s, which is no heading", page.path, match[1])
			}
		}
	})
}

// listAnchors returns the URL fragment of each heading on the page.
func (p manualPage) listAnchors() (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(p.textOutsideCode, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
