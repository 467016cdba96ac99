// Package shelltarget runs one shell command for each item.
package shelltarget

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
)

// maxProcesses limits concurrent commands. Waiting for a process occupies a thread, and the Go runtime
// aborts at 10,000 threads.
const maxProcesses = 4096

// outputCloseTimeout limits the wait for EOF on an item's output, which a surviving descendant process
// may hold open.
const outputCloseTimeout = 100 * time.Millisecond

const (
	errNoShell     failure.Cause = "takt: cannot start the shell"
	errUnsafeValue failure.Cause = "takt: the shell cannot take this value"
)

var (
	// simpleAssignmentPattern matches NAME=value if the value has no substitution that could extend into
	// the next word.
	simpleAssignmentPattern = regexp.MustCompile("^\\w+=[^`({]*$")
	programWordPattern      = regexp.MustCompile(`^([\w./:~+-]+)($|[;|&<>])`)
)

// A Shell runs a command for each item. Stdin and stdout are the null device, and stderr is captured for
// failure samples. Any process that the command leaves running is killed when the item ends.
type Shell struct {
	command      string
	script       script
	timeout      time.Duration
	checker      *response.Checker
	runningCount atomic.Int64
}

// New compiles command and returns a Shell that limits each execution to timeout.
func New(command string, timeout time.Duration, scope *template.Scope, checker *response.Checker) (*Shell, error) {
	if strings.TrimSpace(command) == "" || strings.ContainsRune(command, 0) {
		return nil, input.Errorf(input.Exec, "must be a shell command that is not blank and has no NUL byte, such as './job.sh {n}'")
	}
	compiled, err := compileForPlatform(command, scope)
	if err != nil {
		return nil, &input.Error{Setting: input.Exec, Reason: err}
	}
	return &Shell{command: command, script: compiled, timeout: timeout, checker: checker}, nil
}

// String returns the name of the command's program, without arguments.
func (s *Shell) String() string { return findProgramName(s.command) }

// Render returns the redacted command for item, preceded by a NAME="value" line for each of its variables.
func (s *Shell) Render(item template.Item) []byte {
	inv, _ := s.script.render(item)
	var text []byte
	for _, variable := range inv.variables[1:] {
		name, value, _ := strings.Cut(variable, "=")
		text = fmt.Appendf(text, "%s=%q\n", name, value)
	}
	return append(text, redactCommand(inv.script)...)
}

// findProgramName returns the name of the first program in command, or shellName if the program cannot
// be reliably distinguished from an argument.
func findProgramName(command string) string {
	words, err := shellquote.Split(filepath.ToSlash(command))
	if err != nil {
		return shellName
	}
	for _, word := range words {
		if match := programWordPattern.FindStringSubmatch(word); match != nil {
			return path.Base(match[1])
		}
		if !simpleAssignmentPattern.MatchString(word) {
			break
		}
	}
	return shellName
}

// Do runs the command for call, and returns its outcome. It is a [response.SendFunc].
func (s *Shell) Do(ctx context.Context, call response.Call) engine.Outcome {
	runningCount := s.runningCount.Add(1)
	defer s.runningCount.Add(-1)
	if runningCount > maxProcesses {
		return failure.OutOfProcesses.Outcome()
	}
	inv, isSafe := s.script.render(call.Item)
	if !isSafe {
		return errUnsafeValue.Outcome()
	}
	itemCtx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	state, output, err := inv.runAndCapture(itemCtx, call.Transcript != nil)
	var outcome engine.Outcome
	switch {
	case state != nil && (state.Success() || itemCtx.Err() == nil):
		outcome = newExitOutcome(state)
	case itemCtx.Err() != nil:
		outcome = failure.ToOutcome(ctx, failure.Timeout)
	default:
		return s.checker.RecordError(ctx, call, classifyStartError(err).WithDetail(err))
	}
	body := s.checker.NewBodyScanner(outcome, response.EncodingIdentity, call)
	_, _ = body.Write(output)
	return body.Finish(outcome)
}

// An invocation is the rendered command and environment of one item.
type invocation struct {
	script         string
	variables      []string  // NAME=value, with n first
	stdout, stderr io.Writer // files, or nil for the null device
}

// runAndCapture runs the command, and returns the start of its stderr, combined with its stdout if
// captureStdout is set.
func (inv invocation) runAndCapture(ctx context.Context, captureStdout bool) (state *os.ProcessState, output []byte, err error) {
	pipeReader, pipeWriter, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = pipeReader.Close() }()
	inv.stderr = pipeWriter
	if captureStdout {
		inv.stdout = pipeWriter
	}
	captured := make(chan []byte, 1)
	go func() {
		prefix, _ := io.ReadAll(io.LimitReader(pipeReader, 2*response.MaxTranscriptBytes))
		_, _ = io.Copy(io.Discard, pipeReader)
		captured <- prefix
	}()
	state, err = runShell(ctx, inv)
	_ = pipeWriter.Close()
	select {
	case output = <-captured:
	case <-time.After(outputCloseTimeout):
	}
	return state, output, err
}

// newCmd returns the exec.Cmd for the shell, with its environment and output set but no arguments.
func (inv invocation) newCmd(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, shellName)
	cmd.Env = append(os.Environ(), inv.variables...)
	cmd.Stdout = inv.stdout
	cmd.Stderr = inv.stderr
	return cmd
}

func newExitOutcome(state *os.ProcessState) engine.Outcome {
	if !state.Exited() {
		return failure.Cause(strings.TrimSuffix(state.String(), " (core dumped)")).Outcome()
	}
	return engine.Outcome{Name: "exit " + strconv.Itoa(state.ExitCode()), Failed: !state.Success()}
}

func classifyStartError(err error) failure.Cause {
	if errors.Is(err, syscall.EAGAIN) {
		return failure.OutOfProcesses
	}
	if errors.Is(err, syscall.ENOENT) {
		return errNoShell
	}
	return failure.ClassifyWithFallback(err, errNoShell)
}
