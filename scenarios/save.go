package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/scenarios/schema"
)

// TOML returns sc as the text of a scenario file.
func (sc Scenario) TOML() string {
	lines := append([]string{fmt.Sprintf("kind = %q", sc.Kind)}, sc.formatTable(sc.Values)...)
	for _, request := range sc.Requests {
		lines = append(append(lines, "", "[[request]]"), sc.formatTable(request)...)
	}
	for _, step := range sc.Steps {
		lines = append(append(lines, "", "[[step]]"), sc.formatTable(step)...)
	}
	return strings.Join(lines, "\n") + "\n"
}

// formatTable returns one line of TOML for each key in values that a file may contain.
func (sc Scenario) formatTable(values schema.Values) (lines []string) {
	for len(values) > 0 {
		key := sc.Kind.Key(values[0].Key)
		var texts []string
		for _, v := range values {
			if v.Key == key.Name {
				texts = append(texts, v.Text)
			}
		}
		values = values.Without(key.Name)
		if key.ValueType != schema.ListType {
			texts = texts[len(texts)-1:]
		}
		if key.Scope != schema.ScopeFlag {
			lines = append(lines, key.FormatTOML(texts...))
		}
	}
	return lines
}

// Save writes sc to a new file in the current directory, with placeholders for its credentials.
// It returns the arguments of takt run that run the file: its name and any flags that it needs.
func (sc Scenario) Save() (arguments string, err error) {
	if sc.Values, err = sc.inlinePipes(); err != nil {
		return "", err
	}
	sc, variables, err := sc.replaceCredentials()
	if err != nil {
		return "", err
	}
	text := sc.TOML()
	var flags string
	if len(variables) > 0 {
		flags = " --env " + strings.Join(variables, ",")
		text = "# Set the environment variables used below, and run this with" + flags + "\n" + text
	}
	if slices.ContainsFunc(sc.Values, func(v schema.Value) bool { return sc.Kind.Key(v.Key).RunsShell }) {
		flags += " --allow-exec"
	}
	if len(text) > maxFileBytes || len(sc.Steps) > schema.MaxSteps {
		return "", fmt.Errorf("the scenario has %d steps and %d bytes, over the limit of %d steps or 1 MiB", len(sc.Steps), len(text), schema.MaxSteps)
	}
	for _, v := range sc.Values {
		if !utf8.ValidString(v.Text) {
			return "", fmt.Errorf("%s is not UTF-8 text, which a scenario file requires", sc.formatLocation(v))
		}
	}
	name, err := writeNumberedFile("takt-"+string(sc.Kind), text)
	if err != nil {
		return "", err
	}
	return name + flags, nil
}

// writeNumberedFile writes text to PREFIX-N.toml for the lowest unused N, and returns that name. Only
// the owner can read the file, because a body or a command may contain a secret that was not detected.
func writeNumberedFile(prefix, text string) (string, error) {
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s-%d.toml", prefix, n)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = file.WriteString(text)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(name) // a truncated file could still be a valid, but different, scenario
		}
		return name, err
	}
}

// inlinePipes returns sc.Values with the content of each pipe in place of its path, because a pipe cannot be read again.
func (sc Scenario) inlinePipes() (schema.Values, error) {
	values := slices.Clone(sc.Values)
	for i, v := range values {
		key := sc.Kind.Key(v.Key)
		path, ok := key.InputPath(v.Text)
		if !ok || !input.IsPipe(path) || key.PipePolicy == schema.AllowStdin && path == input.StdinName {
			continue
		}
		if key.PipePolicy != schema.InlinePipe {
			return nil, fmt.Errorf("%s came from a pipe, which cannot be read again; name a file", sc.formatLocation(v))
		}
		content, err := sc.files.Read(path)
		if err != nil || bytes.HasPrefix(content, []byte("@")) {
			return nil, fmt.Errorf("%s came from a pipe, and cannot be written out; name a file", sc.formatLocation(v))
		}
		values[i].Text = string(content)
		if _, isLiteral, _ := target.CutFileName(v.Text); isLiteral {
			values[i].Text = target.Escape(values[i].Text)
		}
	}
	return values, nil
}
