// Package queue stores the poll lesson's queues on a Redis or Valkey server.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/internal/redisdial"
	"github.com/takt/takt/engine/internal/tlsconfig"
	"github.com/takt/takt/engine/lesson/poll"
)

const (
	// keyTTL is the time to live of every key, so that the keys expire if takt is killed.
	keyTTL = time.Minute
	// commandTimeout is the time allowed for a command, in addition to any block timeout.
	commandTimeout = 3 * time.Second
	// unblockEntry is the list entry that makes a blocked worker return an empty response.
	unblockEntry = "stop"
	// placeholderEntry keeps a processing list non-empty, so that Redis does not delete the list and its TTL.
	placeholderEntry = "keep"
)

// Redis implements [poll.QueueServer] on a Redis server, under a unique key prefix.
type Redis struct {
	server redisdial.Server
	prefix string

	ctx          context.Context
	cancel       context.CancelFunc
	ttlRefresher sync.WaitGroup

	mu      sync.Mutex
	conn    *connection // the producer's connection
	workers map[*workerConn]bool
}

// ValidateURL returns an error if url is not a valid server URL. The error never includes the password.
func ValidateURL(url string) error {
	_, err := redisdial.Parse(url)
	return err
}

// Config holds the server's URL and, for rediss://, the TLS settings.
type Config struct {
	URL       string
	Insecure  bool         // accept any certificate
	CACert    string       // path of a PEM CA bundle to trust instead of the system's
	Cert, Key string       // PEM files of a client certificate and its key; Key is empty if Cert has both
	Files     *input.Files // reads CACert, Cert and Key
}

// Open connects to the server and verifies that it supports the queues. The caller must call [Redis.Close].
func Open(ctx context.Context, c Config) (*Redis, error) {
	server, err := redisdial.Parse(c.URL)
	if err != nil {
		return nil, err
	}
	server.TLS, err = tlsconfig.New(server.Addr(), c.Insecure, c.CACert, c.Files)
	if err != nil {
		return nil, err
	}
	if err := tlsconfig.SetClientCertificate(server.TLS, c.Cert, c.Key, c.Files); err != nil {
		return nil, err
	}
	r := &Redis{server: server, prefix: "takt:{" + strings.ToLower(rand.Text()) + "}:", workers: map[*workerConn]bool{}}
	r.conn, err = dial(ctx, server)
	if err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if err := r.initialize(); err != nil {
		r.cancel()
		r.conn.close()
		return nil, err
	}
	r.ttlRefresher.Go(r.refreshTTLs)
	return r, nil
}

// String identifies the server, without its password.
func (r *Redis) String() string { return r.server.String() }

func (r *Redis) formatKey(lane poll.Strategy, suffix string) string {
	return r.prefix + lane.String() + ":" + suffix
}

func (r *Redis) listKeys() []string {
	keys := []string{r.formatKey(poll.Notify, "signal")}
	for lane := poll.Poll; lane <= poll.Notify; lane++ {
		keys = append(keys, r.formatKey(lane, "jobs"), r.formatKey(lane, "processing"))
	}
	return keys
}

// initialize verifies that the server is not a cluster and supports LMOVE, and creates the processing lists.
func (r *Redis) initialize() error {
	// Querying for LMOVE, unlike running it, does not affect the server's command statistics. If the server denies these
	// queries, the first real command detects the problem.
	info, err := redis.String(r.conn.do(commandTimeout, "INFO", "cluster"))
	if err != nil && !isServerError(err) {
		return r.wrapError(err)
	}
	if strings.Contains(info, "cluster_enabled:1") {
		return r.newClusterError()
	}
	commandInfo, err := redis.Values(r.conn.do(commandTimeout, "COMMAND", "INFO", "LMOVE"))
	if err != nil && !isServerError(err) {
		return r.wrapError(err)
	}
	if err == nil && (len(commandInfo) == 0 || commandInfo[0] == nil) {
		return r.newVersionError()
	}
	var commands [][]string
	for lane := poll.Poll; lane <= poll.Notify; lane++ {
		commands = append(commands, buildPushCommands(r.formatKey(lane, "processing"), placeholderEntry)...)
	}
	_, err = r.runTransaction(commands...)
	return err
}

func (r *Redis) newVersionError() error {
	return fmt.Errorf("%s is too old: the poll lesson needs LMOVE, which requires Redis 6.2 or later", r)
}

func (r *Redis) newClusterError() error {
	return fmt.Errorf("%s is a Redis Cluster, which is not supported: the poll lesson needs a standalone server", r)
}

// wrapError converts a command's error to a one-line error that names the server. It returns nil for nil.
func (r *Redis) wrapError(err error) error {
	if serverErr, ok := errors.AsType[redis.Error](err); ok {
		switch redisdial.ParseErrorName(string(serverErr)) {
		case "MOVED", "ASK", "CLUSTERDOWN":
			return r.newClusterError()
		}
	}
	return r.server.WrapError(err)
}

func buildExpireCommand(key string) []string {
	return []string{"PEXPIRE", key, strconv.FormatInt(keyTTL.Milliseconds(), 10)}
}

// buildPushCommands returns the commands that append entries to the list at key. An emptied list loses its TTL, so every
// push sets it.
func buildPushCommands(key string, entries ...string) [][]string {
	return [][]string{append([]string{"RPUSH", key}, entries...), buildExpireCommand(key)}
}

// runTransaction runs commands in one transaction, so that no key ever exists without a TTL. It returns the last command's
// integer response.
func (r *Redis) runTransaction(commands ...[]string) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	responses, err := redis.Values(r.conn.doWithReconnect(func(conn redis.Conn) (any, error) {
		// Send only buffers a command; any error is returned by EXEC.
		_ = conn.Send("MULTI")
		for _, command := range commands {
			_ = conn.Send(command[0], redis.Args{}.AddFlat(command[1:])...)
		}
		return redis.DoWithTimeout(conn, commandTimeout, "EXEC")
	}))
	var last int64
	for _, response := range responses {
		if serverErr, isError := response.(redis.Error); isError {
			err = serverErr
		}
		last, _ = response.(int64)
	}
	return last, r.wrapError(err)
}

// refreshTTLs periodically resets the TTL of every key, until Close is called.
func (r *Redis) refreshTTLs() {
	var commands [][]string
	for _, key := range r.listKeys() {
		commands = append(commands, buildExpireCommand(key))
	}
	for {
		select {
		case <-time.After(keyTTL / 6):
			_, _ = r.runTransaction(commands...) // the workers report an unreachable server
		case <-r.ctx.Done():
			return
		}
	}
}

// Push implements [poll.QueueServer].
func (r *Redis) Push(lane poll.Strategy, job poll.Job) error {
	_, err := r.runTransaction(r.buildEnqueueCommands(lane, encodeJob(job))...)
	return err
}

// buildEnqueueCommands returns the commands that append entries to a lane's queue and, in the [poll.Notify] lane, send a
// notification.
func (r *Redis) buildEnqueueCommands(lane poll.Strategy, entries ...string) [][]string {
	commands := buildPushCommands(r.formatKey(lane, "jobs"), entries...)
	if lane == poll.Notify {
		signal := r.formatKey(lane, "signal")
		commands = append(commands, buildPushCommands(signal, "wake")...)
		commands = append(commands, []string{"LTRIM", signal, "0", "0"})
	}
	return commands
}

// Restore implements [poll.QueueServer].
func (r *Redis) Restore(lane poll.Strategy, waiting []poll.Job) error {
	processing := r.formatKey(lane, "processing")
	commands := [][]string{{"DEL", r.formatKey(lane, "jobs")}, {"LREM", processing, "0", placeholderEntry}}
	commands = append(commands, buildPushCommands(processing, placeholderEntry)...)
	if len(waiting) > 0 {
		entries := make([]string, len(waiting))
		for i, job := range waiting {
			entries[i] = encodeJob(job)
		}
		commands = append(commands, r.buildEnqueueCommands(lane, entries...)...)
	}
	_, err := r.runTransaction(commands...)
	return err
}

// Unblock implements [poll.QueueServer]. It needs permission only for the lesson's own keys.
func (r *Redis) Unblock(lane poll.Strategy, workerCount int) error {
	if workerCount == 0 {
		return nil
	}
	key := r.formatKey(lane, "jobs")
	if lane == poll.Notify {
		key = r.formatKey(lane, "signal")
	}
	_, err := r.runTransaction(buildPushCommands(key, strings.Fields(strings.Repeat(unblockEntry+" ", workerCount))...)...)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for w := range r.workers {
			w.conn.close()
		}
	}
	return err
}

// CountRemaining implements [poll.QueueServer].
func (r *Redis) CountRemaining(lane poll.Strategy) (int64, error) {
	key := r.formatKey(lane, "jobs")
	return r.runTransaction([]string{"LREM", key, "0", unblockEntry}, []string{"LLEN", key})
}

// Close deletes the lesson's keys and closes the connection. Call it after the workers have exited.
func (r *Redis) Close() error {
	r.cancel()
	r.ttlRefresher.Wait()
	defer r.conn.close()
	if r.conn.isBroken() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if err := r.conn.redial(ctx); err != nil {
			return fmt.Errorf("%w; takt's keys on the server expire in %.0fs", err, keyTTL.Seconds())
		}
	}
	_, err := r.conn.do(commandTimeout, "DEL", redis.Args{}.AddFlat(r.listKeys())...)
	return r.server.WrapError(err)
}
