// Package term handles the terminal for the process: output, colour detection, progress, signals and suspension.
package term

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	xterm "golang.org/x/term"

	"github.com/takt/takt/engine/format"
)

// A Console writes text to standard output and standard error. The zero Console writes Unicode.
type Console struct {
	isASCIIText bool // restrict text to ASCII
	isASCIIJSON bool // restrict JSON to ASCII; unlike text, JSON ignores the locale
}

// NewConsole returns a console that writes only ASCII if ascii is true or the locale is not UTF-8.
func NewConsole(ascii bool) Console {
	return Console{isASCIIText: ascii || !isLocaleUTF8(), isASCIIJSON: ascii}
}

func isLocaleUTF8() bool {
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	return strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8") || runtime.GOOS == "windows" && locale == ""
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return xterm.IsTerminal(int(f.Fd())) }

// Size returns the columns and rows of standard output, or zeros if it is not a terminal.
func Size() (width, height int) {
	width, height, _ = xterm.GetSize(int(os.Stdout.Fd()))
	return width, height
}

// IsInteractive reports whether f is an interactive terminal that supports redrawing. It is false in CI, where a job may have a
// pty.
func IsInteractive(f *os.File) bool {
	inCI, err := strconv.ParseBool(cmp.Or(os.Getenv("CI"), "false"))
	return IsTerminal(f) && err == nil && !inCI && os.Getenv("TERM") != "dumb"
}

// IsClosedPipe reports whether err is a broken pipe on standard output, as opposed to one on a socket or another file.
func IsClosedPipe(err error) bool {
	var pathError *fs.PathError
	return errors.As(err, &pathError) && pathError.Path == os.Stdout.Name() && isBrokenPipe(pathError.Err)
}

// WriteStdout writes text to standard output unchanged.
func WriteStdout(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

// encodeText returns text, converted to ASCII if the console requires it.
func (c Console) encodeText(text string) string {
	if c.isASCIIText {
		return format.ASCII(text)
	}
	return text
}

// PrintNotice writes line and a newline to standard error.
func (c Console) PrintNotice(line string) { fmt.Fprintln(os.Stderr, c.encodeText(line)) }

// PrintError writes err to standard error as one line, prefixed with the program name.
func (c Console) PrintError(err error) { c.PrintNotice("takt: " + format.Printable(err.Error())) }

// A Report is a result that can be formatted as text or as JSON.
type Report interface {
	Text() string
	JSON() ([]byte, error)
}

// PrintReport writes r to standard output, as JSON if asJSON is true and otherwise as text.
func (c Console) PrintReport(r Report, asJSON bool) error {
	if !asJSON {
		return WriteStdout(c.encodeText(r.Text()))
	}
	text, err := r.JSON()
	if err != nil {
		return err
	}
	if c.isASCIIJSON {
		return WriteStdout(format.ASCII(string(text)))
	}
	_, err = os.Stdout.Write(text)
	return err
}
