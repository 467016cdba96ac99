package target

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/target/feed"
	"github.com/takt/takt/engine/target/internal/response"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/target/internal/template"
)

// maxCredentialScanBytes is the length of the prefix of a request that is searched for credentials.
const maxCredentialScanBytes = 2 * response.MaxTranscriptBytes

// columnMarkerPattern matches the result of formatColumnMarker.
var columnMarkerPattern = regexp.MustCompile(`taktcolumn(\d+)x`)

// formatColumnMarker returns a sentinel that replaces the value of a feed column and that no encoding changes.
func formatColumnMarker(column int) string { return fmt.Sprintf("taktcolumn%02dx", column) }

// collectCredentials records the constant credentials of the requests, and the feed columns that hold credentials. It
// must be called after the last request has been added.
func (b *targetBuilder) collectCredentials() {
	markers := make([]string, len(b.scope.Columns))
	for column, name := range b.scope.Columns {
		markers[column] = formatColumnMarker(column)
		if secret.IsCredentialName(name) {
			b.credentialColumns = append(b.credentialColumns, column)
		}
	}
	item := template.Item{Row: feed.NewRow(markers...)}
	for _, r := range b.target.requests[:min(len(b.target.requests), rule.MaxGroups)] {
		for _, value := range findRequestCredentials(r.render(item)) {
			if !b.scope.IsGenerated(value, item) {
				b.addCredential(value)
			}
		}
	}
	collect := func(_, value string) (variable string) {
		b.addCredential(template.PlaceholderPattern.ReplaceAllStringFunc(value, func(placeholder string) string {
			if column := slices.IndexFunc(b.scope.Columns, func(name string) bool { return placeholder == "{feed."+name+"}" }); column >= 0 {
				return markers[column]
			}
			return ""
		}))
		return ""
	}
	// These calls replace nothing, so they cannot fail.
	_, _ = replaceCredentials(input.Exec, b.config.Exec, collect)
	_, _ = replaceCredentials(input.Command, b.config.Command, collect)
	for _, r := range b.config.Requests {
		_, _ = replaceCredentials(input.Command, r.Command, collect)
	}
}

func findRequestCredentials(request []byte) []string {
	return secret.FindRequestCredentials(string(request[:min(len(request), maxCredentialScanBytes)]))
}

// addCredential records the constant parts of value as secrets. Each feed column whose marker occurs in value is added
// to b.credentialColumns.
func (b *targetBuilder) addCredential(value string) {
	for _, marker := range columnMarkerPattern.FindAllStringSubmatch(value, -1) {
		if column, _ := strconv.Atoi(marker[1]); column < len(b.scope.Columns) && !slices.Contains(b.credentialColumns, column) {
			b.credentialColumns = append(b.credentialColumns, column)
		}
	}
	for _, constant := range columnMarkerPattern.Split(template.Unescape(value), -1) {
		if len(constant) >= secret.MinCredentialLength {
			b.target.meter.Secrets.Add(constant)
		}
	}
}

// newRedactor returns a redactor for the request and response of item.
func (b *targetBuilder) newRedactor(item template.Item) *secret.Redactor {
	redactor := &secret.Redactor{SharedSecrets: &b.target.meter.Secrets, IsPublic: func(value string) bool { return b.scope.IsGenerated(value, item) }}
	for _, column := range b.credentialColumns {
		value, _ := item.Row.Value(column)
		redactor.AddSecret(string(value[:min(len(value), maxCredentialScanBytes)]))
	}
	return redactor
}

// withLazyCredentials returns a copy of checker that searches its request for credentials on demand.
// This bounds the memory for a targets file with a token in each of many requests.
func (b *targetBuilder) withLazyCredentials(checker *response.Checker, render func(template.Item) []byte) *response.Checker {
	lazy := *checker
	lazy.NewRedactor = func(item template.Item) *secret.Redactor {
		redactor := b.newRedactor(item)
		for _, value := range findRequestCredentials(render(item)) {
			redactor.AddSecret(value)
		}
		return redactor
	}
	return &lazy
}
