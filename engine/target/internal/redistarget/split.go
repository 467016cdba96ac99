package redistarget

import (
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
)

const whitespace = " \t\r\n"

var (
	// argumentPattern matches one redis-cli argument: unquoted text followed by at most one quoted part.
	// It does not match an unquoted backslash before whitespace or a quote, which is shell syntax.
	argumentPattern = regexp.MustCompile(`(?s)^((?:[^\s"'\\]|\\[^\s"'])*)(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\+[^\\])*)')?(?:\s+|$)`)
	escapePattern   = regexp.MustCompile(`(?s)\\(?:x[[:xdigit:]]{2}|.)`)

	controlEscapes = map[string]string{`\n`: "\n", `\r`: "\r", `\t`: "\t", `\b`: "\b", `\a`: "\a"}
)

// splitCommand splits command into unescaped arguments as redis-cli does. If command has shell-only
// quoting, such as a\ b or "a"'b', it is split by shell rules instead.
func splitCommand(command string) ([]string, error) {
	var args []string
	for rest := strings.TrimLeft(command, whitespace); rest != ""; {
		match := argumentPattern.FindStringSubmatch(rest)
		if match == nil {
			return shellquote.Split(command)
		}
		unquoted := match[1]
		doubleQuoted := match[2]
		singleQuoted := match[3]
		args = append(args, unquoted+escapePattern.ReplaceAllStringFunc(doubleQuoted, decodeEscape)+strings.ReplaceAll(singleQuoted, `\'`, "'"))
		rest = rest[len(match[0]):]
	}
	return args, nil
}

// decodeEscape decodes one match of escapePattern.
func decodeEscape(escape string) string {
	if digits, isHex := strings.CutPrefix(escape, `\x`); isHex && digits != "" {
		value, _ := hex.DecodeString(digits)
		return string(value)
	}
	if control, isControl := controlEscapes[escape]; isControl {
		return control
	}
	return escape[1:]
}
