package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
)

// Do runs fn under the throttle, on the calling goroutine, and returns its
// result. If ctx is done first, fn is not called and uses no quota.
func Do[T any](ctx context.Context, t *Throttle, fn func(context.Context) (T, error)) (T, error) {
	err := ctx.Err()
	if err == nil {
		if element := t.startOrEnqueue(); element != nil {
			err = t.waitForStart(ctx, element)
		}
	}
	if err != nil {
		var zero T
		return zero, err
	}
	defer t.releaseSlot()
	return fn(ctx)
}

// A Handle is a future for the result of a function that was passed to [Go].
type Handle[T any] struct {
	done     chan struct{}
	value    T
	err      error
	panicErr *Panic
}

// A Panic is the value with which [Handle.Wait] and [All] panic when a function has panicked.
type Panic struct {
	Value any    // the argument of panic
	Stack []byte // the stack trace of the goroutine that panicked
}

// Error returns the panic value followed by the stack trace.
func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

var errGoexit = errors.New("engine: the function called runtime.Goexit")

// Go is like [Do], but runs fn on a new goroutine. fn is already in the queue when Go returns.
func Go[T any](ctx context.Context, t *Throttle, fn func(context.Context) (T, error)) *Handle[T] {
	h := &Handle[T]{done: make(chan struct{})}
	t.mu.Lock()
	element := t.enqueue()
	t.mu.Unlock()
	go func() {
		h.err = t.waitForStart(ctx, element)
		if h.err != nil {
			close(h.done)
			return
		}
		h.callAndStoreResult(ctx, fn, func() {
			close(h.done) // before releaseSlot, so that every handle is done when Drain returns
			t.releaseSlot()
		})
	}()
	return h
}

// callAndStoreResult runs fn and stores its result. It calls onExit even if fn panics or calls runtime.Goexit.
func (h *Handle[T]) callAndStoreResult(ctx context.Context, fn func(context.Context) (T, error), onExit func()) {
	defer onExit()
	defer func() {
		if cause := recover(); cause != nil {
			h.panicErr = &Panic{cause, debug.Stack()}
			h.err = h.panicErr
		}
	}()
	h.err = errGoexit
	h.value, h.err = fn(ctx)
}

// Done returns a channel that is closed when the function has returned, or was cancelled before it started.
func (h *Handle[T]) Done() <-chan struct{} { return h.done }

// Wait blocks until the function ends, and returns its result. If the function panicked, Wait panics with a [*Panic].
func (h *Handle[T]) Wait() (T, error) {
	<-h.done
	if h.panicErr != nil {
		panic(h.panicErr)
	}
	return h.value, h.err
}

// All runs fns under limits and returns their results in the same order. The first error
// cancels the other functions, and is returned after those that are running have ended.
func All[T any](ctx context.Context, limits Limits, fns []func(context.Context) (T, error)) ([]T, error) {
	t, err := NewThrottle(limits)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	handles := make([]Handle[T], len(fns))
	for i, fn := range fns {
		h := &handles[i]
		h.err = ctx.Err()
		if h.err == nil {
			if element := t.startOrEnqueue(); element != nil {
				h.err = t.waitForStart(ctx, element)
			}
		}
		if h.err != nil {
			break
		}
		running.Go(func() {
			h.callAndStoreResult(ctx, fn, func() {
				if h.err != nil {
					cancel(h.err) // before releaseSlot, so that no further function starts
				}
				t.releaseSlot()
			})
		})
	}
	running.Wait()

	results := make([]T, len(fns))
	for i, h := range handles {
		if h.panicErr != nil {
			panic(h.panicErr)
		}
		results[i] = h.value
		if h.err != nil {
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}
