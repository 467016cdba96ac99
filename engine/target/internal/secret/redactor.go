package secret

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// MinCredentialLength is the minimum length, in bytes, of a credential that is masked wherever it occurs. Shorter values, such as
// the 1 in ?auth=1, would match unrelated text.
const MinCredentialLength = 4

// validationMessagePattern matches a validation message about a field, as in "password": "is too short".
var validationMessagePattern = regexp.MustCompile(`^\pL[\p{Ll}']*( [\p{Ll}']+)+\.?$`)

// A Redactor masks the credentials in one request and its response: known values, and those that [FindCredentials]
// locates. It is not safe for concurrent use.
type Redactor struct {
	SharedSecrets *Set // secrets common to all requests; read-only
	// IsPublic, if not nil, reports whether a value that [FindCredentials] locates should be left unmasked.
	IsPublic func(value string) bool

	requestSecrets Set // secrets of this request only
}

// AddSecret registers value as a secret to mask, unless it is shorter than [MinCredentialLength].
func (r *Redactor) AddSecret(value string) {
	if len(value) >= MinCredentialLength {
		r.requestSecrets.Add(value)
	}
}

// Redact returns the first limit bytes of text, with each complete or partial credential replaced by
// [Mask]. The credentials that it locates are also masked in later calls.
func (r *Redactor) Redact(text string, limit int) string {
	text = text[:min(len(text), limit+LookaheadBytes)]
	var matches []Match
	for _, m := range FindCredentials(text) {
		value := text[m.Start:m.End]
		if validationMessagePattern.MatchString(value) || r.IsPublic != nil && r.IsPublic(value) {
			continue
		}
		matches = append(matches, m)
		if len(value) >= matchWindowBytes {
			r.requestSecrets.Add(value)
		}
	}
	return r.maskSecrets(text, limit, matches)
}

// RedactKnownSecrets masks the known secrets in text, without searching for new ones. Use it on redacted text
// that has since been reformatted.
func (r *Redactor) RedactKnownSecrets(text string) string { return r.maskSecrets(text, len(text), nil) }

func (r *Redactor) maskSecrets(text string, limit int, matches []Match) string {
	isSecret := make([]bool, len(text))
	r.SharedSecrets.markSecretBytes(text, isSecret)
	r.requestSecrets.markSecretBytes(text, isSecret)
	for _, m := range matches {
		for i := m.Start; i < m.End; i++ {
			isSecret[i] = true
		}
	}
	var redacted []byte
	for i := range min(len(text), limit) {
		if !isSecret[i] {
			redacted = append(redacted, text[i])
		} else if i == 0 || !isSecret[i-1] {
			redacted = append(redacted, Mask...)
		}
	}
	return string(redacted)
}

// FindRequestCredentials returns the credential values in an HTTP request, including the decoded password of basic
// authentication.
func FindRequestCredentials(request string) (values []string) {
	for _, m := range FindCredentials(request) {
		value := request[m.Start:m.End]
		values = append(values, value)
		if strings.EqualFold(request[max(0, m.Start-len("Basic ")):m.Start], "Basic ") {
			user, _ := base64.StdEncoding.DecodeString(value)
			for _, password := range FindUserinfoPassword(string(user)) {
				values = append(values, string(user[password.Start:password.End]))
			}
		}
	}
	return values
}
