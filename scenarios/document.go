package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
)

// An tomlEntry is a key-value pair in a file, before its key is validated.
type tomlEntry struct {
	schema.Value
	nodeKind     unstable.Kind
	texts        []string // the value, or each element of an array
	hasNonString bool     // the value is an array with an element that is not a string
}

// A tableArray holds the entries of each table in an array of tables.
type tableArray struct {
	tables   [][]tomlEntry
	isInline bool // the array was written as name = [...]
}

// A tomlDocument is the syntax of a scenario file: its entries, grouped by table.
type tomlDocument struct {
	name            string
	topLevelEntries []tomlEntry
	steps, requests tableArray

	parser       unstable.Parser
	currentArray *tableArray // the array whose last table receives the next entry; nil at the top level
	lineNumber   int         // the line number at lineOffset
	lineOffset   int
}

func parseDocument(name string, data []byte) (*tomlDocument, error) {
	d := &tomlDocument{name: format.Printable(name), lineNumber: 1}
	d.parser.Reset(data)
	for d.parser.NextExpression() {
		if err := d.addExpression(d.parser.Expression()); err != nil {
			return nil, err
		}
	}
	if parseErr, ok := errors.AsType[*unstable.ParserError](d.parser.Error()); ok {
		return nil, d.newSyntaxError(parseErr)
	}
	return d, d.parser.Error()
}

// addExpression adds a table header or a key-value pair to d.
func (d *tomlDocument) addExpression(node *unstable.Node) error {
	key := d.parseKey(node)
	var array *tableArray
	switch key.Key {
	case "step":
		array = &d.steps
	case "request":
		array = &d.requests
	}
	switch {
	case array != nil && array.isInline:
		return fmt.Errorf("%s is set twice; begin every %s with [[%[2]s]]", key.Location(), key.Key)
	case array != nil && node.Kind == unstable.ArrayTable:
		array.tables = append(array.tables, nil)
		d.currentArray = array
	case node.Kind != unstable.KeyValue:
		return fmt.Errorf("%s:%d: %.40q is not a table that a scenario has; each step begins with [[step]], and each request with [[request]]", d.name, key.Line, key.Key)
	case array != nil:
		return d.addInlineTables(array, key, node.Value())
	case d.currentArray != nil:
		last := &d.currentArray.tables[len(d.currentArray.tables)-1]
		*last = append(*last, newEntry(key, node.Value()))
	default:
		d.topLevelEntries = append(d.topLevelEntries, newEntry(key, node.Value()))
	}
	return nil
}

func (d *tomlDocument) addInlineTables(array *tableArray, key schema.Value, node *unstable.Node) error {
	errNotTables := fmt.Errorf("%s is not a key; each %s begins with a line that says [[%[2]s]]", key.Location(), key.Key)
	array.isInline = true
	if node.Kind != unstable.Array || d.currentArray != nil {
		return errNotTables
	}
	for elements := node.Children(); elements.Next(); {
		if elements.Node().Kind != unstable.InlineTable {
			return errNotTables
		}
		var entries []tomlEntry
		for pairs := elements.Node().Children(); pairs.Next(); {
			entries = append(entries, newEntry(d.parseKey(pairs.Node()), pairs.Node().Value()))
		}
		array.tables = append(array.tables, entries)
	}
	return nil
}

// lineAt returns the line number of offset, which must not precede the offset of the previous call.
func (d *tomlDocument) lineAt(offset int) int {
	d.lineNumber += bytes.Count(d.parser.Data()[d.lineOffset:offset], []byte("\n"))
	d.lineOffset = offset
	return d.lineNumber
}

func (d *tomlDocument) parseKey(node *unstable.Node) schema.Value {
	var parts []string
	for it := node.Key(); it.Next(); {
		d.lineAt(int(it.Node().Raw.Offset))
		parts = append(parts, string(it.Node().Data))
	}
	return schema.Value{Key: strings.Join(parts, "."), File: d.name, Line: d.lineNumber}
}

func newEntry(key schema.Value, node *unstable.Node) tomlEntry {
	e := tomlEntry{Value: key, nodeKind: node.Kind}
	switch node.Kind {
	case unstable.Array:
		for it := node.Children(); it.Next(); {
			e.texts = append(e.texts, string(it.Node().Data))
			e.hasNonString = e.hasNonString || it.Node().Kind != unstable.String
		}
	case unstable.Integer, unstable.Float:
		e.texts = []string{strings.TrimPrefix(strings.ReplaceAll(string(node.Data), "_", ""), "+")}
	default:
		e.texts = []string{string(node.Data)}
	}
	return e
}

// newSyntaxError returns an error with the line and, if it is recognisable, the key. The
// parser's message quotes at most one character, so it cannot reveal a secret on that line.
func (d *tomlDocument) newSyntaxError(parseErr *unstable.ParserError) error {
	data := d.parser.Data()
	offset := len(data)
	if parseErr.Highlight != nil {
		offset = int(d.parser.Range(parseErr.Highlight).Offset)
	}
	location := fmt.Sprintf("%s:%d:", d.name, d.lineAt(offset))
	line, _, _ := strings.Cut(string(data[bytes.LastIndexByte(data[:offset], '\n')+1:]), "\n")
	name, _, _ := strings.Cut(strings.ReplaceAll(line, ":", "="), "=")
	name = strings.TrimSpace(name)
	example := `rate = "50/s"`
	if key := kinds.Keys.Lookup(name); key != nil {
		location += " " + name + " is"
		example = key.FormatTOML(key.Example)
	} else if name == "kind" {
		location += " kind is"
		example = kindExample
	}
	reason := format.Printable(parseErr.Message)
	switch invalidRune, _ := utf8.DecodeRune(data[offset:]); {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return fmt.Errorf("%s not UTF-8 text; save the file as UTF-8", location)
	case strings.ContainsRune("“”„‘’", invalidRune):
		reason = "use straight quotes"
	case invalidRune == '\\':
		reason = "text with a backslash goes in 'single quotes'"
	case invalidRune >= utf8.RuneSelf:
		reason = fmt.Sprintf("%U is allowed only inside quotes", invalidRune)
	case strings.Contains(line, "=") && !strings.ContainsAny(line, `"'[`):
		reason = "text and units go in quotes"
	}
	return fmt.Errorf("%s not valid TOML (%s); try %s", location, reason, example)
}
