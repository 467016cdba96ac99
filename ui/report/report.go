// Package report formats the results of runs as text, JSON, CSV and Markdown.
// It also provides the sentences that the dashboard shares with those reports.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/ui/report/table"
)

// A Report is a result that can be written as text or as JSON.
type Report interface {
	Text() string
	JSON() ([]byte, error)
}

// A TabularReport is a report that --export can write as CSV or Markdown.
type TabularReport interface {
	CSV(io.Writer) error
	Markdown() string
}

// A GatedReport is a report whose result determines the exit code.
type GatedReport interface {
	// Verdicts returns the result of each --fail-if gate.
	Verdicts() []trace.Verdict
	// Succeeded reports whether at least one item succeeded.
	Succeeded() bool
}

// marshalIndented encodes value as indented JSON without HTML escaping.
func marshalIndented[T any](value T) ([]byte, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return []byte(text.String()), err
}

// A jsonNumber is a float that encodes NaN and infinity as null.
type jsonNumber float64

var nullNumber = jsonNumber(math.NaN())

func (f jsonNumber) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	// Round to 15 significant digits, to remove floating-point error such as 2.9999999999999996.
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'e', 14, 64), 64)
	if err != nil {
		return nil, err
	}
	return json.Marshal(rounded)
}

// numberOrNull returns number if isDefined, and otherwise a value that encodes as null.
func numberOrNull(isDefined bool, number jsonNumber) jsonNumber {
	if isDefined {
		return number
	}
	return nullNumber
}

func toMilliseconds(d time.Duration) jsonNumber { return jsonNumber(float64(d) / 1e6) }

// A nullableString is a string that encodes as null when it is empty.
type nullableString string

func (w nullableString) MarshalJSON() ([]byte, error) {
	if w == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(w))
}

// FormatVerdict returns a sentence with the gate, whether it passed, and the measured value.
func FormatVerdict(v trace.Verdict) string {
	return fmt.Sprintf("Gate %s %s: %s.", v.Gate, formatVerdictStatus(v), v.Found)
}

func formatVerdictStatus(v trace.Verdict) string {
	if v.Failed {
		return "FAILED"
	}
	return "passed"
}

func buildVerdictTable(verdicts []trace.Verdict) table.Table {
	t := table.New("gate", "verdict", "found")
	for _, v := range verdicts {
		t.AddRow(table.Text(v.Gate), table.Text(formatVerdictStatus(v)), table.Text(v.Found))
	}
	return t
}
