package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/takt/takt/engine/compare"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/cli/command"
	"github.com/takt/takt/ui/term"
)

// options holds the parsed command line.
type options struct {
	operands       []string
	scenarioValues schema.Values          // the flags that are scenario keys
	searchBounds   scenarios.SearchBounds // the rate range and stage duration of takt find

	isAfterCurl bool // the curl keyword has been parsed, so placeholders in later arguments are not expanded

	isJSON, isPlain, isASCII, allowExec, shouldListScenes bool

	background    term.Background
	snapshotTime  *time.Duration // nil without --snapshot
	width, height int            // --size, in columns and rows
	viewName      string

	exportPath    string        // the path given to --export
	exportFormat  exportFormat  // selected by the extension of that path
	exportEndTime time.Duration // the end time of an export, from --duration of demo or replay
}

// newKeyFlag returns the flag of spec for a scenario key. The flag appends its value to o.values.
func (o *options) newKeyFlag(spec *command.Spec, key *schema.Key) command.Flag {
	flag := command.Flag{
		Name: key.Name, Shorthand: key.Shorthand, Help: key.Help, Group: key.Group, IsRepeatable: key.ValueType == schema.ListType,
		Completion: command.Completion{IsFile: key.IsFilePath(), ListCandidates: func([]string) []string { return key.Completions() }},
		Set: func(text string) error {
			value := key.NewValue(text)
			if o.isParsingCurl(spec) {
				value = key.EscapeCurlValue(value)
			}
			o.scenarioValues = append(o.scenarioValues, value)
			return nil
		},
	}
	if key.ValueType != schema.BoolType {
		flag.ExampleValue = key.QuotedExample()
	}
	return flag
}

// addKeyFlags adds a flag to spec for each key of kind that spec does not have yet and that is not in excluded.
func (o *options) addKeyFlags(spec *command.Spec, kind kinds.Kind, excluded ...string) {
	loadDefaults := sync.OnceValue(func() schema.Values { return scenarios.Defaults(kind) })
	for _, key := range kind.Flags() {
		isDuplicate := slices.ContainsFunc(spec.Flags, func(f command.Flag) bool { return f.Name == key.Name })
		if isDuplicate || slices.Contains(excluded, key.Name) {
			continue
		}
		flag := o.newKeyFlag(spec, key)
		flag.GetDefault = func() string { return loadDefaults().Get(key.Name).Text }
		spec.Flags = append(spec.Flags, flag)
	}
}

// newOptionFlag returns a flag that is not a scenario key. An error from parse is a sentence fragment, such as "is not a
// number", and is prefixed with the flag's name and value.
func newOptionFlag(flag command.Flag, parse func(text string) error) command.Flag {
	flag.Group = cmp.Or(flag.Group, command.GroupOutput)
	flag.Set = func(text string) error {
		if err := parse(text); err != nil {
			return fmt.Errorf("--%s %.40q %w; try %s", flag.Name, format.MaskURL(text), err, strings.TrimSpace("--"+flag.Name+" "+flag.ExampleValue))
		}
		return nil
	}
	return flag
}

func newBoolFlag(name, help string, value *bool) command.Flag {
	return newOptionFlag(command.Flag{Name: name, Help: help}, func(text string) (err error) {
		if *value, err = strconv.ParseBool(text); err != nil {
			return errors.New("is not true or false")
		}
		return nil
	})
}

// newGateFlag returns a repeatable --fail-if flag that appends each parsed gate to gates.
func newGateFlag[Gate trace.Gate | compare.Gate](example, help string, gates *[]Gate, parse func(string) (Gate, error)) command.Flag {
	return newOptionFlag(command.Flag{Name: "fail-if", ExampleValue: example, Help: help, IsRepeatable: true}, func(text string) error {
		gate, err := parse(text)
		*gates = append(*gates, gate)
		return err
	})
}

// fileCompletion offers any file.
var fileCompletion = command.Completion{IsFile: true}

func newExportFlag(example, help string, parse func(path string) error) command.Flag {
	return newOptionFlag(command.Flag{Name: "export", ExampleValue: example, Help: help, Completion: fileCompletion}, parse)
}

// lessonFlagNames are the shared flags of a command that shows a scenario.
var lessonFlagNames = []string{"json", "plain", "snapshot", "export", "size", "view", "ascii", "theme"}

// addSharedFlags adds the flags in names to spec. --view completes to the views of viewKinds.
func (o *options) addSharedFlags(spec *command.Spec, names []string, viewKinds ...kinds.Kind) {
	for _, flag := range []command.Flag{
		newBoolFlag("json", "print JSON, with no dashboard", &o.isJSON),
		newBoolFlag("plain", "print text, with no dashboard", &o.isPlain),
		newBoolFlag("list", "name the scenes, and exit", &o.shouldListScenes),
		newOptionFlag(command.Flag{Name: "snapshot", ExampleValue: "5s", Help: "print the screen as it is at this time, and exit"}, o.setSnapshotTime),
		newExportFlag("a.gif", "write a new file: the screen as .svg or .png, or moving as .gif or .cast; a benchmark's figures as .csv or .md", o.setExportPath),
		newOptionFlag(command.Flag{Name: "duration", ExampleValue: "10s", Help: "end what is exported at this time"}, o.setExportEndTime),
		newOptionFlag(command.Flag{
			Name: "size", ExampleValue: "80x24", Help: "the size of a printed or exported screen", Completion: command.OneOf("80x24", "100x30", "120x36"),
		}, o.setSize),
		newOptionFlag(command.Flag{
			Name: "view", ExampleValue: "NAME", Help: "the view to show first, of those that v goes through", Completion: newViewCompletion(viewKinds),
		}, o.setView),
		newBoolFlag("ascii", "draw with ASCII only; the default unless the locale is UTF-8", &o.isASCII),
		newOptionFlag(command.Flag{
			Name: "theme", ExampleValue: "light", Help: "the palette: auto, dark or light",
			Completion: command.OneOf(string(term.Auto), string(term.Dark), string(term.Light)),
		}, o.setTheme),
		newBoolFlag("allow-exec", "let a scenario file run its shell command", &o.allowExec),
	} {
		if slices.Contains(names, flag.Name) {
			spec.Flags = append(spec.Flags, flag)
		}
	}
}

func (o *options) setSnapshotTime(text string) error {
	at, err := time.ParseDuration(text)
	o.snapshotTime = &at
	if err != nil || at < 0 || at > schema.MaxRunDuration {
		return errors.New("must be a duration from 0s to one year")
	}
	return nil
}

func (o *options) setTheme(text string) (err error) {
	o.background, err = term.ParseBackground(text)
	return err
}

func (o *options) setView(text string) error {
	o.viewName = strings.ToLower(text)
	return nil
}

func (o *options) setSize(text string) error {
	columns, rows, _ := strings.Cut(strings.ToLower(text), "x")
	width, widthErr := strconv.Atoi(columns)
	height, heightErr := strconv.Atoi(rows)
	o.width, o.height = width, height
	if errors.Join(widthErr, heightErr) != nil || min(width, height) < 0 {
		return errors.New("is not columns x rows")
	}
	return nil
}

// validate rejects invalid combinations of the shared flags.
func (o *options) validate() error {
	const maxScreenSize = 1000 // columns or rows
	switch {
	case o.isJSON && o.snapshotTime != nil:
		return errors.New("--snapshot and --json are mutually exclusive: a screen has no JSON form")
	case o.isScreenExport() && (min(o.width, o.height) < 1 || o.width > maxExportColumns || o.height > maxExportRows):
		return fmt.Errorf("--size %dx%d is outside the limits of an export, 1x1 to %dx%d, in columns and rows", o.width, o.height, maxExportColumns, maxExportRows)
	case max(o.width, o.height) > maxScreenSize:
		return fmt.Errorf("--size %dx%d is over the limit of %dx%[3]d, in columns and rows; try --size 80x24", o.width, o.height, maxScreenSize)
	}
	return o.validateExport()
}
