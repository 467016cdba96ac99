package timestamp

import (
	"slices"
	"strings"
)

// A layoutGroup is an entry in the table of known layouts, which use the syntax of Go's time package. When matching,
// seconds may have a fraction, the zone is optional, and month and day names may be abbreviated.
type layoutGroup struct {
	// layouts has several entries if the same text can match all of them, such as day-first and month-first dates. An entry
	// is chosen only if the other entries fail to parse the sample.
	layouts []string
	// requiresLineStart marks a layout that is too generic to be a timestamp except at the start of a line.
	requiresLineStart bool
}

// epochLayout is the layout element for a number of seconds, or of a smaller unit, since 1970.
const epochLayout = "epoch"

// layoutGroups is tried in order, so a layout must follow any longer layout that it is a prefix of.
var layoutGroups = []layoutGroup{
	{layouts: appendTimeOfDay("2006-01-02")},            // ISO 8601, Python, Log4j, Postgres, MySQL, RFC 5424
	{layouts: []string{"2006-01-02-15.04.05"}},          // Db2
	{layouts: appendTimeOfDay("2006/01/02")},            // Go's log, nginx's errors
	{layouts: appendTimeOfDay("2006.01.02")},            // ClickHouse
	{layouts: []string{"02/Jan/2006:15:04:05 -0700"}},   // access logs, HAProxy
	{layouts: appendTimeOfDay("02/Jan/2006")},           // Django, Flask
	{layouts: appendTimeOfDay("Mon, 02 Jan 2006")},      // mail and HTTP
	{layouts: appendTimeOfDay("02 Jan 2006")},           // Redis
	{layouts: appendTimeOfDay("02-Jan-2006")},           // Tomcat, PHP, BIND
	{layouts: []string{"Mon Jan _2 15:04:05 MST 2006"}}, // Apache's errors, date(1)
	{layouts: appendTimeOfDay("Mon Jan 02 2006")},       // JavaScript
	{layouts: appendTimeOfDay("Jan 02, 2006")},          // java.util.logging
	{layouts: appendTimeOfDay("Jan 02 2006")},           // Cisco
	{layouts: []string{"Jan _2 15:04:05"}},              // syslog, journalctl
	{layouts: []string{"02 Jan 15:04:05"}},              // Redis 3
	{layouts: appendTimeOfDay("02.01.2006")},
	{layouts: appendTimeOfDay("01/02/2006", "02/01/2006")},
	{layouts: appendTimeOfDay("01-02-2006", "02-01-2006")},
	{layouts: appendTimeOfDay("06/01/02", "01/02/06", "02/01/06")},
	{layouts: appendTimeOfDay("06-01-02", "01-02-06", "02-01-06")},
	{layouts: appendTimeOfDay("02.01.06", "06.01.02")},
	{layouts: appendTimeOfDay("20060102")},
	{layouts: []string{"20060102T150405Z07:00"}},
	{layouts: []string{"audit(" + epochLayout}},
	{layouts: []string{"060102 15:04:05"}, requiresLineStart: true}, // MySQL 5.5
	{layouts: []string{"060102 150405", "010206 150405", "020106 150405"}, requiresLineStart: true},
	{layouts: []string{"0102 15:04:05"}, requiresLineStart: true},  // klog, after the level's letter
	{layouts: []string{"01-02 15:04:05"}, requiresLineStart: true}, // logcat
	{layouts: []string{"15:04:05"}, requiresLineStart: true},       // Logback, Serilog
	{layouts: []string{epochLayout}, requiresLineStart: true},      // Squid, Nagios
}

// appendTimeOfDay returns each date layout followed by a time of day and a zone.
func appendTimeOfDay(dates ...string) (layouts []string) {
	for _, date := range dates {
		layouts = append(layouts, date+" 15:04:05Z07:00")
	}
	return layouts
}

// zoneOffsetMinutes maps common time zone abbreviations to their offsets from UTC, in minutes.
var zoneOffsetMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "EET": 120, "EEST": 180, "MSK": 180,
	"SGT": 480, "HKT": 480, "JST": 540, "KST": 540, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
	"EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420,
}

var (
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dayNames   = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// KnownLayouts holds the compiled built-in layouts, in the order in which they are tried.
var KnownLayouts = func() (all []*Layout) {
	for _, group := range layoutGroups {
		first := len(all)
		for _, text := range group.layouts {
			l := Compile(text)
			l.requiresLineStart = group.requiresLineStart
			all = append(all, l)
		}
		for _, l := range all[first:] {
			l.alternatives = slices.Clone(all[first:])
		}
	}
	return all
}()
