package shelltarget

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/takt/takt/engine/target/internal/secret"
)

var errUnreplaceableCredential = errors.New("has a credential in a here-document, backquotes or another program's script, " +
	"where no placeholder is allowed: pass it in an environment variable")

// A credential is a secret found in a shell command.
type credential struct {
	name, value string
	sources     []byteSource // the source range of each byte of value
	// formatReference returns the shell source that expands variable. It is nil if the credential cannot
	// be replaced.
	formatReference func(variable string) string
}

// ReplaceCredentials returns command with a reference to an environment variable in place of each credential.
// getVariable returns the variable's name, or "" to keep the credential.
func ReplaceCredentials(command string, getVariable func(name, value string) string) (replaced string, err error) {
	replaced = replaceCredentialSpans(command, findCredentials(command, false), func(c credential) string {
		switch variable := getVariable(c.name, c.value); {
		case variable == "":
		case c.formatReference == nil:
			err = errUnreplaceableCredential
		default:
			return c.formatReference(variable)
		}
		return ""
	})
	return replaced, err
}

func redactCommand(command string) string {
	return replaceCredentialSpans(command, findCredentials(command, false), func(credential) string { return secret.Mask })
}

// replaceCredentialSpans returns command with each credential replaced by the result of replace, unless that is
// "". Quotes are retained, so they remain balanced.
func replaceCredentialSpans(command string, credentials []credential, replace func(credential) string) string {
	slices.SortStableFunc(credentials, func(a, b credential) int { return a.sources[0].start - b.sources[0].start })
	var replaced strings.Builder
	offset := 0
	for _, c := range credentials {
		if c.sources[0].start < offset {
			continue
		}
		replacement := replace(c)
		if replacement == "" {
			continue
		}
		for _, source := range c.sources {
			replaced.WriteString(command[offset:source.start] + replacement)
			offset, replacement = source.end, ""
		}
	}
	return replaced.String() + command[offset:]
}

// findCredentials returns the credentials in the words of command, and in any nested scripts. A nested
// script cannot have placeholders, so its credentials are replaced by inherited environment variables.
func findCredentials(command string, isNestedScript bool) (credentials []credential) {
	parsed, err := parseCommand(command)
	if err != nil { // such as a command for cmd, or a Python script
		w := newLiteralWord(command, 0)
		return w.extractCredentials(secret.FindCredentials(command), isNestedScript, !isNestedScript)
	}
	parsed.walk(func(path nodePath) {
		switch node := path[len(path)-1].(type) {
		case *syntax.Word:
			credentials = append(credentials, parsed.findWordCredentials(path, node, isNestedScript)...)
		case *syntax.Comment:
			start, _ := getNodeSpan(node)
			w := newLiteralWord(node.Text, start+len("#"))
			credentials = append(credentials, w.extractCredentials(secret.FindCredentials(w.text), isNestedScript, true)...)
		}
	})
	return credentials
}

func (c parsedCommand) findWordCredentials(path nodePath, node *syntax.Word, isNestedScript bool) []credential {
	w := c.unquote(node)
	ancestors := path[:len(path)-1]
	isReplaceable := c.findEvalContext(ancestors[:len(ancestors)-1]) == ""
	matches := secret.FindCredentials(w.text)
	switch parent := ancestors[len(ancestors)-1].(type) {
	case *syntax.Assign:
		if parent.Name != nil && secret.IsCredentialName(parent.Name.Value) {
			matches = secret.MergeMatches([]secret.Match{{Name: parent.Name.Value, End: len(w.text)}})
		}
	case *syntax.CallExpr:
		arguments, index := c.unquoteArguments(parent), findArgumentIndex(parent, node)
		matches = findArgumentCredentials(arguments[:index], w.text)
		if interpreter := findInterpreterIndex(arguments, index); interpreter >= 0 {
			inheritsVariables := interpreter == 0 && isShell(arguments[0])
			return append(w.findScriptCredentials(isReplaceable && inheritsVariables), w.extractInterpreterArgumentCredentials(matches)...)
		}
	}
	credentials := w.extractCredentials(matches, isNestedScript, true)
	for i := range credentials {
		if c.findEvalContext(c.findNodePath(credentials[i].sources[0].start)) != "" {
			credentials[i].formatReference = nil
		}
	}
	return credentials
}

func isShell(program string) bool {
	return program == "eval" || slices.Contains(shellPrograms, path.Base(program))
}

// findScriptCredentials parses w as a script, and returns its credentials with their positions in the outer command.
func (w shellWord) findScriptCredentials(isReplaceable bool) (credentials []credential) {
	for _, inner := range findCredentials(w.text, true) {
		outer := credential{name: inner.name, value: inner.value}
		for _, source := range inner.sources {
			outer.sources = append(outer.sources, w.sources[source.start:source.end]...)
		}
		if isReplaceable && inner.formatReference != nil {
			outer.formatReference = func(variable string) string {
				return outer.sources[0].quoteStyle.escape(inner.formatReference(variable))
			}
		}
		if !hasExpansion(outer.sources) {
			credentials = append(credentials, outer)
		}
	}
	return credentials
}

// extractInterpreterArgumentCredentials converts matches to credentials for w, an argument of an interpreter, as in ssh host curl -u
// ann:pw. It returns nil if w is a multi-word script in which findScriptCredentials finds credentials.
func (w shellWord) extractInterpreterArgumentCredentials(matches []secret.Match) []credential {
	if strings.ContainsAny(w.text, " \t\n") && len(w.findScriptCredentials(false)) > 0 {
		return nil
	}
	return w.extractCredentials(matches, true, false)
}

// extractCredentials converts the matches in w to credentials, omitting those that contain a shell expansion.
func (w shellWord) extractCredentials(matches []secret.Match, isNestedScript, isReplaceable bool) (credentials []credential) {
	for _, m := range matches {
		c := credential{name: m.Name, value: w.text[m.Start:m.End], sources: w.sources[m.Start:m.End]}
		switch {
		case hasExpansion(c.sources):
			continue
		case !isReplaceable:
		case isNestedScript:
			c.formatReference = c.sources[0].quoteStyle.formatReference
		default:
			c.formatReference = func(variable string) string { return "{env." + variable + "}" }
		}
		credentials = append(credentials, c)
	}
	return credentials
}

func hasExpansion(sources []byteSource) bool {
	return slices.ContainsFunc(sources, func(s byteSource) bool { return s.isExpansion })
}

// newLiteralWord returns a word for text, which starts at offset in a command, without removing quotes.
func newLiteralWord(text string, offset int) shellWord {
	w := shellWord{text: text}
	for i := range len(text) {
		w.sources = append(w.sources, byteSource{start: offset + i, end: offset + i + 1})
	}
	return w
}
