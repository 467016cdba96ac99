// Package response checks responses as they arrive, and records samples of those that fail.
package response

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/failure"
	"github.com/takt/takt/engine/target/internal/meter"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/target/internal/template"
)

const (
	// statusCodeLimit is the exclusive upper bound of HTTP status codes.
	statusCodeLimit = 1000
	// maxSubstringBytes is the maximum length of an expected or rejected substring.
	maxSubstringBytes = 64 << 10
)

// A Call holds the per-item arguments of a [SendFunc].
type Call struct {
	template.Item
	Transcript *Transcript // if not nil, receives the text of the response
}

// A SendFunc sends a request for one call, and returns its outcome. It must be safe for concurrent use.
type SendFunc func(ctx context.Context, call Call) engine.Outcome

// A Transcript holds the text of one response. It is not redacted.
type Transcript struct {
	ResponseText []byte
}

// Checks are the conditions for a successful response. The fields have the same syntax as those of target.Config.
type Checks struct {
	ExpectStatus           string
	ExpectBody, RejectBody []string
}

// A Checker determines the outcome of each response to one request. It is safe for concurrent use.
type Checker struct {
	Meter *meter.Meter
	// NewRedactor returns the redactor for the failure sample or transcript of one item.
	NewRedactor func(template.Item) *secret.Redactor

	requestName                            string
	acceptedStatuses                       *[statusCodeLimit]bool // indexed by status code; nil accepts every code below 400
	expectedSubstrings, rejectedSubstrings [][]byte
	overlapBytes                           int // bytes to carry between chunks: the length of the longest substring, minus 1
}

var statusPattern = regexp.MustCompile(`^[1-9](\d\d|\dx|xx)$`)

// NewChecker validates checks and returns the checker for the request named requestName, which records its
// samples in m.
func NewChecker(requestName string, checks Checks, m *meter.Meter) (*Checker, error) {
	c := &Checker{Meter: m, requestName: requestName}
	c.NewRedactor = func(template.Item) *secret.Redactor { return &secret.Redactor{SharedSecrets: &m.Secrets} }
	if checks.ExpectStatus != "" {
		c.acceptedStatuses = new([statusCodeLimit]bool)
		for i, entry := range strings.Split(strings.ToLower(checks.ExpectStatus), ",") {
			if entry = strings.TrimSpace(entry); !statusPattern.MatchString(entry) {
				return nil, input.Errorf(input.ExpectStatus, "entry %d is invalid: expected a list of status codes, such as 200,3xx", i+1)
			}
			for status, name := range statusNames {
				c.acceptedStatuses[status] = c.acceptedStatuses[status] || strings.HasPrefix(name, strings.TrimRight(entry, "x"))
			}
		}
	}
	var err error
	if c.expectedSubstrings, err = c.compileSubstrings(input.ExpectBody, checks.ExpectBody); err != nil {
		return nil, err
	}
	c.rejectedSubstrings, err = c.compileSubstrings(input.RejectBody, checks.RejectBody)
	return c, err
}

// compileSubstrings validates the values of setting, converts them to bytes and updates overlapBytes.
func (c *Checker) compileSubstrings(setting input.Setting, values []string) (substrings [][]byte, err error) {
	for _, text := range values {
		if text == "" || len(text) > maxSubstringBytes {
			return nil, input.Errorf(setting, "has a length of %d bytes; it must be from 1 byte to %d KiB", len(text), maxSubstringBytes>>10)
		}
		substrings = append(substrings, []byte(text))
		c.overlapBytes = max(c.overlapBytes, len(text)-1)
	}
	return substrings, nil
}

var statusNames = func() (names [statusCodeLimit]string) {
	for status := range names {
		names[status] = strconv.Itoa(status)
	}
	return names
}()

// CheckStatus returns the outcome of an HTTP response with status, before any body checks.
func (c *Checker) CheckStatus(status int) engine.Outcome {
	switch {
	case status < http.StatusContinue || status >= statusCodeLimit:
		return failure.BadResponse.Outcome()
	case c.acceptedStatuses == nil:
		return engine.Outcome{Name: statusNames[status], Failed: status >= http.StatusBadRequest}
	case !c.acceptedStatuses[status] && status < http.StatusBadRequest: // the status code alone would suggest success
		return engine.Outcome{Name: statusNames[status] + " not expected", Failed: true}
	}
	return engine.Outcome{Name: statusNames[status], Failed: !c.acceptedStatuses[status]}
}

// needsFailureSample reports whether outcome is a failure that has no sample yet.
func (c *Checker) needsFailureSample(outcome engine.Outcome) bool {
	return outcome.Failed && c.Meter.NeedsFailureSample(c.requestName, outcome.Name)
}

// addFailureSample records text as the sample of a failure for which needsFailureSample returned true.
func (c *Checker) addFailureSample(outcome engine.Outcome, item template.Item, text string) {
	c.Meter.AddFailureSample(c.requestName, outcome.Name, text, c.NewRedactor(item))
}

// RecordError returns the outcome of a call that failed with err, and records the error's detail as a
// sample and in any transcript. ctx is the run's context.
func (c *Checker) RecordError(ctx context.Context, call Call, err error) engine.Outcome {
	outcome := failure.ToOutcome(ctx, err)
	if ctx.Err() == nil && c.needsFailureSample(outcome) {
		c.addFailureSample(outcome, call.Item, failure.ExtractDetail(err))
	}
	if t := call.Transcript; t != nil {
		t.ResponseText = append(t.ResponseText, failure.ExtractDetail(err)...)
	}
	return outcome
}
