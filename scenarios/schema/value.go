package schema

import (
	"fmt"
	"slices"
)

// A Value is the unparsed text of one setting, with its origin.
type Value struct {
	Key, Text string
	File      string // the scenario file; "" for a flag or a knob
	Line      int    // the line in File, from 1

	// LiteralWarning is the reason that the placeholders in Text were escaped, or "" if they were not. The caller prefixes
	// the warning with the placeholder.
	LiteralWarning string
}

// Location returns the key as the user wrote it: "--key" for a flag, or "file:line: key".
func (v Value) Location() string {
	if v.File == "" {
		return "--" + v.Key
	}
	return fmt.Sprintf("%s:%d: %s", v.File, v.Line, v.Key)
}

// Values holds settings in the order in which they were written. A list has one Value for each entry.
type Values []Value

// Has reports whether vs has a value for any of keys.
func (vs Values) Has(keys ...string) bool {
	return slices.ContainsFunc(vs, func(v Value) bool { return slices.Contains(keys, v.Key) })
}

// Get returns the last value of key, or a Value with empty Text if there is none.
func (vs Values) Get(key string) Value {
	for _, v := range slices.Backward(vs) {
		if v.Key == key {
			return v
		}
	}
	return Value{Key: key}
}

// Without returns a copy of vs without the values of keys.
func (vs Values) Without(keys ...string) Values {
	return slices.DeleteFunc(slices.Clone(vs), func(v Value) bool { return slices.Contains(keys, v.Key) })
}

// Replace returns a copy of vs in which text is the only value of key.
func (vs Values) Replace(key, text string) Values {
	return append(vs.Without(key), Value{Key: key, Text: text})
}
