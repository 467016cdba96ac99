// Takt runs work at a controlled rate, and visualises pacing, throttling and latency in the terminal.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/takt/takt/ui/cli"
)

func main() {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores SIGHUP
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Catching SIGPIPE turns a closed pipe into a write error, so that a run can still delete its Redis keys.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(cli.Main(os.Args[1:], signals))
}
