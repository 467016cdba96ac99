package schema

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/format"
)

var (
	unquotedShellWordPattern = regexp.MustCompile(`^[\pL\d%+,./:=@_-]+$`)
	// unquotedNumberPattern matches the numbers that a TOML integer or float represents exactly.
	unquotedNumberPattern = regexp.MustCompile(`^(0|[1-9]\d{0,14})(\.\d+)?$`)
)

// QuotedExample returns k.Example, quoted for a POSIX shell if necessary.
func (k *Key) QuotedExample() string { return quoteShell(k.Example) }

// FormatFlag returns the key's flag with the argument text, quoted for a POSIX shell.
func (k *Key) FormatFlag(text string) string {
	if k.ValueType == BoolType {
		return "--" + k.Name
	}
	return "--" + k.Name + " " + quoteShell(text)
}

// FormatTOML returns the TOML line that assigns texts to the key. More than one text makes an array.
func (k *Key) FormatTOML(texts ...string) string {
	var literals []string
	for _, text := range texts {
		isBoolean := k.ValueType == BoolType && (text == "true" || text == "false")
		isNumber := k.ValueType == ScalarType && unquotedNumberPattern.MatchString(text)
		if !isBoolean && !isNumber {
			text = quoteTOML(text)
		}
		literals = append(literals, text)
	}
	if len(texts) > 1 {
		return fmt.Sprintf("%s = [%s]", k.Name, strings.Join(literals, ", "))
	}
	return k.Name + " = " + literals[0]
}

func quoteShell(text string) string {
	if unquotedShellWordPattern.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// quoteTOML returns text as a TOML basic string. TOML uses JSON's escapes, but also requires DEL to be escaped.
func quoteTOML(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // encoding a string to memory cannot fail
	return strings.ReplaceAll(strings.TrimSpace(quoted.String()), "\x7f", `\u007f`)
}

// FormatLocation returns the name of v, a value of k, as [Value.Location] does, or k.OperandName for an operand.
func (k *Key) FormatLocation(v Value) string {
	if v.File == "" && k.OperandName != "" {
		return k.OperandName
	}
	return v.Location()
}

// NewValueError returns an error with the location of v, its text unless k is secret, reason, and a valid example. The message
// of reason omits the value, as in "cannot be negative".
func (k *Key) NewValueError(v Value, reason error) error {
	const maxQuotedRunes = 40
	subject := k.FormatLocation(v)
	if !k.IsSecret {
		text := format.MaskURL(v.Text)
		if runes := []rune(text); len(runes) > maxQuotedRunes {
			text = string(runes[:maxQuotedRunes]) + "..."
		}
		subject += " " + strconv.Quote(text)
	}
	example := k.FormatFlag(k.Example)
	if v.File != "" {
		example = k.FormatTOML(k.Example)
	} else if k.Scope&ScopeFlag == 0 {
		example = k.Example
	}
	return fmt.Errorf("%s %w; try %s", subject, reason, example)
}
