package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/takt/takt/engine/target/internal/template"
)

// These are the minimum lengths of a path segment that is treated as a token.
const (
	minHintedTokenLength    = 8  // applies after a segment such as "hooks" or "token"
	minMixedCaseTokenLength = 20 // applies to a segment with both upper- and lower-case letters
	minHexTokenLength       = 32 // applies to a segment whose letters have one case
)

var (
	// urlPartsPattern captures the userinfo and the path of a URL.
	urlPartsPattern     = regexp.MustCompile(`^(?:[^/?#]*://)?(?:([^/?#]+)@)?[^/?#]*([^?#]*)`)
	tokenSegmentPattern = regexp.MustCompile(`^[\w.~=-]+$`)
	// serviceTokenPattern matches the token in the path of a Slack webhook or a Telegram bot.
	serviceTokenPattern = regexp.MustCompile(`/services/T[A-Z0-9]+/B[A-Z0-9]+/([^/]+)|/bot\d+:([^/]+)`)
)

// FindURLCredentials returns the credentials in the user, path and query of a URL, which may lack a scheme or a host.
func FindURLCredentials(url string) []Match {
	return MergeMatches(findUserinfoAndPathCredentials(url), FindCredentials(url))
}

// RedactURL returns url with each credential replaced by [Mask]. Placeholders are retained.
func RedactURL(url string) string {
	return ReplaceMatches(url, FindURLCredentials(url), func(_, value string) string {
		if template.PlaceholderPattern.FindString(value) == value {
			return value
		}
		return Mask
	})
}

// findUserinfoAndPathCredentials returns the credentials in the userinfo and path of url.
func findUserinfoAndPathCredentials(url string) (matches []Match) {
	loc := urlPartsPattern.FindStringSubmatchIndex(url)
	if loc[2] >= 0 {
		matches = ShiftMatches(FindUserinfoPassword(url[loc[2]:loc[3]]), loc[2])
	}
	return append(matches, ShiftMatches(findPathTokens(url[loc[4]:loc[5]]), loc[4])...)
}

func findPathTokens(path string) (matches []Match) {
	for _, loc := range serviceTokenPattern.FindAllStringSubmatchIndex(path, -1) {
		matches = append(matches, Match{"token", max(loc[2], loc[4]), loc[1]})
	}
	offset, hasHint := 0, false
	for segment := range strings.SplitSeq(path, "/") {
		name, _, _ := strings.Cut(segment, ";")
		if isTokenSegment(name, hasHint) {
			matches = append(matches, Match{"token", offset, offset + len(name)})
		}
		hasHint = hasHint || IsCredentialName(name) || strings.Contains(strings.ToLower(name), "hook")
		offset += len(segment) + len("/")
	}
	return matches
}

// isTokenSegment reports whether a path segment looks randomly generated, unlike a slug, a number or a
// camel-case name. hasHint indicates that an earlier segment suggests a credential; without it, a UUID
// is treated as a resource ID.
func isTokenSegment(segment string, hasHint bool) bool {
	if len(segment) < minHintedTokenLength || !tokenSegmentPattern.MatchString(segment) {
		return false
	}
	parts := strings.FieldsFunc(segment, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	hasRandomPart := func(minLength int) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return len(part) >= minLength && looksRandom(part) })
	}
	isMixedCase := strings.ContainsFunc(segment, unicode.IsUpper) && strings.ContainsFunc(segment, unicode.IsLower)
	return hasHint && hasRandomPart(minHintedTokenLength) || hasRandomPart(minHexTokenLength) ||
		isMixedCase && len(segment) >= minMixedCaseTokenLength && hasRandomPart(minMixedCaseTokenLength/2)
}

// looksRandom reports whether word has letters and at least two digits, or changes case at half of its letters.
func looksRandom(word string) bool {
	var digitCount, caseChanges int
	for i, r := range word {
		if unicode.IsDigit(r) {
			digitCount++
		} else if i > 0 && unicode.IsUpper(r) != unicode.IsUpper(rune(word[i-1])) {
			caseChanges++
		}
	}
	return digitCount >= 2 && digitCount < len(word) || len(word) >= minMixedCaseTokenLength && 2*caseChanges >= len(word)
}
