package term

import (
	"fmt"
	"os"
	"sync"
	"time"

	xterm "golang.org/x/term"
)

// Control sequences. Setting the scrolling region moves the cursor, so each such change saves and restores it.
const (
	saveCursor        = "\x1b7"
	restoreCursor     = "\x1b8"
	resetScrollRegion = saveCursor + "\x1b[r" + restoreCursor
	reserveRowBelow   = "\x1bD\x1b[J\x1b[A" // scrolls if the cursor is on the last row
)

// A StatusLine is a progress line on the last row of standard error's terminal. The row is outside the scrolling region, so the
// line does not mix with the output of any process in the pipeline.
type StatusLine struct {
	console Console

	mu        sync.Mutex // guards isVisible, and serialises drawing
	isVisible bool
}

// NewStatusLine returns a hidden status line.
func (c Console) NewStatusLine() *StatusLine { return &StatusLine{console: c} }

// Show redraws the line every second until hide is called, if standard error is interactive. It draws nothing while the
// process is in the background, or while a full-screen program such as a pager uses the terminal.
func (s *StatusLine) Show(progress func() string) (hide func()) {
	if !IsInteractive(os.Stderr) {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		if _, rows := stderrSize(); rows == 0 && !IsTerminal(os.Stdout) { // the last row of a terminal of unknown size cannot be addressed
			s.console.WaitWithProgress(done, progress)
			return
		}
		for {
			select {
			case <-done:
				s.mu.Lock()
				s.erase()
				s.mu.Unlock()
				return
			case <-time.After(time.Second):
				s.draw(s.console.encodeText(progress()))
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// Suspend erases the line and restores the scrolling region. Drawing is blocked until resume is called.
func (s *StatusLine) Suspend() (resume func()) {
	s.mu.Lock()
	s.erase()
	return s.mu.Unlock
}

func (s *StatusLine) draw(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	columns, rows := stderrSize()
	if rows < 3 || !canDrawStatus() {
		s.erase()
		return
	}
	// Use a single write, so that output from another process cannot interleave with the sequences.
	fmt.Fprintf(os.Stderr, resetScrollRegion+reserveRowBelow+saveCursor+"\x1b[1;%dr\x1b[%dH\x1b[m\x1b[2K%.*s"+restoreCursor,
		rows-1, rows, max(columns-1, 0), line)
	s.isVisible = true
}

// erase removes the line and restores the scrolling region. The caller must hold s.mu.
func (s *StatusLine) erase() {
	if s.isVisible {
		_, rows := stderrSize()
		fmt.Fprintf(os.Stderr, resetScrollRegion+saveCursor+"\x1b[%dH\x1b[2K"+restoreCursor, rows)
	}
	s.isVisible = false
}

// stderrSize returns the size of standard error's terminal, or zeros if it is unknown.
func stderrSize() (columns, rows int) {
	columns, rows, _ = xterm.GetSize(int(os.Stderr.Fd()))
	return columns, rows
}
