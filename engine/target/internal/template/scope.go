// Package template expands the placeholders in a request: {n}, {feed.COLUMN}, {random.…} and {env.NAME}.
// A template is compiled once, and rendered for each item without allocating.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/rule"
)

// ItemNumberPlaceholder is the placeholder for the item number.
const ItemNumberPlaceholder = "{n}"

const placeholderNameExpr = `n|env\.\w+|random\.[\w.-]+|feed\.[^{}"'\\\r\n]+`

// PlaceholderPattern matches one placeholder. Other braces are literal text, except in the output of [Escape].
var PlaceholderPattern = regexp.MustCompile(`\{(?:` + placeholderNameExpr + `)\}`)

// ParseEnvName returns the NAME of an {env.NAME} placeholder, or false for any other placeholder.
func ParseEnvName(placeholder string) (string, bool) {
	return strings.CutPrefix(strings.Trim(placeholder, "{}"), "env.")
}

// A Scope holds the variables, random seed and feed columns that the placeholders of one target refer
// to. Its error messages are phrased to follow the name of a setting.
type Scope struct {
	Env      map[string]string
	Seed     uint64
	UUIDSalt uint64 // XORed with Seed for {random.uuid} only
	HasFeed  bool

	Columns     []string // the referenced feed columns, in order of first use
	randomSlots []valueSlot
	seedCount   int64 // number of seeds generated for random placeholders
}

// lookupEnv returns the value of the variable name, or an error if it is not in s.Env.
func (s *Scope) lookupEnv(name string) (string, error) {
	value, isAllowed := s.Env[name]
	if !isAllowed {
		return "", fmt.Errorf("uses {env.%s}, but a file can read only explicitly allowed variables: add --env %[1]s", name)
	}
	return value, nil
}

// Expand returns text with its {env.NAME} placeholders expanded. Any other placeholder is an error.
func (s *Scope) Expand(text string, encoding Encoding) (string, error) {
	compiled, err := s.Parse(text, encoding)
	if err == nil && !compiled.IsConstant() {
		err = errors.New("is the same for every item, so {env.NAME} is the only placeholder allowed")
	}
	return string(compiled.suffix), err
}

// Parse compiles text into a template that escapes the values of its placeholders with encoding.
func (s *Scope) Parse(text string, encoding Encoding) (Template, error) {
	var t Template
	isInString := false
	start := 0
	for _, span := range PlaceholderPattern.FindAllStringIndex(text, -1) {
		literal := text[start:span[0]]
		t.AddLiteral(Unescape(literal))
		start = span[1]
		slotEncoding := encoding
		if encoding == JSON {
			if isInString = endsInJSONString(literal, isInString); isInString {
				slotEncoding = jsonString
			}
		}
		if err := s.addPlaceholder(&t, text[span[0]:span[1]], slotEncoding); err != nil {
			return Template{}, err
		}
	}
	t.AddLiteral(Unescape(text[start:]))
	return t, nil
}

// endsInJSONString reports whether a fragment of JSON ends inside a string, given whether it starts inside one.
func endsInJSONString(fragment string, isInString bool) bool {
	for i := 0; i < len(fragment); i++ {
		switch fragment[i] {
		case '\\':
			i++
		case '"':
			isInString = !isInString
		}
	}
	return isInString
}

// addPlaceholder appends placeholder to t. An {env.NAME} is expanded immediately, and any other becomes a slot.
func (s *Scope) addPlaceholder(t *Template, placeholder string, encoding Encoding) error {
	source, name, _ := strings.Cut(placeholder[1:len(placeholder)-1], ".")
	sl := valueSlot{encoding: encoding}
	switch source {
	case "env":
		value, err := s.lookupEnv(name)
		if err == nil && encoding == Header && strings.ContainsFunc(value, IsControl) {
			err = fmt.Errorf("cannot use %s, whose value contains a line break or another control character", placeholder)
		}
		t.suffix = encoding.appendEncoded(t.suffix, []byte(value), 0)
		return err
	case "feed":
		if !s.HasFeed {
			return fmt.Errorf("uses %.40q, but no feed is set: pass a CSV or JSON Lines file to --feed", placeholder)
		}
		if !slices.Contains(s.Columns, name) {
			s.Columns = append(s.Columns, name)
		}
		sl.kind = slotFeedColumn
		sl.column = slices.Index(s.Columns, name)
	case "random":
		if err := s.initRandomSlot(&sl, name); err != nil {
			return err
		}
		s.randomSlots = append(s.randomSlots, sl)
	}
	t.addSlot(sl)
	return nil
}

// initRandomSlot configures sl for {random.NAME}. Each slot has its own seeds, so that placeholders are
// independent.
func (s *Scope) initRandomSlot(sl *valueSlot, name string) error {
	seed := s.Seed
	if name == "uuid" {
		seed ^= s.UUIDSalt
	}
	for i := range sl.seeds {
		sl.seeds[i] = rule.RandomBits(seed, rule.ValueStream, s.seedCount)
		s.seedCount++
	}
	if name == "uuid" {
		sl.kind = slotRandomUUID
		return nil
	}
	minText, maxText, _ := strings.Cut(name, "..")
	minValue, minErr := strconv.ParseInt(minText, 10, 63)
	maxValue, maxErr := strconv.ParseInt(maxText, 10, 63)
	if minErr != nil || maxErr != nil || minValue > maxValue {
		return fmt.Errorf("has the invalid placeholder {random.%.40s}: expected {random.uuid} or an integer range MIN..MAX, as in {random.1..20}", name)
	}
	sl.kind = slotRandomInt
	sl.minValue = minValue
	sl.rangeSize = uint64(maxValue-minValue) + 1
	return nil
}

// IsGenerated reports whether value is the item's number or one of its random values.
func (s *Scope) IsGenerated(value string, item Item) bool {
	return value == strconv.FormatInt(item.N, 10) || slices.ContainsFunc(s.randomSlots, func(sl valueSlot) bool {
		sl.encoding = Raw
		return string(sl.appendValue(nil, item)) == value
	})
}

// MapLiterals returns text with transform applied to each segment between its placeholders.
func MapLiterals(text string, transform func(string) string) string {
	var result strings.Builder
	start := 0
	for _, span := range PlaceholderPattern.FindAllStringIndex(text, -1) {
		result.WriteString(transform(text[start:span[0]]) + text[span[0]:span[1]])
		start = span[1]
	}
	return result.String() + transform(text[start:])
}

var jsonStartPattern = regexp.MustCompile(`^\s*(\{\s*"|\[)`)

// LooksLikeJSON reports whether text is a JSON object or array once its placeholders are expanded.
func LooksLikeJSON(text string) bool {
	return jsonStartPattern.MatchString(text) && json.Valid([]byte(PlaceholderPattern.ReplaceAllString(text, "1")))
}
