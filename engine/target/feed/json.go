package feed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A jsonReader is the rowReader for JSON Lines.
type jsonReader struct {
	reader      *bufio.Reader
	limitReader *rowLimitReader
	columns     []string
	values      []gjson.Result // the current row's value for each of columns
	lineNumber  int
}

func newJSONReader(reader *bufio.Reader, limitReader *rowLimitReader, firstLine string, columns []string) (rowReader, error) {
	if !gjson.Valid(firstLine) {
		return nil, errors.New("does not start with a complete JSON object: each line must be one object")
	}
	var names []string
	for name := range gjson.Parse(firstLine).ForEach {
		names = append(names, name.Str)
	}
	_, err := findColumnIndexes(columns, names)
	return &jsonReader{reader: reader, limitReader: limitReader, columns: columns, values: make([]gjson.Result, len(columns))}, err
}

// readLine returns the next line that is not blank.
func (r *jsonReader) readLine() (string, error) {
	for {
		line, err := r.reader.ReadString('\n')
		r.limitReader.bytesRead = 0
		r.lineNumber++
		switch {
		case len(line) > MaxRowBytes:
			return "", errRowTooLarge
		case isNonBlank(line) && errors.Is(err, io.EOF):
			return line, nil
		case isNonBlank(line) || err != nil:
			return line, err
		}
	}
}

func (r *jsonReader) appendRow(dst Row) (Row, error) {
	line, err := r.readLine()
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(line) {
		return nil, newEncodingError(line, r.lineNumber)
	}
	object := gjson.Parse(line)
	if !object.IsObject() || !gjson.Valid(line) {
		return nil, fmt.Errorf("is not valid at line %d: each line must be one JSON object", r.lineNumber)
	}
	clear(r.values)
	for name, value := range object.ForEach {
		if i := slices.Index(r.columns, name.Str); i >= 0 {
			r.values[i] = value
		}
	}
	for i, value := range r.values {
		switch {
		case !value.Exists():
			return nil, fmt.Errorf("has no key %q at line %d", r.columns[i], r.lineNumber)
		case value.Type == gjson.String:
			dst = dst.appendValue(String, value.Str)
		default:
			dst = dst.appendValue(JSON, value.Raw)
		}
	}
	return dst, nil
}
