//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A timestampServer is an HTTP server for requests without a body. It records the kernel's
// receive timestamp of each request, so its own scheduling does not affect the result.
type timestampServer struct {
	listener  net.Listener
	latency   time.Duration // the delay before each response
	waitGroup sync.WaitGroup

	mu           sync.Mutex
	arrivalTimes []time.Duration // durations since the Unix epoch
}

func newTimestampServer(ctx context.Context, latency time.Duration) (*timestampServer, error) {
	// Accepted sockets inherit the option, so a connection's first request also has a timestamp.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		var sockoptErr error
		err := raw.Control(func(fd uintptr) {
			sockoptErr = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS_NEW, 1)
		})
		return errors.Join(err, sockoptErr)
	}}
	listener, err := config.Listen(ctx, "tcp", anyLoopbackPort)
	if err != nil {
		return nil, err
	}
	s := &timestampServer{listener: listener, latency: latency}
	s.waitGroup.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.waitGroup.Go(func() { s.serve(conn.(*net.TCPConn)) })
		}
	})
	return s, nil
}

func (s *timestampServer) url() string { return "http://" + s.listener.Addr().String() + "/" }

// close waits until every client has disconnected, and returns the sorted arrival times.
func (s *timestampServer) close() []time.Duration {
	_ = s.listener.Close()
	s.waitGroup.Wait()
	slices.Sort(s.arrivalTimes)
	return s.arrivalTimes
}

func (s *timestampServer) serve(conn *net.TCPConn) {
	defer func() { _ = conn.Close() }()
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	response := []byte("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
	request, control := make([]byte, 4096), make([]byte, 64)
	var size, controlSize int
	receive := func(fd uintptr) bool {
		size, controlSize, _, _, err = unix.Recvmsg(int(fd), request, control, 0)
		return !errors.Is(err, unix.EAGAIN)
	}
	for raw.Read(receive) == nil && err == nil && size > 0 {
		if !bytes.HasSuffix(request[:size], []byte("\r\n\r\n")) {
			continue
		}
		if at, hasTimestamp := parseReceiveTime(control[:controlSize]); hasTimestamp {
			s.mu.Lock()
			s.arrivalTimes = append(s.arrivalTimes, at)
			s.mu.Unlock()
		}
		time.Sleep(s.latency)
		if _, err := conn.Write(response); err != nil {
			return
		}
	}
}

// parseReceiveTime decodes an SO_TIMESTAMPNS_NEW control message, which has 64 bits each of seconds and nanoseconds.
func parseReceiveTime(control []byte) (time.Duration, bool) {
	if len(control) < unix.CmsgLen(16) {
		return 0, false
	}
	timestamp := control[unix.CmsgLen(0):]
	seconds, nanoseconds := binary.NativeEndian.Uint64(timestamp), binary.NativeEndian.Uint64(timestamp[8:])
	return time.Duration(seconds)*time.Second + time.Duration(nanoseconds), true
}
