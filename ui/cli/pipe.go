package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/pipe"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

func (inv *invocation) newPipeCommand() *command.Spec {
	spec := &command.Spec{
		Name: "pipe", Summary: "copy lines to standard output at a rate",
		Examples: []string{
			"seq 1000 | takt pipe --rate 50  50 lines a second",
			"takt pipe --rate 30/m urls.txt | xargs -n1 curl  a request every 2 s",
			"takt pipe --rate 10..500 --duration 30s app.log  a ramp, and then 500 a second",
			"seq 1000 | takt pipe --rate 50 | takt monitor  watch the rate",
		},
		OperandUsage: "[FILE]", MaxOperands: 1, OperandCompletion: fileCompletion,
		Run: inv.newHandler(inv.runPipe),
	}
	for _, key := range scenarios.PipeFlags() {
		spec.Flags = append(spec.Flags, inv.newKeyFlag(spec, key))
	}
	return spec
}

func (inv *invocation) runPipe() error {
	plan, err := scenarios.ParsePipePlan(inv.scenarioValues)
	if err != nil {
		return command.WrapUsageError(err)
	}
	in, err := inv.openPipeInput()
	if err != nil {
		return err
	}
	size := countUnreadBytes(in)
	copyJob := pipeJob{ctx: inv.ctx, pipe: pipe.New(os.Stdout, in, plan), status: inv.console.NewStatusLine()}
	inv.process.AddJob(copyJob)
	inv.process.SetPhase(term.Running)
	inv.process.InstallSuspendHandler()

	done := make(chan error, 1)
	go func() { done <- copyJob.pipe.Run() }()
	var last pipe.Progress
	hideStatus := copyJob.status.Show(func() string {
		before := last
		last = copyJob.pipe.Progress()
		return formatPipeProgress(before, last, size)
	})
	defer hideStatus()
	select {
	case err = <-done:
	case <-term.NotifyStdoutClosed():
	case <-inv.ctx.Done():
	}
	return err
}

// openPipeInput opens the file in the operand, or standard input. It rejects input that is also the output.
func (inv *invocation) openPipeInput() (*os.File, error) {
	name := "-"
	if len(inv.operands) > 0 {
		name = inv.operands[0]
	} else if term.IsTerminal(os.Stdin) {
		return nil, command.UsageErrorf("pipe needs lines to copy: name a file, or pipe them in, as in seq 1000 | takt pipe --rate 50")
	}
	in, err := openInput(name)
	if err == nil && countUnreadBytes(in) > 0 && isStdout(in) {
		return nil, command.UsageErrorf("the input %q is also the output, so the copy would never end; write to another file", name)
	}
	return in, err
}

func isStdout(f *os.File) bool {
	info, err := f.Stat()
	output, outputErr := os.Stdout.Stat()
	return err == nil && outputErr == nil && os.SameFile(info, output)
}

// countUnreadBytes returns the number of bytes after the offset of a regular file, and 0 for any other file.
func countUnreadBytes(f *os.File) int64 {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	offset, _ := f.Seek(0, io.SeekCurrent) // a regular file is seekable
	return info.Size() - offset
}

// formatPipeProgress returns a status line with the rate between previous and current.
// size is the length of the input in bytes, or 0 if that is unknown.
func formatPipeProgress(previous, current pipe.Progress, size int64) string {
	text := format.ElapsedTime(current.Elapsed) + "  " + format.Plural(current.LineCount, "line")
	if size > 0 && current.ByteCount <= size {
		text += fmt.Sprintf("  %d%%", 100*current.ByteCount/size)
	}
	lineCount := current.LineCount - previous.LineCount
	switch {
	case lineCount == 0 && current.State == pipe.StateReading:
		return text + "  waiting for input"
	case lineCount == 0 && current.State == pipe.StateWriting:
		return text + "  waiting for the reader"
	}
	if rate, ok := rule.ComputeThroughput(lineCount, current.Elapsed-previous.Elapsed); ok && lineCount > 1 {
		text += "  " + format.Rate(rate)
	}
	return text
}

// A pipeJob adapts a pipe to the process's signal handling. It has no work to drain, so the first signal closes it.
type pipeJob struct {
	job.Base
	ctx    context.Context
	pipe   *pipe.Pipe
	status *term.StatusLine
}

func (j pipeJob) Closed() <-chan struct{} { return j.ctx.Done() }

func (j pipeJob) Suspend() (resume func()) {
	resumePipe := j.pipe.Suspend()
	resumeStatus := j.status.Suspend()
	return func() {
		resumeStatus()
		resumePipe()
	}
}
