package shelltarget

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/takt/takt/engine/target/internal/template"
)

// A parsedCommand is the syntax tree of a command that may contain placeholders. Node offsets index into text.
type parsedCommand struct {
	text string
	file *syntax.File
}

// parseCommand parses command with the bash grammar, since sh may be bash. Its errors contain a
// position, but none of the command's text.
func parseCommand(command string) (parsedCommand, error) {
	// Each placeholder is replaced by an ordinary word of equal length.
	source := []byte(command)
	for _, span := range template.PlaceholderPattern.FindAllStringIndex(command, -1) {
		placeholder, filler := command[span[0]:span[1]], "x"
		if isShellSafe(placeholder) {
			filler = "1"
		}
		if placeholder != template.ItemNumberPlaceholder || !strings.HasSuffix(command[:span[0]], "$") {
			copy(source[span[0]:], strings.Repeat(filler, len(placeholder)))
		}
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(string(source)), "")
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		err = fmt.Errorf("has a shell syntax error at line %d, column %d", parseErr.Pos.Line(), parseErr.Pos.Col())
	} else if err != nil {
		err = errors.New("has shell syntax that neither sh nor bash supports")
	}
	return parsedCommand{command, file}, err
}

// A nodePath is the list of nodes from the root of a syntax tree to one node.
type nodePath []syntax.Node

// walk calls visit for every node, parents first. The path is valid only during the call.
func (c parsedCommand) walk(visit func(nodePath)) {
	var path nodePath
	syntax.Walk(c.file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
		} else {
			path = append(path, node)
			visit(path)
		}
		return true
	})
}

// findNodePath returns the path of the literal, single-quoted string or comment at offset, or nil.
func (c parsedCommand) findNodePath(offset int) (found nodePath) {
	c.walk(func(path nodePath) {
		switch node := path[len(path)-1]; node.(type) {
		case *syntax.Lit, *syntax.SglQuoted, *syntax.Comment:
			if start, end := getNodeSpan(node); start <= offset && offset < end {
				found = slices.Clone(path)
			}
		}
	})
	return found
}

func getNodeSpan(node syntax.Node) (start, end int) {
	return int(node.Pos().Offset()), int(node.End().Offset())
}

// A quoteStyle is the kind of quotes that enclose a position in a command.
type quoteStyle uint8

const (
	unquoted quoteStyle = iota
	singleQuoted
	doubleQuoted
)

// formatReference returns the shell source that expands variable, without word splitting, at a position
// with quote style q.
func (q quoteStyle) formatReference(variable string) string {
	switch reference := "${" + variable + "}"; q {
	case singleQuoted:
		return `'"` + reference + `"'`
	case doubleQuoted:
		return reference
	default:
		return `"` + reference + `"`
	}
}

var (
	doubleQuoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	singleQuoteEscaper = strings.NewReplacer("'", `'\''`)
)

// escape returns the shell source for the literal text at a position with quote style q.
func (q quoteStyle) escape(text string) string {
	switch q {
	case singleQuoted:
		return singleQuoteEscaper.Replace(text)
	case doubleQuoted:
		return doubleQuoteEscaper.Replace(text)
	default:
		return "'" + singleQuoteEscaper.Replace(text) + "'"
	}
}

// A shellWord is a shell word after quote removal. Expansions are left unexpanded.
type shellWord struct {
	text    string
	sources []byteSource // the source range of each byte of text
}

// A byteSource is the byte range of a command that produces one byte of a word.
type byteSource struct {
	start, end  int
	quoteStyle  quoteStyle
	isExpansion bool
}

// unquote performs quote removal on node. node is nil for the value of an empty assignment.
func (c parsedCommand) unquote(node *syntax.Word) shellWord {
	var sources []byteSource
	if node != nil {
		sources = c.appendByteSources(nil, node.Parts, unquoted)
	}
	text := make([]byte, len(sources))
	for i, source := range sources {
		text[i] = c.text[source.end-1]
	}
	return shellWord{string(text), sources}
}

// appendByteSources appends the source of each byte of parts to sources. outerQuotes is the quote style that
// encloses parts.
func (c parsedCommand) appendByteSources(sources []byteSource, parts []syntax.WordPart, outerQuotes quoteStyle) []byteSource {
	for _, part := range parts {
		start, end := getNodeSpan(part)
		quotes, hasEscapes, isExpansion := outerQuotes, false, false
		switch part := part.(type) {
		case *syntax.DblQuoted:
			sources = c.appendByteSources(sources, part.Parts, doubleQuoted)
			continue
		case *syntax.SglQuoted:
			start, end, quotes = start+1, end-1, singleQuoted
			if part.Dollar {
				start++
			}
		case *syntax.Lit:
			hasEscapes = true
		default:
			isExpansion = true
		}
		for i := start; i < min(end, len(c.text)); i++ {
			sourceStart := i
			if hasEscapes && c.text[i] == '\\' && i+1 < len(c.text) && (quotes == unquoted || strings.IndexByte("$`\"\\\n", c.text[i+1]) >= 0) {
				if i++; c.text[i] == '\n' { // a line continuation
					continue
				}
			}
			sources = append(sources, byteSource{sourceStart, i + 1, quotes, isExpansion})
		}
	}
	return sources
}

// unquoteArguments returns the words of a simple command, starting with the program.
func (c parsedCommand) unquoteArguments(call *syntax.CallExpr) []string {
	arguments := make([]string, len(call.Args))
	for i, argument := range call.Args {
		arguments[i] = c.unquote(argument).text
	}
	return arguments
}
