package feed

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	errNoRows      = errors.New("has no rows: expected a CSV header followed by rows, or one JSON object per line")
	errRowTooLarge = fmt.Errorf("has a row that exceeds the limit of %d MiB", MaxRowBytes>>20)
)

// delimiterDeclarationPattern matches Excel's declaration of the delimiter on the first line, such as sep=;.
var delimiterDeclarationPattern = regexp.MustCompile(`(?i)^"?sep=([^"\r\n])"?[,;\t]*\r?\n?$`)

// newEncodingError returns an error with the line number of the first invalid UTF-8 byte in text, which
// ends on lastLine.
func newEncodingError(text string, lastLine int) error {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	index := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) })
	return fmt.Errorf("is not valid UTF-8 at line %d: save it as UTF-8, or convert it from its encoding, as in iconv -f WINDOWS-1252 -t UTF-8", lastLine-len(lines)+1+index)
}

// A rowReader parses the rows of one file format. Its errors contain line numbers, but no values.
type rowReader interface {
	// appendRow appends the next row that is not blank to dst, or returns [io.EOF].
	appendRow(dst Row) (Row, error)
}

// A rowLimitReader fails once a row exceeds twice [MaxRowBytes], so that an unterminated row cannot exhaust memory.
type rowLimitReader struct {
	io.Reader
	bytesRead int // bytes read since the end of the previous row
}

// Read implements [io.Reader]. It returns errRowTooLarge once the limit is exceeded.
func (l *rowLimitReader) Read(p []byte) (int, error) {
	if l.bytesRead > 2*MaxRowBytes {
		return 0, errRowTooLarge
	}
	n, err := l.Reader.Read(p)
	l.bytesRead += n
	return n, err
}

// newRowReader detects the format of source from its first line that is not blank, and returns a reader
// of columns.
func newRowReader(source io.Reader, columns []string) (rowReader, error) {
	limitReader := &rowLimitReader{Reader: transform.NewReader(source, unicode.BOMOverride(transform.Nop))}
	reader := bufio.NewReader(limitReader)
	var consumed, firstLine []byte
	var delimiter rune // 0 unless the file declares a delimiter
	for !isNonBlank(strings.Trim(string(firstLine), " \t\r\n,;")) {
		var err error
		firstLine, err = reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(firstLine) == 0 {
			return nil, errNoRows
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if match := delimiterDeclarationPattern.FindSubmatch(firstLine); match != nil && len(consumed) == 0 {
			delimiter, _ = utf8.DecodeRune(match[1])
			firstLine = []byte("\n") // a blank line preserves the line numbers
		}
		consumed = append(consumed, firstLine...)
	}
	reader = bufio.NewReader(io.MultiReader(bytes.NewReader(consumed), reader))
	switch firstLine = bytes.TrimSpace(firstLine); {
	case bytes.ContainsRune(firstLine, '\r'):
		return nil, errors.New("has carriage return (CR) line endings: save it with LF or CRLF")
	case firstLine[0] == '{':
		return newJSONReader(reader, limitReader, string(firstLine), columns)
	case firstLine[0] == '[' && (len(firstLine) == 1 || firstLine[1] == '{'):
		return nil, errors.New("is a JSON array: convert it to one object per line, as with jq -c '.[]'")
	}
	return newCSVReader(reader, limitReader, firstLine, cmp.Or(delimiter, detectDelimiter(firstLine)), columns)
}

// findColumnIndexes returns the index in names of each of columns. Each column must occur exactly once.
func findColumnIndexes(columns, names []string) ([]int, error) {
	var indexes []int
	for _, column := range columns {
		i := slices.Index(names, column)
		if i < 0 {
			return nil, newUnknownColumnError(column, names)
		}
		if slices.Contains(names[i+1:], column) {
			return nil, fmt.Errorf("has two columns named %q", column)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

// newUnknownColumnError returns the error for a column that is not in names. It suggests the closest
// name, if one is similar.
func newUnknownColumnError(column string, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return fmt.Errorf("has no column %q", column)
	}
	editDistance := func(name string) int {
		return levenshtein.ComputeDistance(strings.ToLower(column), strings.ToLower(fmt.Sprintf("%.80s", name)))
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return editDistance(a) - editDistance(b) })
	if editDistance(nearest) > max(len(column), len(nearest))*2/3 { // the first line may be data, such as a token, so do not quote it
		return fmt.Errorf("has no column %q in its first line, which must contain the column names", column)
	}
	return fmt.Errorf("has no column %q in its first line; the nearest is %.40q", column, nearest)
}

func isNonBlank(text string) bool { return strings.TrimSpace(text) != "" }
