package shelltarget

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/target/internal/template"
)

// A script is a compiled shell command.
type script struct {
	text         template.Template
	variables    []template.Template // values that are passed in environment variables
	inlineValues []inlineValue       // values that are inserted into text, and must be validated
}

// An inlineValue is a value that is inserted into the command text. It must match safePattern.
type inlineValue struct {
	value       template.Template
	safePattern *regexp.Regexp
}

// formatVariableName returns the name of the environment variable for script.variables[i].
func formatVariableName(i int) string { return "TAKT_" + strconv.Itoa(i+1) }

// render returns the invocation for item. isSafe is false if a value cannot be passed to the shell safely.
func (s *script) render(item template.Item) (inv invocation, isSafe bool) {
	inv = invocation{script: string(s.text.Render(nil, item)), variables: []string{"n=" + strconv.FormatInt(item.N, 10)}}
	isSafe = true
	for i := range s.variables {
		value := string(s.variables[i].Render(nil, item))
		inv.variables = append(inv.variables, formatVariableName(i)+"="+value)
		isSafe = isSafe && !strings.ContainsRune(value, 0)
	}
	for _, inline := range s.inlineValues {
		isSafe = isSafe && inline.safePattern.Match(inline.value.Render(nil, item))
	}
	return inv, isSafe
}

// isShellSafe reports whether the values of placeholder contain only hexadecimal digits and hyphens.
func isShellSafe(placeholder string) bool {
	return placeholder == template.ItemNumberPlaceholder || strings.HasPrefix(placeholder, "{random.")
}

// compileScript compiles command, calling addPlaceholder for each placeholder with the text before it
// and the template of its value.
func compileScript(command string, scope *template.Scope, addPlaceholder func(s *script, before, placeholder string, value template.Template) error) (script, error) {
	var s script
	offset := 0
	for _, span := range template.PlaceholderPattern.FindAllStringIndex(command, -1) {
		placeholder := command[span[0]:span[1]]
		s.text.AddLiteral(template.Unescape(command[offset:span[0]]))
		offset = span[1]
		value, err := scope.Parse(placeholder, template.Raw)
		if err == nil {
			err = addPlaceholder(&s, command[:span[0]], placeholder, value)
		}
		if err != nil {
			return s, err
		}
	}
	s.text.AddLiteral(template.Unescape(command[offset:]))
	return s, nil
}

// compileForSh compiles command for sh. Values are passed in environment variables, which sh expands
// only after parsing the command.
func compileForSh(command string, scope *template.Scope) (script, error) {
	parsed, syntaxErr := parseCommand(command)
	return compileScript(command, scope, func(s *script, before, placeholder string, value template.Template) error {
		switch {
		case placeholder == template.ItemNumberPlaceholder && strings.HasSuffix(before, "$"):
			s.text.AddLiteral(placeholder) // the shell expands ${n} itself, so a command can assign its own n
			return nil
		case isShellSafe(placeholder):
			s.text.AddTemplate(value)
			return nil
		case syntaxErr != nil:
			return fmt.Errorf("%w, so the quoting of %.40q is unknown", syntaxErr, placeholder)
		}
		quotes, unsafeContext := parsed.checkPlaceholderAt(len(before))
		if unsafeContext != "" {
			return fmt.Errorf(`has %.40q %s, where a value could run as code: pass it as an argument, as in ./job.sh %.40s`, placeholder, unsafeContext, placeholder)
		}
		s.text.AddLiteral(quotes.formatReference(formatVariableName(len(s.variables))))
		s.variables = append(s.variables, value)
		return nil
	})
}

var (
	cmdUnquotedValuePattern = regexp.MustCompile(`^[\pL\pM\pN._/:@+-]+$`)
	cmdQuotedValuePattern   = regexp.MustCompile(`^[\pL\pM\pN._/:@+ ,=-]*$`)
)

// compileForCmd compiles command for cmd.exe, and allows only values without special characters. No
// quoting is safe, because cmd.exe parses a line after expanding variables, and again for each side of a
// pipe.
func compileForCmd(command string, scope *template.Scope) (script, error) {
	command = strings.ReplaceAll(command, "$"+template.ItemNumberPlaceholder, template.ItemNumberPlaceholder) // cmd.exe has no ${n} syntax
	return compileScript(command, scope, func(s *script, before, placeholder string, value template.Template) error {
		s.text.AddTemplate(value)
		safePattern := cmdUnquotedValuePattern
		if strings.Count(before, `"`)%2 == 1 {
			safePattern = cmdQuotedValuePattern
		}
		if isShellSafe(placeholder) {
			return nil
		}
		if strings.Trim(before[strings.LastIndexAny(before, "&|(")+1:], ` "@`) == "" {
			return fmt.Errorf("has %.40q as a program's name: pass it as an argument", placeholder)
		}
		s.inlineValues = append(s.inlineValues, inlineValue{value, safePattern})
		return nil
	})
}
