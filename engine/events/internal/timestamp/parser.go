package timestamp

import (
	"bytes"
	"math"
	"time"

	"github.com/takt/takt/engine/events/internal/lex"
)

const secondsPerDay = 24 * 60 * 60

// A calendar converts a dateTime to epoch nanoseconds. It infers a missing year or date so that the result is nearest
// to the previous timestamp.
type calendar struct {
	now             time.Time
	hasLeapDay      bool  // the stream contains 29 February
	previousSeconds int64 // the previous timestamp, in epoch seconds; 0 before the first

	year, month, day      int   // the date of the cached midnight
	cachedMidnightSeconds int64 // start of the cached date, in epoch seconds
}

func (c *calendar) toEpochNanos(l *Layout, dt *dateTime) (int64, error) {
	if l.hasKind[elementEpochNumber] {
		return dt.nanos, nil
	}
	seconds := int64(3600*dt.hour + 60*dt.minute + dt.second - dt.zoneOffsetSeconds)
	switch {
	case l.hasYear():
		seconds += c.computeMidnight(dt.year, dt)
	case l.hasDate():
		seconds += c.computeMidnight(c.inferYear(dt), dt)
	case c.previousSeconds == 0:
		seconds += c.now.Unix() / secondsPerDay * secondsPerDay
	default:
		seconds += (c.previousSeconds - seconds + secondsPerDay/2) / secondsPerDay * secondsPerDay
	}
	if seconds < 0 || seconds >= math.MaxInt64/int64(time.Second)-1 {
		return 0, ErrRange
	}
	c.previousSeconds = seconds
	return seconds*int64(time.Second) + dt.nanos, nil
}

// computeMidnight returns the start of the month and day of dt in year, in epoch seconds.
func (c *calendar) computeMidnight(year int, dt *dateTime) int64 {
	if year != c.year || dt.month != c.month || dt.day != c.day {
		c.year, c.month, c.day = year, dt.month, dt.day
		c.cachedMidnightSeconds = time.Date(year, time.Month(dt.month), dt.day, 0, 0, 0, 0, time.UTC).Unix()
	}
	return c.cachedMidnightSeconds
}

// inferYear returns the year that puts dt nearest to the previous timestamp.
func (c *calendar) inferYear(dt *dateTime) int {
	const secondsPerHalfYear = 183 * secondsPerDay
	if c.previousSeconds == 0 {
		return c.inferFirstYear(dt)
	}
	year := c.year
	switch delta := c.computeMidnight(year, dt) - c.previousSeconds; {
	case delta > secondsPerHalfYear:
		return year - 1
	case delta < -secondsPerHalfYear:
		return year + 1
	}
	return year
}

// inferFirstYear returns the latest year that puts dt, the first timestamp, no more than a day in the future.
func (c *calendar) inferFirstYear(dt *dateTime) int {
	year := c.now.Year()
	if c.computeMidnight(year, dt) > c.now.Unix()+secondsPerDay {
		year--
	}
	// If the log starts in the second half of a year, its 29 February is in the following year.
	februaryYearOffset := (dt.month - 1) / 6
	for c.hasLeapDay && !isLeapYear(year+februaryYearOffset) {
		year--
	}
	return year
}

// A Parser converts the timestamps of one stream to epoch nanoseconds.
type Parser struct {
	calendar
	unit    Unit
	Matcher *Matcher // tried before numbers and the known layouts; may be nil
}

// NewParser returns a parser that tries layout l first, unless l is nil, and reads numbers in unit u. now is the
// reference for a timestamp without a year, and hasLeapDay is true if the stream contains 29 February.
func NewParser(l *Layout, u Unit, now time.Time, hasLeapDay bool) Parser {
	return Parser{calendar: calendar{now: now.UTC(), hasLeapDay: hasLeapDay}, unit: u, Matcher: NewMatcher(l)}
}

// Parse converts value to epoch nanoseconds. value is a field, cell or logfmt value, with or without JSON quotes,
// that contains only a timestamp.
func (p *Parser) Parse(value []byte) (int64, error) {
	var dt dateTime
	if len(value) > 1 && value[0] == '"' {
		// Fast path: a value without escape sequences or padding is parsed without unquoting.
		if p.Matcher != nil && p.Matcher.match(value, 1, &dt) == len(value)-1 {
			return p.toEpochNanos(p.Matcher.Layout, &dt)
		}
		value = bytes.TrimSpace(lex.Unquote(value))
	}
	if p.Matcher != nil && isFullMatch(value, p.Matcher.match(value, 0, &dt)) {
		return p.toEpochNanos(p.Matcher.Layout, &dt)
	}
	timeNs, err := ParseNumber(value, p.unit)
	if err != ErrNotTime { //nolint:errorlint // never wrapped, and this runs for each event
		return timeNs, err
	}
	for _, l := range KnownLayouts {
		if !l.requiresLineStart && len(l.alternatives) == 1 && isFullMatch(value, l.match(value, 0, &dt)) {
			return p.toEpochNanos(l, &dt)
		}
	}
	return 0, ErrNotTime
}

// isFullMatch reports whether a timestamp that ends at offset end covers all of value, except for a short suffix such
// as a zone name.
func isFullMatch(value []byte, end int) bool {
	const maxSuffixBytes = 32
	return end == len(value) || end != NoMatch && len(value)-end <= maxSuffixBytes && (value[end] == ' ' || value[end] == '[')
}

// SetReferenceTime makes p infer the next missing year or date from reference, in epoch nanoseconds.
func (p *Parser) SetReferenceTime(reference int64) {
	t := time.Unix(0, reference).UTC()
	p.previousSeconds = t.Unix()
	p.year, p.month = t.Year(), 0
}

// ComputeDateOffset returns the nanoseconds to add to timeNs, a time with a full date, to move it to the year or day that
// p inferred for reference. It returns 0 if p's layout has a full date.
func (p *Parser) ComputeDateOffset(timeNs, reference int64) int64 {
	const day = secondsPerDay * 1e9
	days := float64(reference-timeNs) / day
	switch {
	case p.Matcher == nil || p.Matcher.hasYear():
		return 0
	case p.Matcher.hasDate():
		return time.Unix(0, timeNs).UTC().AddDate(int(math.Round(days/365.25)), 0, 0).UnixNano() - timeNs
	}
	return int64(math.Round(days)) * day
}
