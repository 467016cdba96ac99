package redisdial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/gomodule/redigo/redis"
)

var errorCodePattern = regexp.MustCompile(`^[A-Z][A-Z_]{1,23}$`)

// commonErrorPhrases distinguish the frequent error responses that share the code ERR.
var commonErrorPhrases = []string{
	"unknown command",
	"unknown subcommand",
	"wrong number of arguments",
	"syntax error",
	"value is not an integer",
	"value is not a valid float",
	"invalid expire time",
	"no such key",
	"max number of clients reached",
	"DB index is out of range",
	"invalid password",
	"without any password configured",
	"Protocol error",
}

// ParseErrorName returns the code of an error response, such as "WRONGTYPE", or for a common
// ERR response the code and a fixed phrase, such as "ERR syntax error". The remaining text
// is dropped because servers include the command's arguments in it.
func ParseErrorName(response string) string {
	code, text, _ := strings.Cut(response, " ")
	if code != "ERR" && errorCodePattern.MatchString(code) {
		return code
	}
	for _, phrase := range commonErrorPhrases {
		if strings.Contains(text, phrase) {
			return "ERR " + phrase
		}
	}
	return "ERR"
}

// A userFacingError wraps cause with a one-line message for the user.
type userFacingError struct {
	message string
	cause   error
}

func (e userFacingError) Error() string { return e.message }
func (e userFacingError) Unwrap() error { return e.cause }

// WrapError wraps an error from Dial or from a command in a one-line message that names the server.
// It returns err unchanged if err is nil or is already wrapped.
func (s Server) WrapError(err error) error {
	if opErr, ok := errors.AsType[*net.OpError](err); ok && opErr.Op == "dial" {
		return s.describeError(err, "cannot reach")
	}
	return s.describeError(err, "connection lost to")
}

// describeError implements [Server.WrapError]. The message starts with prefix, unless err is an error response from the server.
func (s Server) describeError(err error, prefix string) error {
	if _, isDescribed := errors.AsType[userFacingError](err); isDescribed || err == nil {
		return err
	}
	if response, ok := errors.AsType[redis.Error](err); ok {
		return userFacingError{s.describeErrorResponse(response), err}
	}
	return userFacingError{fmt.Sprintf("%s %s: %s", prefix, s, describeCause(err)), err}
}

func (s Server) describeErrorResponse(response redis.Error) string {
	switch name := ParseErrorName(string(response)); name {
	case "WRONGPASS", "ERR invalid password":
		return fmt.Sprintf("wrong password or user for %s", s)
	case "NOAUTH":
		return fmt.Sprintf("password needed for %s: write %s://:PASSWORD@%s", s, s.scheme, s.addr)
	case "ERR without any password configured":
		return fmt.Sprintf("%s has no password: remove the password from the URL", s)
	case "ERR DB index is out of range":
		return fmt.Sprintf("no such database: %s", s)
	default:
		return fmt.Sprintf("%s returned %s", s, name)
	}
}

func describeCause(err error) string {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the server closed the connection"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "timed out"
	}
	if syscallErr, ok := errors.AsType[*os.SyscallError](err); ok {
		err = syscallErr.Err
	} else if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return dnsErr.Err
	}
	// A certificate error can contain arbitrary names from the server, so unprintable characters are removed.
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, err.Error())
}
