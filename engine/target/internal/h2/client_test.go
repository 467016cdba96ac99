package h2

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// newLoopbackClient starts a net/http server with handler on loopback, and returns a client for it.
func newLoopbackClient(t testing.TB, handler http.HandlerFunc) *Client {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	client := NewClient(Config{Timeout: time.Minute, MaxHeaderBytes: testMaxHeaderBytes, Dial: func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}})
	t.Cleanup(client.Close)
	return client
}

func TestClientTransfersBodiesLargerThanWindow(t *testing.T) {
	segment := bytes.Repeat([]byte("0123456789"), 100_000)
	client := newLoopbackClient(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !bytes.Equal(body, bytes.Join([][]byte{segment, segment}, []byte(r.URL.Path))) {
			w.WriteHeader(http.StatusBadRequest)
		}
		for sent := 0; sent <= receiveWindowBytes; sent += len(segment) {
			_, _ = w.Write(segment)
		}
	})
	var wg sync.WaitGroup
	for _, path := range []string{"/a", "/b", "/c"} {
		wg.Go(func() {
			if actual, err := client.Do(t.Context(), newRequest("POST", path, segment, []byte(path), segment)); actual != okResult {
				t.Errorf("%s: actual %+v and %v", path, actual, err)
			}
		})
	}
	wg.Wait()
}

func TestClientSendsEachRequestOnceDespiteRepeatedGoAway(t *testing.T) {
	const workerCount, requestsPerWorker = 20, 100
	var handledCount atomic.Int64
	client := newLoopbackClient(t, func(w http.ResponseWriter, r *http.Request) {
		if handledCount.Add(1)%100 == 0 {
			w.Header().Set("Connection", "close")
		}
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
	})
	var wg sync.WaitGroup
	for worker := range workerCount {
		wg.Go(func() {
			status := 400 + worker
			for range requestsPerWorker {
				if actual, err := client.Do(t.Context(), newRequest("POST", "/"+strconv.Itoa(status))); actual.Status != status {
					t.Errorf("actual %+v and %v, expected %d", actual, err, status)
				}
			}
		})
	}
	wg.Wait()
	if actual := handledCount.Load(); actual != workerCount*requestsPerWorker {
		t.Errorf("the server handled %d requests of %d", actual, workerCount*requestsPerWorker)
	}
}
