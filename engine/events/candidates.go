package events

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/takt/takt/engine/events/internal/timestamp"
	"github.com/takt/takt/engine/input"
)

// maxSearchDepth is the maximum nesting depth that is searched for a timestamp, unless [Options.TimeField] is a deeper
// path.
const maxSearchDepth = 4

// A timeFieldCandidate is a field, column or key that may hold the events' timestamps.
type timeFieldCandidate struct {
	name             string
	nameRank         int                   // lower is more likely to be a timestamp; see rankFieldName
	valueCount       int                   // number of events that have this field
	epochNumberCount int                   // number of values that are epoch numbers
	layoutVotes      timestamp.LayoutVotes // votes of the values that match a layout
}

func (c *timeFieldCandidate) timestampCount() int {
	return c.epochNumberCount + c.layoutVotes.TimestampCount
}

// A candidateSet holds the candidates found in a sample of events.
type candidateSet struct {
	options           Options
	layouts           []*timestamp.Layout
	eventCount        int
	orderedCandidates []*timeFieldCandidate // in order of appearance
	byName            map[string]*timeFieldCandidate
}

func (d *formatDetector) newCandidateSet() *candidateSet {
	return &candidateSet{options: d.options, layouts: d.layouts, byName: map[string]*timeFieldCandidate{}}
}

func (cs *candidateSet) addObject(object []byte) {
	cs.eventCount++
	cs.addMembers("", gjson.ParseBytes(object), max(maxSearchDepth, 1+strings.Count(cs.options.TimeField, ".")))
}

// addMembers adds the strings and numbers in object, down to depth levels, with prefix before their paths.
func (cs *candidateSet) addMembers(prefix string, object gjson.Result, depth int) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch {
		case value.IsObject() && depth > 1:
			cs.addMembers(prefix+key.Str+".", value, depth-1)
		case value.Type == gjson.String:
			cs.addValue(prefix+key.Str, []byte(value.Str))
		case value.Type == gjson.Number:
			cs.addValue(prefix+key.Str, []byte(value.Raw))
		}
		return true
	})
}

func (cs *candidateSet) addValue(name string, value []byte) {
	if name == "" || cs.options.hasTimeField() && name != cs.options.TimeField {
		return
	}
	c := cs.byName[name]
	if c == nil {
		c = &timeFieldCandidate{name: name, nameRank: rankFieldName(name)}
		cs.byName[name] = c
		cs.orderedCandidates = append(cs.orderedCandidates, c)
	}
	c.valueCount++
	value = bytes.Trim(value, `" `)
	if c.layoutVotes.AddValue(value, cs.layouts) {
		return
	}
	timeNs, err := timestamp.ParseNumber(value, timestamp.UnitsByName[cs.options.Unit])
	// Sizes and identifiers can be as large as epoch times, so a number counts only if its field name could denote a
	// timestamp.
	if err == nil && (c.nameRank != uncommonNameRank || timestamp.IsPlausibleEpoch(timeNs) && !timestamp.IsFarFuture(timeNs) && isPossibleTimeName(name)) {
		c.epochNumberCount++
	}
}

// selectLikelyCandidates returns the candidates whose values are frequently timestamps, sorted by rank.
func (cs *candidateSet) selectLikelyCandidates() []*timeFieldCandidate {
	maxCount := 0
	for _, c := range cs.orderedCandidates {
		maxCount = max(maxCount, c.timestampCount())
	}
	likely := slices.DeleteFunc(slices.Clone(cs.orderedCandidates), func(c *timeFieldCandidate) bool {
		if c.nameRank == uncommonNameRank {
			return 2*c.timestampCount() <= maxCount || 2*c.timestampCount() < cs.eventCount || 10*c.timestampCount() < 9*c.valueCount
		}
		return c.timestampCount() == 0 || 4*c.timestampCount() < maxCount
	})
	slices.SortStableFunc(likely, func(a, b *timeFieldCandidate) int { return cmp.Compare(a.nameRank, b.nameRank) })
	return likely
}

// chooseFormat returns a format with the given syntax for the best candidate. The format has no votes if no candidate
// qualifies.
func (cs *candidateSet) chooseFormat(kind streamSyntax) streamFormat {
	likely := cs.selectLikelyCandidates()
	if len(likely) == 0 {
		// Fall back to a field that the user named or that is called "timestamp", so that parsing reports why its
		// values are invalid.
		likely = slices.DeleteFunc(slices.Clone(cs.orderedCandidates), func(c *timeFieldCandidate) bool { return c.nameRank != 0 && !cs.options.hasTimeField() })
	}
	if len(likely) == 0 {
		return streamFormat{syntax: kind, ambiguityWarning: cs.describeUnparsableField()}
	}
	best := likely[0]
	f := streamFormat{}
	if best.layoutVotes.TimestampCount > 0 {
		f = chooseLayout(best.layoutVotes, cs.options)
	}
	f.syntax = kind
	f.timeField = best.name
	f.clockName = escapeUnprintable(best.name)
	f.voteCount = best.valueCount
	f.isUnparsable = best.timestampCount() == 0
	f.requiresFirstWord = false
	if len(likely) == 1 || strings.EqualFold(likely[1].name, best.name) {
		if exact := cs.byName[defaultTimeField]; len(likely) > 1 && exact == likely[1] {
			f.timeField = exact.name
			f.clockName = exact.name
		}
		return f
	}
	otherName := quoteFirstLinePrefix([]byte(likely[1].name))
	if best.nameRank == uncommonNameRank {
		f.settingError = input.Error{Setting: input.Time, Reason: fmt.Errorf("is required: fields %s and %s both contain timestamps", quoteFirstLinePrefix([]byte(best.name)), otherName)}
	} else if f.settingError.Reason == nil {
		f.ambiguityWarning = input.Error{Setting: input.Time, Reason: errors.New("can select another field: " + otherName + " also contains timestamps")}
	}
	return f
}

// describeUnparsableField returns a warning about the first candidate with a common timestamp name, for use when no
// candidate holds timestamps. It returns the zero value if there is no such candidate.
func (cs *candidateSet) describeUnparsableField() input.Error {
	for _, c := range cs.orderedCandidates {
		if c.nameRank != uncommonNameRank {
			reason := fmt.Errorf("can select %s, but a unit or layout is also required: its values match no known timestamp format", quoteFirstLinePrefix([]byte(c.name)))
			return input.Error{Setting: input.Time, Reason: reason}
		}
	}
	return input.Error{}
}

// detectWrappedFormat returns the format of the events in an array inside each object, as in {"Records": […]}. The
// path to the array may pass through other arrays, as in OTLP. An array with timestamps takes precedence over the
// arrays nested in it.
func (d *formatDetector) detectWrappedFormat() streamFormat {
	objects := make([]gjson.Result, len(d.objects))
	for i, object := range d.objects {
		objects[i] = gjson.ParseBytes(object)
	}
	return d.detectArrayFormat("", objects, maxSearchDepth)
}

// detectArrayFormat returns the format with the most votes among the arrays in objects, searching up to arrayDepth
// levels of arrays. prefix is the path of objects.
func (d *formatDetector) detectArrayFormat(prefix string, objects []gjson.Result, arrayDepth int) (best streamFormat) {
	var paths []string
	elements := map[string][]gjson.Result{}
	var visit func(prefix string, object gjson.Result, depth int)
	visit = func(prefix string, object gjson.Result, depth int) {
		object.ForEach(func(key, value gjson.Result) bool {
			path := prefix + key.Str
			switch {
			case value.IsObject() && depth > 1:
				visit(path+".", value, depth-1)
			case value.IsArray() && key.Str != "":
				if _, seen := elements[path]; !seen {
					paths = append(paths, path)
				}
				elements[path] = appendObjects(elements[path], value)
			}
			return true
		})
	}
	for _, object := range objects {
		visit(prefix, object, maxSearchDepth)
	}
	for _, path := range paths {
		fields := d.newCandidateSet()
		fields.options.TimeField = strings.TrimPrefix(d.options.TimeField, path+".")
		for _, element := range elements[path] {
			fields.addObject([]byte(element.Raw))
		}
		f := fields.chooseFormat(syntaxJSON)
		f.wrapperPath = path
		if f.voteCount == 0 && arrayDepth > 1 {
			f = d.detectArrayFormat(path+".", elements[path], arrayDepth-1)
		}
		if f.voteCount > best.voteCount {
			best = f
		}
	}
	return best
}

// appendObjects appends the elements of array that are objects.
func appendObjects(objects []gjson.Result, array gjson.Result) []gjson.Result {
	array.ForEach(func(_, element gjson.Result) bool {
		if element.IsObject() {
			objects = append(objects, element)
		}
		return true
	})
	return objects
}
