package redistarget

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/internal/redisdial"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/template"
	"github.com/takt/takt/engine/target/internal/transport"
)

// encodeRESP returns the template of a command in RESP2, version 2 of the Redis protocol.
func encodeRESP(args []template.Template) template.Template {
	t := template.NewLiteral("*" + strconv.Itoa(len(args)) + "\r\n")
	for _, arg := range args {
		t.AddLiteral("$")
		t.AddLength(arg)
		t.AddLiteral("\r\n")
		t.AddTemplate(arg)
		t.AddLiteral("\r\n")
	}
	return t
}

// A respReceiver reads RESP responses without storing them. A client library would allocate each whole
// response in memory.
type respReceiver struct {
	arguments []string // the command's arguments, which must not appear in an outcome name
	checker   *response.Checker
}

// receive reads one response, whose top-level value determines the outcome. For body checks, the body is
// the text of its values, one per line.
func (r *respReceiver) receive(in *bufio.Reader, call response.Call) (transport.ReceiveResult, error) {
	typeByte, line, err := readRESPLine(in)
	if err != nil {
		return transport.ReceiveResult{}, err
	}
	result := transport.ReceiveResult{Outcome: engine.Outcome{Name: "ok"}, Reusable: true}
	switch {
	case typeByte == '-':
		result.Outcome = r.classifyErrorResponse(string(line)).Outcome()
		result.Reusable = !slices.Contains(connectionClosingErrors, result.Outcome.Name)
	case (typeByte == '$' || typeByte == '*') && string(line) == "-1":
		result.Outcome.Name = "nil"
	}
	body := r.checker.NewBodyScanner(result.Outcome, response.EncodingIdentity, call)
	if err := skipValueWithElements(in, typeByte, line, body); err != nil {
		body.Abort()
		return transport.ReceiveResult{}, err
	}
	result.Outcome = body.Finish(result.Outcome)
	return result, nil
}

var crlf = []byte("\r\n")

// skipValueWithElements reads the rest of the value that starts with typeByte and line, including all nested
// values, and writes their text to body.
func skipValueWithElements(in *bufio.Reader, typeByte byte, line []byte, body *response.BodyScanner) error {
	for remainingCount := 1; ; {
		elementCount, err := skipValue(in, typeByte, line, body)
		if err != nil {
			return err
		}
		remainingCount += elementCount - 1
		if remainingCount < 0 {
			return failure.BadResponse // the count has overflowed
		}
		if remainingCount == 0 {
			return nil
		}
		if typeByte, line, err = readRESPLine(in); err != nil {
			return err
		}
	}
}

// skipValue reads the rest of one value, excluding any nested values. For an array, it returns the
// number of elements that follow.
func skipValue(in *bufio.Reader, typeByte byte, line []byte, body *response.BodyScanner) (elementCount int, err error) {
	if typeByte != '$' && typeByte != '*' {
		_, _ = body.Write(line)
		_, _ = body.Write(crlf)
		return 0, nil
	}
	size, err := strconv.Atoi(string(line))
	switch {
	case err != nil || size < -1 || size > math.MaxInt/2:
		return 0, failure.BadResponse
	case typeByte == '*' || size == -1:
		return max(size, 0), nil
	}
	return 0, transport.Discard(in, size+len(crlf), body)
}

// connectionClosingErrors are the errors after which the server closes the connection.
var connectionClosingErrors = []string{"ERR max number of clients reached", "ERR Protocol error", "DENIED"}

// classifyErrorResponse returns the outcome name for an error response. It returns "ERR" if the name would
// reveal an argument or a secret.
func (r *respReceiver) classifyErrorResponse(message string) failure.Cause {
	name := redisdial.ParseErrorName(message)
	if slices.Contains(r.arguments, name) || r.checker.Meter.Secrets.OccursIn(name) { // a Lua script can return any error code
		return "ERR"
	}
	return failure.Cause(name)
}

// readRESPLine returns a value's type byte and the rest of its line, which is valid until the next read.
// A line that exceeds the buffer size is truncated.
func readRESPLine(in *bufio.Reader) (typeByte byte, rest []byte, err error) {
	typeByte, err = in.ReadByte()
	if err != nil {
		return 0, nil, err
	}
	switch typeByte {
	case '+', '-', ':', '$', '*':
	default:
		return 0, nil, failure.BadResponse
	}
	rest, err = in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		rest = bytes.Clone(rest)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = in.ReadSlice('\n')
		}
	}
	return typeByte, bytes.TrimSuffix(rest, []byte("\r\n")), err
}
