package input

import "fmt"

// A Setting is the name of a user setting, spelt as its key in a scenario file.
type Setting string

// These are the settings of a target.
const (
	Target   Setting = "target"
	Exec     Setting = "exec"
	Command  Setting = "command"
	Method   Setting = "method"
	Header   Setting = "header"
	Data     Setting = "data"
	Insecure Setting = "insecure"
	CACert   Setting = "cacert"
	HTTP2    Setting = "http2"
	Timeout  Setting = "timeout"

	Redis        Setting = "redis"
	Path         Setting = "path"
	Name         Setting = "name"
	Weight       Setting = "weight"
	Targets      Setting = "targets"
	Feed         Setting = "feed"
	RawData      Setting = "data-raw"
	Cookie       Setting = "cookie"
	User         Setting = "user"
	UserAgent    Setting = "user-agent"
	Compressed   Setting = "compressed"
	Cert         Setting = "cert"
	Key          Setting = "key"
	Resolve      Setting = "resolve"
	UnixSocket   Setting = "unix-socket"
	ExpectStatus Setting = "expect-status"
	ExpectBody   Setting = "expect-body"
	RejectBody   Setting = "reject-body"
)

// These are the settings of an event stream.
const (
	Time     Setting = "time"
	TimeUnit Setting = "time-unit"
	Format   Setting = "format"

	TimeFormat Setting = "time-format"
)

// An Error reports an invalid setting. The caller adds the flag or the file line that set it.
type Error struct {
	Setting Setting
	// Reason is the text that follows the setting's name, as in "must be > 0".
	// It is one line, and contains no value that may be a secret.
	Reason error
	// RequestNumber is the 1-based index of the request of a mix that the error belongs to, or 0.
	RequestNumber int
}

// Errorf returns an [*Error] whose reason is formatted as by [fmt.Errorf].
func Errorf(setting Setting, format string, args ...any) error {
	return &Error{Setting: setting, Reason: fmt.Errorf(format, args...)}
}

// Error returns the setting's name followed by the reason.
func (e *Error) Error() string { return string(e.Setting) + " " + e.Reason.Error() }

// Unwrap returns e.Reason.
func (e *Error) Unwrap() error { return e.Reason }
