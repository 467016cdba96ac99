package shelltarget

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const nestedScriptContext = "in the text of another script"

var (
	// wrapperPrograms run the program that is named in their arguments.
	wrapperPrograms = []string{"time", "exec", "command", "builtin", "env", "nohup", "sudo"}
	// evalPrograms parse all of their arguments as code.
	evalPrograms  = []string{"eval", "trap", "let", "ssh"}
	shellPrograms = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}
	// scriptOptions maps each non-shell interpreter to the last letter of the option that takes a script.
	scriptOptions = map[string]string{"su": "c", "python": "c", "perl": "e", "ruby": "e", "node": "e"}

	assignmentPrefixPattern = regexp.MustCompile(`^\w+=`)
)

// findProgramIndex returns the index of the argument that names the program, or len(arguments).
func findProgramIndex(arguments []string) int {
	for i, argument := range arguments {
		isWrapperArgument := i > 0 && (strings.HasPrefix(argument, "-") || assignmentPrefixPattern.MatchString(argument))
		if !isWrapperArgument && !slices.Contains(wrapperPrograms, path.Base(argument)) {
			return i
		}
	}
	return len(arguments)
}

// findInterpreterIndex returns the index of the program that parses arguments[index] as code, or -1.
func findInterpreterIndex(arguments []string, index int) int {
	if program := findProgramIndex(arguments); program < index && slices.Contains(evalPrograms, path.Base(arguments[program])) {
		return program
	}
	program := index - 1
	for program >= 0 && strings.HasPrefix(arguments[program], "-") {
		program--
	}
	if program < 0 {
		return -1
	}
	name := strings.TrimRight(path.Base(arguments[program]), "0123456789.")
	letter := scriptOptions[name]
	if slices.Contains(shellPrograms, name) {
		letter = "c"
	}
	takesScript := func(option string) bool { return !strings.HasPrefix(option, "--") && strings.HasSuffix(option, letter) }
	if letter == "" || !slices.ContainsFunc(arguments[program+1:index], takesScript) {
		return -1
	}
	return program
}

// findEvalContext returns a description of the construct in path that would evaluate a value as code, or
// "" if there is none.
func (c parsedCommand) findEvalContext(path nodePath) string {
	for i, node := range path {
		var child syntax.Node
		if i+1 < len(path) {
			child = path[i+1]
		}
		switch node := node.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			return "in arithmetic"
		case *syntax.Assign:
			if node.Index != nil && child == node.Index {
				return "in arithmetic"
			}
		case *syntax.ArrayElem:
			if node.Index != nil && child == node.Index {
				return "in arithmetic"
			}
		case *syntax.TestClause:
			return "in [[ ]]"
		case *syntax.ParamExp:
			if node.Short {
				return "after a dollar sign"
			}
			return "in ${ }"
		case *syntax.SglQuoted:
			if node.Dollar {
				return "in $' '"
			}
		case *syntax.CmdSubst:
			if node.Backquotes {
				return "in backquotes"
			}
		case *syntax.Redirect:
			if node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc || node.Op == syntax.WordHdoc {
				return "in a here-document"
			}
		case *syntax.CallExpr:
			if findInterpreterIndex(c.unquoteArguments(node), findArgumentIndex(node, child)) >= 0 {
				return nestedScriptContext
			}
		}
	}
	return ""
}

// findArgumentIndex returns the index of node in the arguments of call, or -1.
func findArgumentIndex(call *syntax.CallExpr, node syntax.Node) int {
	return slices.IndexFunc(call.Args, func(argument *syntax.Word) bool { return argument == node })
}

// checkPlaceholderAt returns the quote style of the placeholder at offset. If its value could run as
// code, unsafeContext describes the position.
func (c parsedCommand) checkPlaceholderAt(offset int) (quotes quoteStyle, unsafeContext string) {
	path := c.findNodePath(offset)
	if len(path) == 0 {
		return unquoted, "outside any word"
	}
	if evalContext := c.findEvalContext(path); evalContext != "" {
		return unquoted, evalContext
	}
	if _, isComment := path[len(path)-1].(*syntax.Comment); isComment {
		return unquoted, ""
	}
	depth := len(path) - 2
	if _, isQuoted := path[depth].(*syntax.DblQuoted); isQuoted {
		depth--
	}
	node, isWord := path[depth].(*syntax.Word)
	if !isWord {
		return unquoted, "as the name of a variable or function"
	}
	sources := c.unquote(node).sources
	byteIndex := slices.IndexFunc(sources, func(s byteSource) bool { return s.start == offset })
	if byteIndex < 0 { // the source of an escaped byte starts at its backslash
		return unquoted, "after a backslash"
	}
	if call, isCall := path[depth-1].(*syntax.CallExpr); isCall && byteIndex == 0 {
		if findArgumentIndex(call, node) == findProgramIndex(c.unquoteArguments(call)) {
			return unquoted, "as a program's name"
		}
	}
	if quotes = sources[byteIndex].quoteStyle; quotes == doubleQuoted && byteIndex > 0 {
		if previous := sources[byteIndex-1]; previous.end == offset && c.text[previous.start:previous.end] == `\` {
			return unquoted, "after a backslash" // the backslash would escape the $ of the variable reference
		}
	}
	return quotes, ""
}
