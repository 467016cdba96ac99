//go:build linux

package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A terminalSession is a takt process on a 160x45 pseudo-terminal.
type terminalSession struct {
	cmd         *exec.Cmd
	master, tty *os.File
	output      bytes.Buffer  // safe to read only after outputDone is closed
	outputDone  chan struct{} // closed at the end of the output
}

func (h *harness) openTerminal(arguments ...string) (*terminalSession, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, err
	}
	t := &terminalSession{cmd: h.newCommand(append([]string{h.taktPath}, arguments...)...), master: master, tty: tty, outputDone: make(chan struct{})}
	t.cmd.Env = []string{"TERM=xterm-256color", "LANG=C.UTF-8"}
	t.cmd.Stdin = tty
	t.cmd.Stdout = tty
	t.cmd.Stderr = tty
	t.cmd.SysProcAttr.Setsid, t.cmd.SysProcAttr.Setctty = true, true
	if err = pty.Setsize(master, &pty.Winsize{Cols: 160, Rows: 45}); err == nil {
		err = t.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, master.Close(), tty.Close())
	}
	go func() {
		defer close(t.outputDone)
		_, _ = io.Copy(&t.output, master) // reading a closed terminal returns an error
	}()
	return t, nil
}

func (t *terminalSession) sendKey(key string) error {
	_, err := t.master.WriteString(key)
	return err
}

// setOutputSuspended suspends or resumes terminal output. While it is suspended, writes block as on a full terminal buffer.
func (t *terminalSession) setOutputSuspended(stalled bool) error {
	action := unix.TCOON
	if stalled {
		action = unix.TCOOFF
	}
	return unix.IoctlSetInt(int(t.tty.Fd()), unix.TCXONC, action)
}

// quit presses q, waits for takt to exit, and returns everything that it wrote to the terminal.
func (t *terminalSession) quit() (string, error) {
	defer time.AfterFunc(10*time.Second, func() { _ = t.cmd.Process.Kill() }).Stop()
	err := errors.Join(t.sendKey("q"), t.cmd.Wait(), t.tty.Close())
	<-t.outputDone
	return t.output.String(), errors.Join(err, t.master.Close())
}
