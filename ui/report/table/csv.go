package table

import (
	"cmp"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// CSV writes the table to out, with the column keys as the header.
func (t Table) CSV(out io.Writer) error {
	w := NewCSVWriter(out, t.Columns)
	for _, row := range t.Rows {
		w.WriteRow(row...)
	}
	return w.Flush()
}

// A CSVWriter streams a table as CSV, one row at a time.
type CSVWriter struct {
	out    *csv.Writer
	fields []string // reused for each row
}

// NewCSVWriter returns a buffered writer that has written the header for columns.
func NewCSVWriter(out io.Writer, columns []Column) *CSVWriter {
	w := &CSVWriter{out: csv.NewWriter(out), fields: make([]string, len(columns))}
	var header []Cell
	for _, column := range columns {
		header = append(header, Text(cmp.Or(column.Key, column.Heading)))
	}
	w.WriteRow(header...)
	return w
}

// WriteRow buffers one row. [CSVWriter.Flush] returns any write error.
func (w *CSVWriter) WriteRow(cells ...Cell) {
	clear(w.fields)
	for i, cell := range cells {
		w.fields[i] = formatCSVField(cell)
	}
	_ = w.out.Write(w.fields)
}

// Flush writes the buffered rows, and returns the first write error.
func (w *CSVWriter) Flush() error {
	w.out.Flush()
	return w.out.Error()
}

func formatCSVField(c Cell) string {
	if !c.isNumber {
		return escapeFormula(c.text)
	}
	if math.IsNaN(c.value) || math.IsInf(c.value, 0) {
		return ""
	}
	const scale = 1e6 // six decimal places keep nanoseconds in a value in milliseconds
	return strconv.FormatFloat(math.Round(c.value*scale)/scale, 'f', -1, 64)
}

// escapeFormula prevents CSV injection by inserting an apostrophe wherever a spreadsheet could start a formula.
// That includes the position after each semicolon, which is the delimiter in some locales.
func escapeFormula(text string) string {
	text = strings.ReplaceAll(text, ";", ";'")
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
