package loopback

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/takt/takt/engine/internal/enginetest"
	"github.com/takt/takt/engine/lesson/overload"
)

func TestMain(m *testing.M) { enginetest.RunTests(m) }

func openNetwork(t *testing.T) *Network {
	t.Helper()
	n, err := Listen()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	return n
}

func startNetwork(t *testing.T, handler overload.Handler) *Network {
	t.Helper()
	n := openNetwork(t)
	n.Serve(handler, func(err error) { t.Error(err) })
	return n
}

func TestSendReturnsStatusOfHandler(t *testing.T) {
	n := startNetwork(t, func(_ context.Context, attemptID int64) overload.Status { return overload.Status(attemptID) })
	for _, expected := range []overload.Status{overload.StatusOK, overload.StatusRejected, overload.StatusUnknown} {
		if status, err := n.Send(t.Context(), int64(expected)); status != expected || err != nil {
			t.Errorf("Send returned %v and %v, expected %v", status, err, expected)
		}
	}
}

func TestCancellationReleasesHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	released := make(chan struct{})
	n := startNetwork(t, func(handlerCtx context.Context, _ int64) overload.Status {
		defer close(released)
		cancel()
		<-handlerCtx.Done()
		return overload.StatusUnknown
	})
	if _, err := n.Send(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("Send returned %v, expected a cancellation", err)
	}
	<-released
}

func TestServerRespondsNotFoundToOtherClients(t *testing.T) {
	n := startNetwork(t, func(context.Context, int64) overload.Status {
		t.Error("the handler was called")
		return overload.StatusOK
	})
	client := http.Client{Transport: &http.Transport{}}
	for _, path := range []string{"/", "/favicon.ico", attemptPath + "0"} {
		response, err := client.Get(n.String() + path)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != http.StatusNotFound || !response.Close {
			t.Errorf("GET %s returned %s with Close %v, expected 404 and a closed connection", path, response.Status, response.Close)
		}
	}
}

// An exhaustedListener fails as a process with no free descriptor does.
type exhaustedListener struct{ net.Listener }

func (exhaustedListener) Accept() (net.Conn, error) {
	return nil, &net.OpError{Op: "accept", Err: syscall.EMFILE}
}

func TestServeReportsDescriptorExhaustion(t *testing.T) {
	n := openNetwork(t)
	n.listener = exhaustedListener{n.listener}
	errs := make(chan error)
	n.Serve(nil, func(err error) { errs <- err })
	if err := <-errs; !strings.Contains(err.Error(), "out of file descriptors") {
		t.Errorf("Serve reported %q, expected descriptor exhaustion", err)
	}
}
