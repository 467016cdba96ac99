package events

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/takt/takt/engine/events/internal/lex"
	"github.com/takt/takt/engine/events/internal/timestamp"
)

// cellDelimiters lists the bytes that may separate the cells of a table.
const cellDelimiters = ",;\t|"

// maxHeaderLine is the last line that is tried as a table's header. Lines above the header are titles.
const maxHeaderLine = 10

// forEachCell calls visit for each cell, unquoted, of the row at the start of text. It returns the row's length,
// including its newline, and whether text ends inside quotes.
func forEachCell(text []byte, delimiter byte, visit func(column int, cell []byte)) (length int, inQuotes bool) {
	i := 0
	for column := 0; ; column++ {
		for lex.ByteAt(text, i) == ' ' {
			i++
		}
		start := i
		for lex.ByteAt(text, i) == '"' {
			closingQuote := bytes.IndexByte(text[i+1:], '"')
			if closingQuote < 0 {
				return len(text), true
			}
			i += closingQuote + 2
		}
		for i < len(text) && text[i] != delimiter && text[i] != '\n' {
			i++
		}
		visit(column, trimCell(text[start:i]))
		i++
		if i > len(text) || text[i-1] == '\n' {
			return min(i, len(text)), false
		}
	}
}

// trimCell removes the surrounding white space and quotes from cell.
func trimCell(cell []byte) []byte {
	cell = bytes.TrimSpace(cell)
	if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return bytes.TrimSpace(cell[1 : len(cell)-1])
	}
	return cell
}

// readTable reads the rows below the header.
func (r *eventReader) readTable() {
	src := r.src
	for len(src.window) > 0 || src.fillWindow() {
		end, ok := src.findLineEnd(0)
		if ok && src.lineNumber > r.format.headerLine {
			end, ok = r.readRow(end)
		}
		if !ok {
			return
		}
		src.consumeLine(end)
	}
}

// readRow reads a row whose first line ends at offset end, and returns the end offset of its last line. It returns
// false if an error stops the stream.
func (r *eventReader) readRow(end int) (int, bool) {
	src := r.src
	var value []byte
	var hasContent bool
	visitCell := func(column int, cell []byte) {
		hasContent = hasContent || len(cell) > 0
		if column == r.format.timeColumn {
			value = cell
		}
	}
	var extraLineCount int64
	for {
		if _, inQuotes := forEachCell(src.window[:end], r.format.delimiter, visitCell); !inQuotes {
			break
		}
		// Only a line with an odd number of quotes can close the cell, so the row is split again only after such a
		// line.
		for isQuoteClosed := false; !isQuoteClosed; extraLineCount++ {
			if end == len(src.window) {
				r.sink.AddMalformed(src.lineNumber, "unterminated quoted cell: "+quoteFirstLinePrefix(src.window))
				return end, true
			}
			next, ok := src.findLineEnd(end + 1)
			if !ok {
				return end, false
			}
			isQuoteClosed = bytes.Count(src.window[end:next], []byte{'"'})%2 == 1
			end = next
		}
	}
	switch {
	case !hasContent:
	case r.format.timeField == "":
		r.sink.AddArrivals(src.arrivalTime, 1)
	default:
		r.deliverRow(src.window[:end], value)
	}
	src.lineNumber += extraLineCount
	return end, true
}

// deliverRow delivers a row whose timestamp cell is value. It skips a repeated header, as in concatenated files, and
// updates timeColumn from it.
func (r *eventReader) deliverRow(row, value []byte) {
	if timeNs, err := r.parser.Parse(value); err == nil {
		r.endUnmatchedRun(timeNs)
		r.sink.AddEvent(timeNs, r.src.lineNumber)
		return
	}
	isHeader, cellCount := false, 0
	forEachCell(row, r.format.delimiter, func(column int, cell []byte) {
		cellCount++
		if !isHeader && string(cell) == r.format.timeField {
			isHeader, r.format.timeColumn = true, column
		}
	})
	switch {
	case isHeader:
	case cellCount <= r.format.timeColumn:
		r.deliverUnmatchedLine(row, false)
	default:
		r.deliverTimestampValue(value)
	}
}

// detectTable searches text for a header above a column of timestamps. It returns the best format, and whether text
// is a table.
func (d *formatDetector) detectTable(text []byte) (streamFormat, bool) {
	var best streamFormat
	var isBestClearlyTable bool
	// A title line may be padded to the table's width, so the last valid header is chosen, unless an earlier header has a
	// common or requested time column name.
	for line := int64(1); line <= maxHeaderLine && len(text) > 0; line++ {
		for _, delimiter := range []byte(cellDelimiters) {
			f, columnCount, isClearlyTable := d.tryParseHeader(text, delimiter, line == 1)
			f.headerLine = line
			switch {
			case rankFieldName(f.timeField) != uncommonNameRank || f.timeField != "" && d.options.hasTimeField():
				return f, true
			case f.timeField != "" || columnCount > 0 && best.syntax != syntaxTable || isClearlyTable && best.timeField == "":
				best, isBestClearlyTable = f, isClearlyTable
			}
		}
		_, text, _ = bytes.Cut(text, newline)
	}
	return best, isBestClearlyTable || best.timeField != "" || best.ambiguityWarning.Reason != nil || best.syntax == syntaxTable && d.options.Format == formatCSV
}

// tryParseHeader parses the first line of text as a header; columnCount is 0 if it is not one. isClearlyTable is true if
// text is a table even without timestamps: one column is numeric in every row, or there is only a header of
// identifiers.
func (d *formatDetector) tryParseHeader(text []byte, delimiter byte, isFirstLine bool) (f streamFormat, columnCount int, isClearlyTable bool) {
	var names []string
	isHeader := true
	length, _ := forEachCell(text, delimiter, func(_ int, cell []byte) {
		isHeader = isHeader && !timestamp.IsNumber(cell) && !timestamp.ContainsTimeOfDay(cell) && lex.ByteAt(cell, 0) != '{'
		names = append(names, string(cell))
	})
	if !isHeader || len(names) < 2 && d.options.Format != formatCSV && !d.options.hasTimeField() {
		return f, 0, false
	}
	fields := d.newCandidateSet()
	matchingRowCount := 0
	numberCounts := make([]int, len(names))
	for text = text[length:]; len(text) > 0; text = text[length:] {
		var cells [][]byte
		length, _ = forEachCell(text, delimiter, func(_ int, cell []byte) { cells = append(cells, cell) })
		if len(bytes.Join(cells, nil)) == 0 {
			continue
		}
		fields.eventCount++
		if len(cells) == len(names) {
			matchingRowCount++
			for i, cell := range cells {
				fields.addValue(names[i], cell)
				if timestamp.IsNumber(cell) {
					numberCounts[i]++
				}
			}
		}
	}
	if matchingRowCount*3 < fields.eventCount*2 {
		return f, 0, false
	}
	f = fields.chooseFormat(syntaxTable)
	f.delimiter = delimiter
	hasColumnNames := len(names) > 1 && !slices.ContainsFunc(names, isTooLongForColumnName)
	isClearlyTable = hasColumnNames && fields.eventCount >= 2 && slices.Contains(numberCounts, fields.eventCount)
	if fields.eventCount == 0 && hasColumnNames && isFirstLine {
		isClearlyTable = !slices.ContainsFunc(names, func(name string) bool { return !identifierPattern.MatchString(name) })
		if name := slices.MinFunc(names, func(a, b string) int { return rankFieldName(a) - rankFieldName(b) }); rankFieldName(name) != uncommonNameRank || name == d.options.TimeField {
			f.timeField = name
		}
	}
	for i, name := range names {
		if name == f.timeField {
			f.timeColumn = i
			break
		}
	}
	// Two columns alone are insufficient evidence: a banner line and the timestamps below it may each contain a
	// comma.
	if len(names) == 2 && !isClearlyTable && rankFieldName(f.timeField) == uncommonNameRank && !strings.Contains(strings.ToLower(f.timeField), "time") && d.options.TimeField == "" && d.options.Format == "" {
		return streamFormat{}, 0, false
	}
	return f, len(names), isClearlyTable
}

// isTooLongForColumnName reports whether a cell is too long for a column name.
func isTooLongForColumnName(cell string) bool {
	const maxWordCount = 4
	return len(strings.Fields(cell)) > maxWordCount
}

// identifierPattern matches a column name that cannot be ordinary prose.
var identifierPattern = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
