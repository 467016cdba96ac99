package h2

import (
	"bufio"
	"context"
	"net"
	"testing"
	"time"

	"golang.org/x/net/http2"
)

// serveWithoutAllocating responds 200 to every request on socket, so that all measured allocations are
// the client's.
func serveWithoutAllocating(socket net.Conn) {
	in, out := bufio.NewReader(socket), bufio.NewWriter(socket)
	framer := http2.NewFramer(out, in)
	status200 := []byte{0x88}
	_, _ = in.Discard(len(http2.ClientPreface))
	_ = framer.WriteSettings()
	for {
		header, err := framer.ReadFrameHeader()
		if err != nil {
			return
		}
		_, _ = in.Discard(int(header.Length))
		if header.Type == http2.FrameHeaders {
			_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: header.StreamID, BlockFragment: status200, EndHeaders: true})
			_ = framer.WriteData(header.StreamID, true, status200)
		}
		if in.Buffered() == 0 {
			_ = out.Flush()
		}
	}
}

func BenchmarkDo(b *testing.B) {
	client := NewClient(Config{Timeout: time.Minute, MaxHeaderBytes: testMaxHeaderBytes, Dial: func(context.Context) (net.Conn, error) {
		clientSide, serverSide := net.Pipe()
		go serveWithoutAllocating(serverSide)
		return clientSide, nil
	}})
	defer client.Close()
	b.ReportAllocs()
	b.SetParallelism(64)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if actual, err := client.Do(b.Context(), rootPathRequest); actual != okResult {
				b.Errorf("actual %+v and %v", actual, err)
			}
		}
	})
}
