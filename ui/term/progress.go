package term

import (
	"fmt"
	"os"
	"time"
	"unicode/utf8"

	"github.com/takt/takt/engine/format"
)

// WaitWithProgress blocks until done is closed. Meanwhile, if standard error is interactive, it rewrites a progress line every second.
func (c Console) WaitWithProgress(done <-chan struct{}, progress func() string) {
	if !IsInteractive(os.Stderr) {
		<-done
		return
	}
	for width := 0; ; {
		select {
		case <-done:
			if width > 0 {
				fmt.Fprintf(os.Stderr, "\r%*s\r", width, "")
			}
			return
		case <-time.After(time.Second):
			line := c.encodeText(progress())
			if columns, _ := stderrSize(); columns > 0 {
				line = fmt.Sprintf("%.*s", columns-1, line) // a wrapped line could not be overwritten
			}
			width = max(width, utf8.RuneCountInString(line))
			fmt.Fprintf(os.Stderr, "\r%-*s", width, line)
		}
	}
}

// RunWithProgress calls work and waits for it. If work takes more than a second, it shows the elapsed time and label.
func (c Console) RunWithProgress(label string, work func()) {
	startTime := time.Now()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	c.WaitWithProgress(done, func() string { return format.ElapsedTime(time.Since(startTime)) + "  " + label })
}
