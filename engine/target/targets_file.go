package target

import (
	"fmt"
	"slices"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/internal/httptarget"
)

// addTargetsFile adds the HTTP requests in the file that Config.Targets names.
// If there are at most [rule.MaxGroups], each becomes a named group of the mix.
func (b *targetBuilder) addTargetsFile() error {
	entries, err := httptarget.ReadTargetsFile(b.config.Targets, b.config.Files)
	if err != nil {
		return err
	}
	if b.config.Method != "" {
		return input.Errorf(input.Method, "is mutually exclusive with a targets file, which sets the method of each request")
	}
	http, r := newHTTPProtocol(b), b.config.ApplyDefaults(Request{})
	hasTLS := slices.ContainsFunc(entries, func(entry *httptarget.TargetEntry) bool { return entry.URL.UsesTLS() })
	if err := http.validateSettings(r, hasTLS); err != nil {
		return err
	}
	t := b.target
	t.label = entries[0].URL.String()
	if len(entries) > 1 {
		t.label += " and " + format.Integer(int64(len(entries)-1)) + " more"
	}
	t.requests = make([]compiledRequest, 0, len(entries))
	for i, entry := range entries {
		entries[i] = nil // lets the garbage collector free each entry once it is compiled
		if len(entries) <= rule.MaxGroups {
			r.Name = entry.Name()
			for suffix := 2; b.hasGroup(r.Name); suffix++ {
				r.Name = fmt.Sprintf("%s #%d", entry.Name(), suffix)
			}
			b.groups = append(b.groups, rule.Group{Name: r.Name, Weight: 1})
		}
		request, err := http.compileRequest(r, entry.URL, entry)
		if err != nil {
			return err
		}
		t.requests = append(t.requests, request)
	}
	return nil
}
