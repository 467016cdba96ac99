// Package table is the table model of the reports. It renders a table as aligned text, Markdown or CSV,
// and escapes text cells so that a terminal, a Markdown renderer or a spreadsheet does not interpret them.
package table

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Table is a header and rows of cells.
type Table struct {
	Columns []Column
	Rows    [][]Cell // a row shorter than Columns is padded with blank cells
}

// A Column holds the header of one column.
type Column struct {
	Heading string // the header in text and Markdown
	Key     string // the header in CSV; "" selects Heading
}

// New returns an empty table with one column for each heading.
func New(headings ...string) Table {
	var t Table
	for _, heading := range headings {
		t.Columns = append(t.Columns, Column{Heading: heading})
	}
	return t
}

// AddRow appends a row of cells.
func (t *Table) AddRow(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Text renders the table with the first column left-aligned and the other columns right-aligned.
func (t Table) Text() string {
	rows := t.formatRows(Cell.String)
	widths := make([]int, len(t.Columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := fmt.Sprintf("%-*s", widths[0], row[0])
		for i, cell := range row[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], cell)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// formatRows applies formatCell to the header and to each row. Every returned row has len(t.Columns) elements.
func (t Table) formatRows(formatCell func(Cell) string) [][]string {
	var header []Cell
	for _, column := range t.Columns {
		header = append(header, Text(column.Heading))
	}
	var rows [][]string
	for _, cells := range append([][]Cell{header}, t.Rows...) {
		row := make([]string, len(t.Columns))
		for i, cell := range cells {
			row[i] = formatCell(cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// RenderNonEmpty renders each table that has rows with render, and puts a blank line before each.
func RenderNonEmpty(render func(Table) string, tables ...Table) (text string) {
	for _, t := range tables {
		if len(t.Rows) > 0 {
			text += "\n" + render(t)
		}
	}
	return text
}
