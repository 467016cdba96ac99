package target

import (
	"strings"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/target/internal/secret"
	"github.com/takt/takt/engine/target/internal/template"
)

// An expandedAddress is a URL in which the {env.NAME} placeholders before the path have been expanded.
type expandedAddress struct {
	scheme      string // lower case; empty if the URL has none
	afterScheme string // the text after "://"

	// redactedURL is the unexpanded URL without credentials. A label shows this URL in place of any part that contains a
	// variable's value.
	redactedURL     string // safe to display
	hasHostVariable bool   // the scheme, host or port contains a variable
	hasPathVariable bool   // the path or query contains a variable
}

// expandAddress expands the variables before the path of rawURL. Values in the user and password are
// percent-encoded. Values in the scheme and host are not, so that one variable can hold an entire URL.
func expandAddress(rawURL string, scope *template.Scope) (addr expandedAddress, err error) {
	expand := func(text string, encoding template.Encoding) string {
		return template.PlaceholderPattern.ReplaceAllStringFunc(text, func(placeholder string) string {
			if _, isEnv := template.ParseEnvName(placeholder); !isEnv || err != nil {
				return placeholder
			}
			var value string
			value, err = scope.Expand(placeholder, encoding)
			return value
		})
	}
	scheme, rest := cutScheme(rawURL)
	pathStart := strings.IndexAny(rest+"/", "/?#")
	hostStart := strings.LastIndexByte(rest[:pathStart], '@') + 1
	userinfo, host, path := rest[:hostStart], rest[hostStart:pathStart], rest[pathStart:]
	expanded := expand(userinfo, template.URL) + expand(host, template.Raw) + path
	if scheme != "" {
		expanded = expand(scheme, template.Raw) + "://" + expanded
	}
	addr.scheme, addr.afterScheme = cutScheme(expanded)
	addr.scheme = strings.ToLower(addr.scheme)
	addr.redactedURL = format.Printable(secret.RedactURL(format.MaskURL(rawURL)))
	addr.hasHostVariable = strings.Contains(scheme+host, "{env.")
	addr.hasPathVariable = strings.Contains(path, "{env.")
	return addr, err
}

// cutScheme splits url around "://". If url has no scheme, it returns "" and url.
func cutScheme(url string) (scheme, rest string) {
	scheme, rest, found := strings.Cut(url, "://")
	if !found || strings.ContainsAny(scheme, "/?#") {
		return "", url
	}
	return scheme, rest
}
