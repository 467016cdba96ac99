package h2

import (
	"fmt"

	"golang.org/x/net/http2"
)

// A FrameError is an RST_STREAM or GOAWAY frame that ended a request.
type FrameError struct {
	Kind      error // ErrStreamReset or ErrGoAway
	Code      http2.ErrCode
	DebugData string // arbitrary bytes from a GOAWAY frame
}

// Error returns the kind, the error code and any debug data.
func (e *FrameError) Error() string {
	if e.DebugData == "" {
		return fmt.Sprintf("%v: %v", e.Kind, e.Code)
	}
	return fmt.Sprintf("%v: %v: %s", e.Kind, e.Code, e.DebugData)
}

// Unwrap returns e.Kind.
func (e *FrameError) Unwrap() error { return e.Kind }
