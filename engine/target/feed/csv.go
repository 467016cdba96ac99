package feed

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A csvReader is the rowReader for delimited text with a header line.
type csvReader struct {
	parser        *csv.Reader
	unparsedInput bytes.Buffer // input that the parser has read but not yet returned as a record
	limitReader   *rowLimitReader
	lineNumber    int   // last line of the most recent record
	fieldCount    int   // number of fields in the CSV header
	columnIndexes []int // the field index of each requested column
}

// detectDelimiter returns the most frequent of comma, semicolon, tab and | outside quotes in header.
func detectDelimiter(header []byte) rune {
	counts := map[byte]int{}
	for i, part := range bytes.Split(header, []byte(`"`)) {
		if i%2 == 1 {
			continue
		}
		for _, b := range part {
			counts[b]++
		}
	}
	return rune(slices.MaxFunc([]byte(",;\t|"), func(a, b byte) int { return counts[a] - counts[b] }))
}

// newCSVReader reads the header record from source, and locates columns in it. header is the text of
// that record's first line.
func newCSVReader(source io.Reader, limitReader *rowLimitReader, header []byte, delimiter rune, columns []string) (rowReader, error) {
	r := &csvReader{limitReader: limitReader}
	r.parser = csv.NewReader(io.TeeReader(source, &r.unparsedInput))
	r.parser.Comma = delimiter
	// A header such as "id, name" indicates that leading spaces are not part of the values.
	r.parser.TrimLeadingSpace = r.parser.Comma != '\t' && bytes.Contains(header, []byte{byte(r.parser.Comma), ' '})
	r.parser.FieldsPerRecord = -1
	r.parser.ReuseRecord = true
	names, err := r.readRecord()
	if errors.Is(err, io.EOF) {
		return nil, errNoRows
	} else if err != nil {
		return nil, err
	}
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	for _, column := range columns { // a column without an exact match is matched case-insensitively
		index := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
		if index >= 0 && !slices.Contains(names, column) && !slices.Contains(columns, names[index]) {
			names[index] = column
		}
	}
	r.fieldCount = len(names)
	r.columnIndexes, err = findColumnIndexes(columns, names)
	return r, err
}

// readRecord returns the fields of the next record that is not blank.
func (r *csvReader) readRecord() ([]string, error) {
	for {
		startOffset := r.parser.InputOffset()
		fields, err := r.parser.Read()
		r.limitReader.bytesRead = 0
		text := r.unparsedInput.Next(int(r.parser.InputOffset() - startOffset))
		r.lineNumber += bytes.Count(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) + 1
		if (err == nil || errors.Is(err, csv.ErrBareQuote)) && !utf8.Valid(text) {
			return nil, newEncodingError(string(text), r.lineNumber)
		}
		if errors.Is(err, csv.ErrBareQuote) {
			fields, err = r.parseWithLazyQuotes(text)
		}
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`has an unbalanced quote in the row at line %d: quote the field, and escape each quote in it as ""`, parseErr.StartLine)
		}
		if len(text) > MaxRowBytes {
			return nil, errRowTooLarge
		}
		if err != nil || slices.ContainsFunc(fields, isNonBlank) {
			return fields, err
		}
	}
}

// parseWithLazyQuotes parses one record with a quote in an unquoted field, such as 1,5" nail. Using
// LazyQuotes for every record would let an unterminated quote consume the records after it.
func (r *csvReader) parseWithLazyQuotes(text []byte) ([]string, error) {
	parser := csv.NewReader(bytes.NewReader(text))
	parser.Comma = r.parser.Comma
	parser.TrimLeadingSpace = r.parser.TrimLeadingSpace
	parser.LazyQuotes = true
	return parser.Read()
}

func (r *csvReader) appendRow(dst Row) (Row, error) {
	fields, err := r.readRecord()
	if err != nil {
		return nil, err
	}
	isMissingField := slices.ContainsFunc(r.columnIndexes, func(index int) bool { return index >= len(fields) })
	if isMissingField || len(fields) > r.fieldCount && slices.ContainsFunc(fields[r.fieldCount:], isNonBlank) {
		return nil, fmt.Errorf("has %d columns, and line %d has %d; a field that contains %q must be quoted", r.fieldCount, r.lineNumber, len(fields), r.parser.Comma)
	}
	for _, index := range r.columnIndexes {
		dst = dst.appendValue(Untyped, fields[index])
	}
	return dst, nil
}
