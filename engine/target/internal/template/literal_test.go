package template

import "testing"

func FuzzEscapedTextIsSentUnchanged(f *testing.F) {
	f.Add(`You have {n} items, ${env.DEMO} {{random.uuid}} {feed.a b} {random.x}`)
	f.Add(`{literal.n} {literal.literal.env.A} {literal.x} \{n\} {feed.{n}}`)
	f.Fuzz(func(t *testing.T, text string) {
		compiled, err := new(Scope).Parse(Escape(text), JSON)
		if actual := string(compiled.Render(nil, Item{})); actual != text || err != nil {
			t.Errorf("actual %q, %v; expected %q", actual, err, text)
		}
	})
}
