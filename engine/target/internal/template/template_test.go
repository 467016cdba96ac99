package template

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/takt/takt/engine/target/feed"
)

func FuzzRenderMethodsAgree(f *testing.F) {
	f.Add(`{"a": "\"{n}", {x} {random.uuid}{{random.-5..5}} {env.A}`, uint8(JSON), int64(42))
	f.Fuzz(func(t *testing.T, source string, encoding uint8, n int64) {
		scope := Scope{Env: map[string]string{"A": "a \"b\""}}
		body, err := scope.Parse(source, Encoding(encoding)%jsonString)
		if err != nil {
			return
		}
		item := Item{N: n}
		var text Template
		text.AddLength(body)
		text.AddTemplate(body)
		rendered := body.Render(nil, item)
		expected := fmt.Sprintf("%d%s", len(rendered), rendered)

		var written bytes.Buffer
		w := bufio.NewWriter(&written)
		text.RenderTo(w, nil, item)
		_ = w.Flush()
		segments, _ := text.RenderSegments(nil, nil, item)
		if joined := bytes.Join(segments, nil); written.String() != expected || string(joined) != expected || len(expected) > text.MaxRenderedSize(0) {
			t.Errorf("actual %q and %q, expected %q", written.String(), joined, expected)
		}
	})
}

func TestFitsInCountsEachColumnOnce(t *testing.T) {
	scope := Scope{HasFeed: true}
	text, err := scope.Parse(`["{feed.a}", "{feed.b}", "{feed.c}"]`, JSON)
	if err != nil {
		t.Fatal(err)
	}
	field := strings.Repeat("\x01", 100)
	rows, err := feed.NewStream(io.NopCloser(strings.NewReader("a,b,c\n"+field+","+field+","+field)), scope.Columns)
	if err != nil {
		t.Fatal(err)
	}
	var item Item
	item.Row, _ = rows.Row(0)
	if size := len(text.Render(nil, item)); text.FitsIn(size-1, item) || !text.FitsIn(size+size/10, item) {
		t.Errorf("the size bound is not within 10%% above the rendered size of %d bytes", size)
	}
}

func TestAddSharedDoesNotModifySharedBytes(t *testing.T) {
	body := bytes.Repeat([]byte("b"), 1001)
	text := NewLiteral("head")
	text.AddShared(NewShared(body[:1000]))
	text.AddLiteral("!")
	if actual := string(text.Render(nil, Item{N: 7})); actual != "head"+strings.Repeat("b", 1000)+"!" || body[1000] != 'b' {
		t.Errorf("rendered %q, and the byte after the shared slice is %q", actual, body[1000])
	}
}

func FuzzEncodedValueRoundTrips(f *testing.F) {
	f.Add("a\"\\\n/é&=%")
	f.Add("-1.5e3")
	f.Fuzz(func(t *testing.T, value string) {
		form, err := url.ParseQuery("a=" + string(URL.appendEncoded(nil, []byte(value), 0)))
		if err != nil || len(form) != 1 || form.Get("a") != value {
			t.Errorf("actual %q, %v", form, err)
		}
		encoded := JSON.appendEncoded(nil, []byte(value), 0)
		var text string
		if !json.Valid(encoded) || json.Unmarshal(encoded, &text) == nil && encoded[0] == '"' && utf8.ValidString(value) && text != value {
			t.Errorf("actual %s", encoded)
		}
	})
}
