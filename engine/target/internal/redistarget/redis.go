// Package redistarget sends one Redis command for each item.
package redistarget

import (
	"cmp"
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/internal/redisdial"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

var commandNamePattern = regexp.MustCompile(`^[A-Za-z_][\w.:-]{0,63}$`)

// unsupportedCommands do not produce exactly one response, or change the responses to later commands on
// the connection.
var unsupportedCommands = []string{
	"SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE", "SUNSUBSCRIBE",
	"MONITOR", "SYNC", "PSYNC", "REPLCONF", "CLIENT REPLY", "SCRIPT DEBUG",
	"HELLO", "MULTI", "RESET", "QUIT", "SHUTDOWN",
}

// statefulCommands change their connection's database, user or mode.
var statefulCommands = []string{"SELECT", "AUTH", "CLIENT", "READONLY", "READWRITE", "ASKING", "WATCH"}

// NewPool returns a connection pool that logs in to server. It opens no connection until the first request.
func NewPool(server redisdial.Server, endpoint transport.Endpoint, timeout time.Duration) *transport.Pool {
	return &transport.Pool{
		Endpoint: endpoint,
		Timeout:  timeout,
		Login:    func(conn net.Conn) error { return classifyLoginError(server.AuthenticateAndSelectDatabase(conn)) },
	}
}

// A Command is a compiled Redis command.
type Command struct {
	rawArgs []string            // the name and arguments, with placeholders unexpanded
	args    []template.Template // a template for each of rawArgs
}

// NewCommand compiles command, which has the syntax of target.Config.Command. It is split into arguments
// before placeholders are expanded, so a value never adds arguments.
func NewCommand(command string, scope *template.Scope) (*Command, error) {
	// Spaces in a column name are temporarily replaced, so that they do not split the placeholder.
	const spaceSentinel = "\uFFFF"
	command = template.PlaceholderPattern.ReplaceAllStringFunc(cmp.Or(command, "PING"), strings.NewReplacer(" ", spaceSentinel).Replace)
	rawArgs, err := parseCommand(command)
	if err != nil {
		return nil, err
	}
	c := &Command{rawArgs: rawArgs}
	for _, arg := range rawArgs {
		arg = template.PlaceholderPattern.ReplaceAllStringFunc(arg, strings.NewReplacer(spaceSentinel, " ").Replace)
		encoding := template.Raw
		if template.LooksLikeJSON(arg) {
			encoding = template.JSON
		}
		text, err := scope.Parse(arg, encoding)
		if err != nil {
			return nil, &input.Error{Setting: input.Command, Reason: err}
		}
		c.args = append(c.args, text)
	}
	return c, nil
}

// Name returns the command name in upper case.
func (c *Command) Name() string { return strings.ToUpper(c.rawArgs[0]) }

// IsStateful reports whether the command changes connection state, which would affect other commands on
// a shared connection.
func (c *Command) IsStateful() bool { return slices.Contains(statefulCommands, c.Name()) }

// NewRequest returns the command as a request for a [transport.Pool], whose responses are checked by checker.
func (c *Command) NewRequest(checker *response.Checker) *transport.Request {
	receiver := &respReceiver{arguments: c.rawArgs[1:], checker: checker}
	return &transport.Request{Template: encodeRESP(c.args), Receive: receiver.receive, Checker: checker}
}

// Render returns the command for item as text, with quoted arguments.
func (c *Command) Render(item template.Item) []byte {
	text := []byte(c.Name())
	for _, arg := range c.args[1:] {
		text = strconv.AppendQuote(append(text, ' '), string(arg.Render(nil, item)))
	}
	return text
}

func parseCommand(command string) ([]string, error) {
	const example = `as in 'RPUSH jobs "job {n}"'`
	args, err := splitCommand(command)
	if err != nil {
		return nil, input.Errorf(input.Command, "has an unterminated quote or a trailing backslash: quote arguments %s", example)
	}
	if len(args) == 0 || !commandNamePattern.MatchString(args[0]) {
		return nil, input.Errorf(input.Command, "must start with a Redis command name, %s", example)
	}
	for length := range min(len(args), 2) {
		name := strings.ToUpper(strings.Join(args[:length+1], " "))
		if slices.Contains(unsupportedCommands, name) {
			return nil, input.Errorf(input.Command, "cannot be %s: each item must be one request and one response, %s", name, example)
		}
	}
	return args, nil
}

// classifyLoginError converts a login error to a [failure.Cause]. It returns nil if err is nil.
func classifyLoginError(err error) error {
	if err == nil {
		return nil
	}
	if redisErr, ok := errors.AsType[redis.Error](err); ok {
		return failure.Cause(redisErr)
	}
	return failure.ClassifyWithFallback(err, failure.BadResponse)
}
