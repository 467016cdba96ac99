package table

import (
	"strings"

	"github.com/takt/takt/engine/format"
)

// Markdown renders the table as GitHub Flavored Markdown. A column is right-aligned if its first cell is numeric.
func (t Table) Markdown() string {
	delimiterRow := make([]string, len(t.Columns))
	for i := range delimiterRow {
		delimiterRow[i] = "---"
		if len(t.Rows) > 0 && i < len(t.Rows[0]) && t.Rows[0][i].isNumber {
			delimiterRow[i] = "--:"
		}
	}
	var text strings.Builder
	for i, row := range t.formatRows(func(c Cell) string { return EscapeMarkdown(c.text) }) {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString("| " + strings.Join(delimiterRow, " | ") + " |\n")
		}
	}
	return text.String()
}

// wordJoiner is the invisible character U+2060. GitHub links email addresses, mentions and issue numbers
// after it has processed backslash escapes, so only an inserted character prevents those links.
const wordJoiner = "&#8288;"

var markdownEscaper = strings.NewReplacer(
	`\`, `&#92;`, `|`, `\|`, "`", "\\`", `*`, `\*`, `_`, `\_`, `~`, `\~`, `$`, `\$`, `[`, `\[`, `]`, `\]`,
	`&`, `&amp;`, `<`, `&lt;`, `>`, `&gt;`, `://`, `\://`, `www.`, `www\.`, `WWW.`, `WWW\.`, `@`, `@`+wordJoiner, `#`, `\#`+wordJoiner,
)

// EscapeMarkdown escapes text so that it produces no inline markup, HTML or link.
// It does not escape block markers, such as a leading "-".
func EscapeMarkdown(text string) string { return markdownEscaper.Replace(format.Printable(text)) }
