package table

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTableRendersTextCSVAndMarkdown(t *testing.T) {
	table := Table{Columns: []Column{{Heading: "request"}, {Heading: "p99", Key: "p99_ms"}, {Heading: "change"}}}
	table.AddRow(Text("search"), Duration(1234567*time.Nanosecond), Number("-5%", -0.05))
	table.AddRow(Text("a, b"), Undefined())
	var output strings.Builder
	if err := table.CSV(&output); err != nil {
		t.Fatal(err)
	}
	for actual, expected := range map[string]string{
		table.Text():     "request     p99  change\nsearch   1.23ms     -5%\na, b          -\n",
		output.String():  "request,p99_ms,change\nsearch,1.234567,-0.05\n\"a, b\",,\n",
		table.Markdown(): "| request | p99 | change |\n| --- | --: | --: |\n| search | 1.23ms | -5% |\n| a, b | - |  |\n",
	} {
		if actual != expected {
			t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
		}
	}
}

func TestCSVEscapesFormulas(t *testing.T) {
	for name, expected := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "\x00=1": "'=1",
		"a;=1": "a;'=1", "a\r\n=1": "a  =1", `a",=1`: `a",=1`, "a-b": "a-b",
	} {
		var output strings.Builder
		if err := (Table{Columns: []Column{{Heading: name}}, Rows: [][]Cell{{Text(name)}}}).CSV(&output); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(output.String())).ReadAll()
		if err != nil || !slices.Equal(slices.Concat(rows...), []string{expected, expected}) {
			t.Errorf("%q gave %q, %v; expected %q", name, rows, err, expected)
		}
	}
}

func TestMarkdownEscapesMarkup(t *testing.T) {
	for name, expected := range map[string]string{
		"a|b": `a\|b`, `a\|b`: `a&#92;\|b`, "a\nb": "a b", "<b>&lt;": "&lt;b&gt;&amp;lt;", "`*_~$": "\\`\\*\\_\\~\\$",
		"![a](http://b)": `!\[a\](http\://b)`, "www.a.example": `www\.a.example`, "@all #1": `@&#8288;all \#&#8288;1`,
	} {
		actual := Table{Columns: []Column{{Heading: name}}, Rows: [][]Cell{{Text(name)}}}.Markdown()
		if actual != "| "+expected+" |\n| --- |\n| "+expected+" |\n" {
			t.Errorf("%q gave\n%s\nexpected %s", name, actual, expected)
		}
	}
}
