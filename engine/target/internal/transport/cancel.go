package transport

import (
	"context"
	"sync/atomic"
)

// A cancelWatcher closes a connection if a context is cancelled while an item is using the connection. An idle
// connection stays open for the next run. The watcher is registered once per context, not once per item.
type cancelWatcher struct {
	done  <-chan struct{}
	stop  func() bool
	state atomic.Int32
}

// These are the values of cancelWatcher.state.
const (
	stateInUse int32 = iota
	stateIdle
	stateCancelled
)

// acquire marks c as in use, so that its socket is closed if ctx is done before the call to release.
func (c *conn) acquire(ctx context.Context) {
	if old := c.cancelWatcher; old != nil {
		if old.done == ctx.Done() && old.state.CompareAndSwap(stateIdle, stateInUse) {
			return
		}
		old.stop()
	}
	w := &cancelWatcher{done: ctx.Done()}
	w.stop = context.AfterFunc(ctx, func() {
		if w.state.Swap(stateCancelled) == stateInUse {
			_ = c.socket.Close()
		}
	})
	c.cancelWatcher = w
}

// release marks c as idle. It returns false if the context is already done and the socket is being closed.
func (c *conn) release() bool { return c.cancelWatcher.state.CompareAndSwap(stateInUse, stateIdle) }
