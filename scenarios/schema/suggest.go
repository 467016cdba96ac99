package schema

import (
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// FormatSuggestion returns "; did you mean X?" if [FindClosestMatch] finds a choice X for word, and otherwise "".
func FormatSuggestion(word string, choices []string) string {
	if nearest := FindClosestMatch(word, choices); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// FindClosestMatch returns the choice that word most likely misspells or abbreviates, or "" if none is close.
// A word of fewer than six letters, without leading dashes, may be one edit away, and a longer word two.
func FindClosestMatch(word string, choices []string) string {
	const (
		maxWordBytes        = 40
		minSubstringBytes   = 3
		minBytesForTwoEdits = 6
		// A substring match costs more than one edit and less than two.
		editCost, substringCost = 2, 3
	)
	word = strings.ToLower(word)
	if len(word) > maxWordBytes {
		return ""
	}
	letters := strings.TrimLeft(word, "-")
	maxEdits := 1
	if len(letters) >= minBytesForTwoEdits {
		maxEdits = 2
	}
	nearest, minCost := "", math.MaxInt
	for _, choice := range choices {
		cost := math.MaxInt
		if edits := computeEditDistance(word, choice); edits <= maxEdits {
			cost = editCost * edits
		}
		if len(letters) >= minSubstringBytes && containsWord(choice, letters) {
			cost = min(cost, substringCost)
		}
		if cost < minCost {
			nearest, minCost = choice, cost
		}
	}
	return nearest
}

// computeEditDistance returns the Levenshtein distance between a and b, except that a lone transposition of adjacent bytes counts as 1.
func computeEditDistance(a, b string) int {
	for i := 0; i+1 < len(a); i++ {
		if a != b && a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

// containsWord reports whether word is a whole segment of choice, as delimited by dashes and dots.
// A word of at least five bytes need only start at the beginning of a segment.
func containsWord(choice, word string) bool {
	const minPrefixBytes = 5
	toDashes := strings.NewReplacer(".", "-").Replace
	pattern := "-" + toDashes(word)
	if len(word) < minPrefixBytes {
		pattern += "-"
	}
	return strings.Contains("-"+toDashes(choice)+"-", pattern)
}
