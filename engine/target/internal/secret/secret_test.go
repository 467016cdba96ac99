package secret

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzRedactMasksSecretInAnyContext(f *testing.F) {
	f.Add(`%4\u00`, "41&amp;", 20)
	f.Fuzz(func(t *testing.T, before, after string, limit int) {
		const value = "Zq9/Kx7 Wv5é-Jm3"
		if limit < 0 || limit > 1000 || strings.Contains(before+after, "Kx") {
			return
		}
		var secrets Set
		secrets.Add(value)
		for _, variant := range []string{value, url.QueryEscape(value)} {
			if actual := (&Redactor{SharedSecrets: &secrets}).Redact(before+variant+after, limit); strings.Contains(actual, "Kx") {
				t.Errorf("actual %q", actual)
			}
		}
	})
}
