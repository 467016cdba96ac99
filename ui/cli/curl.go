package cli

import (
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/cli/command"
)

// curlKeyword starts a pasted curl command line, as in takt curl URL or takt run curl URL.
const curlKeyword = "curl"

// enableCurlSyntax configures spec to accept a pasted curl command line as its arguments.
func (o *options) enableCurlSyntax(spec *command.Spec) {
	// These flags affect only curl's own output, so they are accepted and ignored.
	for name, shorthand := range map[string]string{"silent": "s", "show-error": "S", "include": "i", "verbose": "v"} {
		flag := newBoolFlag(name, "", new(bool))
		flag.Shorthand, flag.IsHidden = shorthand, true
		spec.Flags = append(spec.Flags, flag)
	}
	const noRedirects = "redirects are not followed, so give the final URL"
	spec.UnsupportedFlags = map[string]string{"-L": noRedirects, "--location": noRedirects}
	spec.RewriteOperands = func(operands []string) []string { return o.escapeCurlURL(o.trimCurlKeyword(operands)) }
}

// isParsingCurl reports whether the flag being parsed for spec belongs to a pasted curl command line.
func (o *options) isParsingCurl(spec *command.Spec) bool {
	operands := spec.ParsedOperands()
	acceptsCurl := spec.RewriteOperands != nil
	return o.isAfterCurl || acceptsCurl && len(operands) > 0 && operands[0] == curlKeyword
}

// trimCurlKeyword removes a leading "curl" from operands if there is also a target. Otherwise "curl" is a host name.
func (o *options) trimCurlKeyword(operands []string) []string {
	if len(operands) > 0 && operands[0] == curlKeyword && (len(operands) > 1 || o.scenarioValues.Has("target")) {
		o.isAfterCurl = true
		return operands[1:]
	}
	return operands
}

// escapeCurlURL returns the remaining operands of a curl command line. A URL that contains placeholder syntax is escaped
// and moved from operands to o.values.
func (o *options) escapeCurlURL(operands []string) []string {
	if !o.isAfterCurl || len(operands) != 1 || o.scenarioValues.Has("target") {
		return operands
	}
	if url := kinds.Keys.Lookup("target").EscapeCurlValue(schema.Value{Key: "target", Text: operands[0]}); url.Text != operands[0] {
		o.scenarioValues = append(o.scenarioValues, url)
		return nil
	}
	return operands
}
