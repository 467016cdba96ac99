package secret

import (
	"regexp"
	"strings"
)

var (
	// fieldStartPattern matches a field up to its value. Its groups are the name, the name's closing
	// quote if it is quoted, and otherwise the separator.
	fieldStartPattern = regexp.MustCompile(`([\w.%\[\]-]+)(?:(\\*["'])\s*(?::|=>)\s*|(=| = |: ?))`)
	// openingQuotePattern allows backslashes, for JSON that is nested in a string.
	openingQuotePattern = regexp.MustCompile(`^\\*["']`)
	arrayPrefixPattern  = regexp.MustCompile(`^\s*[\[,]\s*`)
	jsonIntegerPattern  = regexp.MustCompile(`^\d+`)
	// numericSecretNamePattern matches the names of credentials that may be numbers, unlike counters
	// such as max_tokens.
	numericSecretNamePattern = regexp.MustCompile(`(?i)pass|secret|pin|otp|cv[vc]`)
)

// findCredentialFields returns the values of name=value, "name": "value" and name: "value" whose names suggest a credential.
func findCredentialFields(text string) (matches []Match) {
	for _, loc := range fieldStartPattern.FindAllStringSubmatchIndex(text, -1) {
		name, start := text[loc[2]:loc[3]], loc[1]
		isQuotedName := loc[4] >= 0
		isAssignment := !isQuotedName && text[loc[6]:loc[7]] == "="
		switch rest := text[start:]; {
		case !IsCredentialName(name):
		case isAssignment:
			length, offset := locateAssignedValue(text[:loc[0]], rest)
			matches = append(matches, Match{name, start + offset, start + offset + length})
		case isQuotedName && numericSecretNamePattern.MatchString(name) && jsonIntegerPattern.MatchString(rest):
			matches = append(matches, Match{name, start, start + len(jsonIntegerPattern.FindString(rest))})
		default:
			matches = append(matches, ShiftMatches(findQuotedStrings(name, rest), start)...)
		}
	}
	return matches
}

// findQuotedStrings returns the contents of the quoted string, or of each string of the array, at the start of text.
func findQuotedStrings(name, text string) (matches []Match) {
	isArray := strings.HasPrefix(text, "[")
	for offset := 0; offset < len(text); {
		if isArray {
			offset += len(arrayPrefixPattern.FindString(text[offset:]))
		}
		quote := openingQuotePattern.FindString(text[offset:])
		if quote == "" {
			break
		}
		start := offset + len(quote)
		end := start + findClosingQuote(text[start:], quote)
		matches = append(matches, Match{name, start, end})
		if !isArray {
			break
		}
		offset = end + len(quote)
	}
	return matches
}

// findClosingQuote returns the index of the first unescaped quote in text, or len(text) if the string is
// truncated.
func findClosingQuote(text, quote string) int {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i
		}
		if text[i] == '\\' {
			i += 2*len(quote) - 1 // an escape doubles in length at each level of nesting
		}
	}
	return len(text)
}

// locateAssignedValue returns the length and offset of the value at the start of rest, excluding any
// quotes. before is the text that precedes the field's name.
func locateAssignedValue(before, rest string) (length, offset int) {
	if quote := openingQuotePattern.FindString(rest); quote != "" {
		return findClosingQuote(rest[len(quote):], quote), len(quote)
	}
	line := before[strings.LastIndexByte(before, '\n')+1:]
	terminators := "&\r\n" // in a form, a value may have spaces and quotes
	if strings.ContainsAny(line, " \t\"'<") {
		terminators += " \t\"'<>\\"
		if end := strings.IndexAny(rest, terminators); end > 0 && rest[end-1] == ';' { // a cookie separator
			rest = rest[:end-1]
		}
	}
	if strings.Contains(line, "?") {
		terminators += "#"
	}
	if strings.HasSuffix(line, ";") { // a path parameter
		terminators += ";/?#"
	}
	if length = strings.IndexAny(rest, terminators); length < 0 {
		length = len(rest)
	}
	return length, 0
}
