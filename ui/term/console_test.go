package term

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
	"testing"
)

func TestClosedPipeIgnoresOtherWriteErrors(t *testing.T) {
	for _, err := range []error{
		fmt.Errorf("connection lost: %w", &net.OpError{Op: "write", Net: "tcp", Err: syscall.EPIPE}),
		&fs.PathError{Op: "write", Path: "run.takt", Err: syscall.EPIPE},
		&fs.PathError{Op: "write", Path: os.Stdout.Name(), Err: syscall.ENOSPC},
	} {
		if IsClosedPipe(err) {
			t.Errorf("%v is classified as a closed standard output", err)
		}
	}
}
