package schema

import (
	"path/filepath"
	"slices"
	"strings"
)

// A RecordingPolicy specifies what the header of a recording stores about a key.
// The header stores the initial knobs separately.
type RecordingPolicy uint8

// The recording policies.
const (
	NotRecorded      RecordingPolicy = iota
	RecordValue                      // the normalised value, unless it equals the zero value
	RecordPresence                   // only the word "given", because the value may be secret
	RecordBaseName                   // the last element of the path
	RecordHeaderName                 // the name of an HTTP header, without its value
)

// zeroValueTexts holds the values that are equivalent to leaving a key unset.
var zeroValueTexts = []string{"false", "even", "0s"}

// SummarizeForRecording returns a map from key name to the text that a recording stores for that key. The map contains no secret.
func (t Table) SummarizeForRecording(values Values) map[string]string {
	summary := map[string]string{}
	add := func(key, text string) { summary[key] = strings.TrimPrefix(summary[key]+", "+text, ", ") }
	for _, v := range values {
		switch t.Lookup(v.Key).RecordingPolicy {
		case RecordValue:
			if text := Normalize(v.Text); !slices.Contains(zeroValueTexts, text) {
				add(v.Key, text)
			}
		case RecordPresence:
			summary[v.Key] = "given"
		case RecordBaseName:
			add(v.Key, filepath.Base(v.Text))
		case RecordHeaderName:
			if name, _, ok := strings.Cut(v.Text, ":"); ok && !strings.HasPrefix(name, "@") {
				add(v.Key, Normalize(name))
			}
		}
	}
	return summary
}
