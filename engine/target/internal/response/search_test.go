package response

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestContainsSubstringMatchesBytesContains(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newRandomText := func(size, alphabetSize int) []byte {
		text := make([]byte, size)
		for i := range text {
			text[i] = 'a' + byte(random.IntN(alphabetSize))
		}
		return text
	}
	for range 20_000 {
		alphabetSize := 1 + random.IntN(20)
		body := newRandomText(random.IntN(400), alphabetSize)
		text := newRandomText(1+random.IntN(8), alphabetSize)
		if actual := containsSubstring(body, text); actual != bytes.Contains(body, text) {
			t.Fatalf("contains(%q, %q) = %v", body, text, actual)
		}
	}
}
