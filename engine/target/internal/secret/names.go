package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// credentialSubstrings indicate a credential anywhere in a name.
	credentialSubstrings = []string{
		"authoriz", "cookie", "token", "secret", "passw", "passphrase", "passcode", "pwd", "credential", "session", "sessid",
		"signature", "csrf", "xsrf", "jwt", "apikey", "accesskey", "privatekey",
	}
	// credentialSuffixes indicate a credential only as the last word of a name.
	credentialSuffixes = []string{"key", "sig", "pass", "pw", "sid", "pin", "otp", "cvv", "cvc"}

	// metadataSuffixes are the last words of names that only describe a credential, as in token_type.
	metadataSuffixes = []string{"type", "file", "path", "dir", "sock", "count", "ttl", "timeout", "authenticate"}
	// nonSecretKeyPrefixes are the words before "key" in names that are not credentials, such as Idempotency-Key.
	nonSecretKeyPrefixes = []string{"idempotency", "sort", "partition", "cache", "public", "primary", "foreign", "routing"}

	nameWordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// IsCredentialName reports whether a header, field or column of this name is likely to hold a credential.
// The name may be in camel case, or nested as in user[password].
func IsCredentialName(name string) bool {
	if decoded, err := url.QueryUnescape(name); err == nil {
		name = decoded
	}
	var last, previous string
	for _, word := range nameWordPattern.FindAllString(name, -1) {
		previous, last = last, strings.ToLower(word)
	}
	name = strings.ToLower(name)
	if slices.Contains(metadataSuffixes, last) || strings.HasPrefix(name, "access-control-") {
		return false
	}
	return slices.Contains(credentialSuffixes, last) && !slices.Contains(nonSecretKeyPrefixes, previous) ||
		slices.ContainsFunc(credentialSubstrings, func(part string) bool { return strings.Contains(name, part) }) ||
		strings.Count(name, "auth") > strings.Count(name, "autho") // excludes "author"
}

var authSchemes = []string{"basic", "bearer", "token", "digest", "apikey"}

// trimAuthScheme returns a header's value without a leading scheme such as "Bearer ".
func trimAuthScheme(value string) string {
	word, rest, hasSpace := strings.Cut(value, " ")
	if !hasSpace || !slices.Contains(authSchemes, strings.ToLower(word)) {
		return value
	}
	return strings.TrimLeft(rest, " ")
}
