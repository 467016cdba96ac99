// Package target turns HTTP requests, Redis commands or a shell command into an
// [engine.Operation].
//
// Each item is one request: there are no redirects, pipelining or proxies, and responses
// are checked and discarded as they arrive. A request that the server rejected without
// processing it may be resent, which sets Resent in its outcome.
// A path, query, header value, body or command can contain the placeholders {n} (the item
// number), {feed.COLUMN}, {random.1..20}, {random.uuid} and {env.NAME}.
// {literal.n} produces the text "{n}", and likewise for the other placeholders.
package target

import (
	"context"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/feed"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/meter"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

const errFeedEnded failure.Cause = "takt: the feed has ended"

// A Target sends one request for each item of a run. It is safe for concurrent use.
type Target struct {
	label      string
	requests   []compiledRequest
	mix        rule.Mix
	hasGroups  bool      // mix has a group for each request; otherwise the requests are sent round-robin
	feed       feed.Feed // nil if Config.Feed is empty
	meter      meter.Meter
	closeFuncs []func() // one function for each connection pool
}

// New validates config and reads the files that it names, but opens no connection.
// If the feed is a pipe, New blocks until its first row. Every error is an [*input.Error].
func New(config Config) (*Target, error) {
	if config.Timeout <= 0 {
		return nil, input.Errorf(input.Timeout, "is %v; it must be > 0", config.Timeout)
	}
	if config.Files == nil {
		config.Files = new(input.Files)
	}
	b := newBuilder(&config)
	if err := b.addRequests(); err != nil {
		return nil, err
	}
	b.collectCredentials()
	transport.ReserveDescriptors()
	if config.Feed == "" {
		return b.target, nil
	}
	var err error
	if b.target.feed, err = config.Feeds.Open(config.Feed, b.scope.Columns); err != nil {
		return nil, err
	}
	return b.target, nil
}

// Do sends the request for item n; it is an [engine.Operation]. Once ctx is done it returns
// promptly, with the outcome "cancelled". It is fastest when every call receives the same ctx.
func (t *Target) Do(ctx context.Context, n int64) engine.Outcome {
	if ctx.Err() != nil {
		return failure.Cancelled.Outcome()
	}
	call := response.Call{Item: template.Item{N: n}}
	if t.feed != nil {
		var found bool
		call.Row, found = t.feed.Row(n)
		if !found {
			return errFeedEnded.Outcome()
		}
	}
	return t.selectRequest(n).send(ctx, call)
}

func (t *Target) selectRequest(n int64) *compiledRequest {
	switch {
	case len(t.requests) == 1:
		return &t.requests[0]
	case t.hasGroups:
		return &t.requests[t.mix.GroupIndexOf(n)]
	}
	return &t.requests[n%int64(len(t.requests))]
}

// Mix returns the names and weights of the requests. It has no groups if the requests are unnamed.
func (t *Target) Mix() rule.Mix { return t.mix }

// Prepare returns plan with the target's Mix, the Supply of a feed from a pipe, and an Annotate function that
// adds Traffic to each trace. It resets the traffic counters, so any previous run must have ended.
func (t *Target) Prepare(plan engine.Plan) engine.Plan {
	t.meter.Reset()
	plan.Mix = t.mix
	plan.Annotate = func(trace *engine.Trace) { trace.Traffic = t.meter.Traffic() }
	if stream, ok := t.feed.(*feed.Stream); ok {
		stream.SetShard(plan.Shard)
		plan.Supply = stream.Supply()
	}
	return plan
}

// Err returns an [*input.Error] if a feed from a pipe has stopped at an invalid row, and otherwise nil.
func (t *Target) Err() error {
	if stream, ok := t.feed.(*feed.Stream); ok && stream.Err() != nil {
		return &input.Error{Setting: input.Feed, Reason: stream.Err()}
	}
	return nil
}

// String describes the target without passwords, query values, headers or
// arguments, so that it is safe to display and to record.
func (t *Target) String() string { return t.label }

// Close closes the target's connections. To stop items that are still in
// flight, cancel their context first.
func (t *Target) Close() {
	for _, closePool := range t.closeFuncs {
		closePool()
	}
}
