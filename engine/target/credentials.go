package target

import (
	"regexp"
	"strings"

	"github.com/takt/takt/engine/input"
	"github.com/takt/takt/engine/target/internal/redistarget"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/target/internal/shelltarget"
	"github.com/takt/takt/engine/target/internal/template"
)

// FindEnvNames returns the NAME of each {env.NAME} placeholder in text.
func FindEnvNames(text string) (names []string) {
	for _, placeholder := range template.PlaceholderPattern.FindAllString(text, -1) {
		if name, isEnv := template.ParseEnvName(placeholder); isEnv {
			names = append(names, name)
		}
	}
	return names
}

// ExpandURLCredentials expands the {env.NAME} placeholders in the userinfo and the query of address.
// Other parts are unchanged, because they may be displayed.
func ExpandURLCredentials(address string, env map[string]string) string {
	scope := template.Scope{Env: env}
	expand := func(part string) string {
		if expanded, err := scope.Expand(part, template.URL); err == nil {
			return expanded
		}
		return part
	}
	userinfo := userinfoPattern.FindString(address)
	server, query, hasQuery := strings.Cut(address[len(userinfo):], "?")
	if hasQuery {
		server += "?" + expand(query)
	}
	return expand(userinfo) + server
}

var (
	userinfoPattern = regexp.MustCompile(`^(?:[^/?#]*://)?[^/?#]+@`)
	nonWordPattern  = regexp.MustCompile(`(?:%[[:xdigit:]]{2}|\W)+`)
)

// ReplaceCredentialsWithEnv returns a setting's text with {env.NAME} in place of each part that looks like a credential.
// getVariable returns the NAME for a value, given an upper-case suggestion. The error continues
// a sentence that starts with the setting's name, and means that a credential cannot be replaced.
func ReplaceCredentialsWithEnv(setting input.Setting, text string, getVariable func(suggestion, value string) string) (string, error) {
	return replaceCredentials(setting, text, func(name, value string) string {
		if template.PlaceholderPattern.MatchString(value) {
			return ""
		}
		return getVariable(strings.ToUpper(strings.Trim(nonWordPattern.ReplaceAllString(name, "_"), "_0123456789")), value)
	})
}

// replaceCredentials replaces each credential in a setting's text with {env.NAME}, where getVariable returns NAME. A
// credential is unchanged if getVariable returns "".
func replaceCredentials(setting input.Setting, text string, getVariable func(name, value string) string) (string, error) {
	replace := func(name, value string) string {
		if variable := getVariable(name, value); variable != "" {
			return "{env." + variable + "}"
		}
		return value
	}
	var matches []secret.Match
	switch {
	case setting == input.Exec:
		return shelltarget.ReplaceCredentials(text, getVariable)
	case setting == input.Command:
		return redistarget.ReplaceCredentials(text, replace), nil
	case setting == input.Target, setting == input.Redis:
		matches = secret.FindURLCredentials(text)
	case setting == input.Path: // the leading "/" keeps the first segment from being parsed as a host
		matches = secret.ShiftMatches(secret.FindURLCredentials("/"+text), -len("/"))
	case setting == input.Cookie:
		matches = secret.FindCookieCredentials(text)
	case setting == input.User:
		matches = secret.FindUserinfoPassword(text)
	case setting == input.RawData:
		matches = secret.FindCredentials(text)
	case strings.HasPrefix(text, "@"): // a file name
	case setting == input.Data:
		matches = secret.FindCredentials(text)
	case setting == input.Header:
		matches = secret.FindHeaderCredentials(text)
	}
	return secret.ReplaceMatches(text, matches, replace), nil
}
