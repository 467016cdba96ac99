package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/takt/takt/engine/target/internal/template"
)

// A Match locates a credential at text[Start:End]. The Find functions return matches that are non-empty,
// non-overlapping and in ascending order.
type Match struct {
	Name       string // the field or header name, or a generic name such as "password"
	Start, End int
}

// ReplaceMatches returns text with each of matches replaced by the result of replace.
func ReplaceMatches(text string, matches []Match, replace func(name, value string) string) string {
	var replaced strings.Builder
	start := 0
	for _, m := range matches {
		replaced.WriteString(text[start:m.Start] + replace(m.Name, text[m.Start:m.End]))
		start = m.End
	}
	return replaced.String() + text[start:]
}

// ShiftMatches adds offset to the positions of matches, in place.
func ShiftMatches(matches []Match, offset int) []Match {
	for i := range matches {
		matches[i].Start += offset
		matches[i].End += offset
	}
	return matches
}

// MergeMatches concatenates and sorts lists, and drops each match that is empty or overlaps an earlier
// or longer one.
func MergeMatches(lists ...[]Match) (merged []Match) {
	matches := slices.Concat(lists...)
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	end := 0
	for _, m := range matches {
		if m.Start >= end && m.End > m.Start {
			merged = append(merged, m)
			end = m.End
		}
	}
	return merged
}

var (
	headerLinePattern   = regexp.MustCompile(`(?m)^(?:[<>] )?([\w-]+: [^\r\n]+)`) // curl -v prefixes each header with < or >
	absoluteURLPattern  = regexp.MustCompile(`\w://[^\s"'<>]+`)
	absolutePathPattern = regexp.MustCompile(`(?:^|[\s"'=])(/[^\s"'<>]+)`)

	// namedValuePatterns match an XML element, a multipart field and an HTML input. Their groups are the
	// name and the value.
	namedValuePatterns = []*regexp.Regexp{
		regexp.MustCompile(`<(?:\w+:)?([\w.-]+)(?:\s[^<>]*)?>\s*([^<\s][^<]*)</`),
		regexp.MustCompile(`; name="([^"\r\n]+)"\r?\n(?:[^\r\n]+\r?\n)*\r?\n([^\r\n]+)`),
		regexp.MustCompile(`\bname="([^"\r\n]+)"[^<>\r\n]*? (?:value|content)="([^"]+)`),
	}
	// tokenPattern matches credentials that are recognizable without a name: a JWT, a bearer token or a
	// PEM private key.
	tokenPattern = regexp.MustCompile(`\b(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)|\bBearer ([\w.~+/-]*\d[\w.~+/=-]{6,})|` +
		`(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?)`)
)

// FindCredentials returns the credentials in text of any format, such as an HTTP message, a body or an error message.
func FindCredentials(text string) []Match {
	matches := findCredentialFields(text)
	for _, loc := range headerLinePattern.FindAllStringSubmatchIndex(text, -1) {
		matches = append(matches, ShiftMatches(findCredentialHeaderValue(text[loc[2]:loc[3]]), loc[2])...)
	}
	for _, loc := range absoluteURLPattern.FindAllStringIndex(text, -1) {
		matches = append(matches, ShiftMatches(findUserinfoAndPathCredentials(text[loc[0]:loc[1]]), loc[0])...)
	}
	for _, loc := range absolutePathPattern.FindAllStringSubmatchIndex(text, -1) {
		matches = append(matches, ShiftMatches(findUserinfoAndPathCredentials(text[loc[2]:loc[3]]), loc[2])...)
	}
	for _, pattern := range namedValuePatterns {
		for _, loc := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if name := text[loc[2]:loc[3]]; IsCredentialName(name) {
				matches = append(matches, Match{name, loc[4], loc[5]})
			}
		}
	}
	for _, loc := range tokenPattern.FindAllStringSubmatchIndex(text, -1) {
		matches = append(matches, Match{"token", max(loc[2], loc[4], loc[6]), loc[1]}) // unmatched groups are at -1
	}
	return MergeMatches(matches)
}

// FindHeaderCredentials returns the credentials in a header line of the form "Name: value".
func FindHeaderCredentials(line string) []Match {
	return MergeMatches(findCredentialHeaderValue(line), FindCredentials(line))
}

// findCredentialHeaderValue returns the value of a header whose name suggests a credential.
func findCredentialHeaderValue(line string) []Match {
	name, value, _ := strings.Cut(strings.TrimRight(line, " \t"), ":")
	end := len(name) + len(":") + len(value)
	value = strings.TrimLeft(value, " \t")
	start := end - len(value)
	switch {
	case value == "" || !IsCredentialName(name):
		return nil
	case strings.EqualFold(name, "Cookie"):
		return ShiftMatches(FindCookieCredentials(value), start)
	case strings.EqualFold(name, "Set-Cookie"): // the name and the attributes are public
		pair, _, _ := strings.Cut(value, ";")
		return []Match{{"cookie", start + strings.IndexByte(pair, '=') + 1, start + len(pair)}}
	}
	return []Match{{name, end - len(trimAuthScheme(value)), end}}
}

// FindCookieCredentials returns one match for all of a cookie list such as "a=1; b=2". If text has placeholders,
// it returns a match for each cookie's value instead.
func FindCookieCredentials(text string) (matches []Match) {
	if !template.PlaceholderPattern.MatchString(text) {
		return MergeMatches([]Match{{"cookie", 0, len(text)}})
	}
	offset := 0
	for cookie := range strings.SplitSeq(text, ";") {
		matches = append(matches, Match{"cookie", offset + strings.IndexByte(cookie, '=') + 1, offset + len(cookie)})
		offset += len(cookie) + len(";")
	}
	return MergeMatches(matches)
}

// FindUserinfoPassword returns the password in USER:PASSWORD. A user with no password is treated as a token.
func FindUserinfoPassword(text string) []Match {
	user, password, _ := strings.Cut(text, ":")
	if password == "" {
		return MergeMatches([]Match{{"password", 0, len(user)}})
	}
	return []Match{{"password", len(user) + len(":"), len(text)}}
}
