package record

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/takt/takt/engine/format"
)

// AllSettings returns every setting in the header that affects the load, by setting key. A disabled setting has the value
// "".
func (h Header) AllSettings() map[string]string {
	formatDuration := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return format.ExactDuration(d)
	}
	formatCount := func(n int64) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	k := h.Knobs
	settings := map[string]string{
		"target": h.Target, "shard": h.Shard.String(), "rate": k.Rate.String(), "duration": formatDuration(h.Duration), "count": formatCount(h.Count),
		"max-lag": formatDuration(k.MaxLag), "max-outstanding": formatCount(int64(k.Outstanding)), "max-qps": formatCount(int64(k.QPS)),
	}
	if k.QPS > 0 {
		settings["window"] = formatDuration(k.Window)
	}
	maps.Copy(settings, h.Settings)
	return settings
}

// FindDifferingKeys returns the sorted keys whose values differ between a and b.
func FindDifferingKeys(a, b map[string]string) []string {
	union := maps.Collect(maps.All(a))
	maps.Copy(union, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(union)), func(key string) bool { return a[key] == b[key] })
}
