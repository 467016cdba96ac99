package kinds

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
)

// requestKeys holds the benchmark's keys that select the target and build its requests, in the order of --help.
var requestKeys = schema.Table{
	{
		Name: "target", Example: "http://127.0.0.1:8080/", OperandName: "the target",
		ValueType: schema.StringType, Scope: schema.ScopeTopLevel | schema.ScopeRequest, IsSecret: true, OverriddenKeys: []string{"exec", "targets"}, Parse: parseTarget,
	},
	{
		Name: "exec", Example: "./job.sh {n}", Help: "run this shell command for each item",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopeFixed, IsSecret: true, RunsShell: true,
		OverriddenKeys: []string{"target", "targets"}, Validate: newMutualExclusionValidator("target"),
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Exec }),
	},
	{
		Name: "command", Example: "RPUSH jobs {n}", Help: "the Redis command; PING if none",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, IsSecret: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Command }),
	},
	{
		Name: "method", Shorthand: "X", Example: "PUT", Help: "the HTTP method; GET, or POST with a body",
		Choices: []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"},
		Group:   schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordValue,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Method }),
	},
	{
		Name: "header", Shorthand: "H", Example: "Accept: text/plain", Help: "an HTTP header, or @ and a file of them; repeat for more",
		Group: schema.GroupRequest, ValueType: schema.ListType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, ListEntryID: parseHeaderName,
		IsSecret: true, WarnOnShellVariables: true, PathSyntax: schema.InputPathAfterAt, RecordingPolicy: schema.RecordHeaderName,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).Headers }),
	},
	{
		Name: "data", Shorthand: "d", Example: "@body.json", Help: "the HTTP body, or @ and a file that holds it, or @- for standard input; repeats are joined with &",
		Group: schema.GroupRequest, ValueType: schema.ListType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, Validate: rejectDurationAsBody,
		IsSecret: true, PathSyntax: schema.InputPathAfterAt, PipePolicy: schema.InlinePipe, RecordingPolicy: schema.RecordPresence,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).Data }),
	},
	{
		Name: "data-raw", Example: "@ann", Help: "a literal body: no placeholders, and @ names no file",
		Group: schema.GroupRequest, ValueType: schema.ListType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget,
		IsSecret: true, IsLiteral: true, RecordingPolicy: schema.RecordPresence,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).RawData }),
	},
	{
		Name: "data-binary", Example: "@body.bin", Help: "--data with no placeholders", AliasOf: "data",
		Group: schema.GroupRequest, ValueType: schema.ListType, Scope: schema.ScopeFlag, IsSecret: true, IsLiteral: true, PathSyntax: schema.InputPathAfterAt,
	},
	{
		Name: "cookie", Shorthand: "b", Example: "theme=dark", Help: "a cookie to send; repeat for more",
		Group: schema.GroupRequest, ValueType: schema.ListType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget,
		IsSecret: true, WarnOnShellVariables: true, RecordingPolicy: schema.RecordPresence,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).Cookies }),
	},
	{
		Name: "user", Shorthand: "u", Example: "ann:{env.PASSWORD}", Help: "basic authentication",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget,
		IsSecret: true, WarnOnShellVariables: true, RecordingPolicy: schema.RecordPresence,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).User }),
	},
	{
		Name: "user-agent", Shorthand: "A", Example: "probe/1", Help: "the User-Agent header",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, IsSecret: true, RecordingPolicy: schema.RecordPresence,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).UserAgent }),
	},
	{
		Name: "compressed", Example: "true", Help: "ask for compressed replies",
		Group: schema.GroupRequest, ValueType: schema.BoolType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordValue,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &targetConfigOf(d).Compressed }),
	},
	{
		Name: "url", Example: "http://127.0.0.1:8080/", Help: "the target, as curl takes it", AliasOf: "target",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopeFlag, IsSecret: true,
	},
	{
		Name: "globoff", Shorthand: "g", Example: "true", Help: "send a name in braces in the URL as it is",
		Group: schema.GroupRequest, ValueType: schema.BoolType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &targetConfigOf(d).AllowAnyBraces }),
	},
	insecureKey, caCertKey, clientCertKey, clientKeyFileKey,
	{
		Name: "resolve", Example: "api.test:443:127.0.0.1", Help: "connect to these comma-separated addresses for that host and port",
		Group: schema.GroupConnection, ValueType: schema.ListType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).Resolve }),
	},
	{
		Name: "unix-socket", Example: "app.sock", Help: "connect to this socket, and not to the URL's host",
		Group: schema.GroupConnection, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, PathSyntax: schema.InputPath,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).UnixSocket }),
	},
	{
		Name: "http2", Example: "true", Help: "speak HTTP/2",
		Group: schema.GroupConnection, ValueType: schema.BoolType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordValue,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &targetConfigOf(d).HTTP2 }),
	},
	{
		Name: "timeout", Example: "5s", Help: "the longest that one item may take, body included",
		Group: schema.GroupConnection, Scope: schema.ScopeFixed, RecordingPolicy: schema.RecordValue,
		Parse: schema.DurationParser(time.Microsecond, schema.MaxWaitDuration, func(d *schema.Draft) *time.Duration { return &targetConfigOf(d).Timeout }),
	},
	{Name: "name", Example: "search", ValueType: schema.StringType, Scope: schema.ScopeRequest, Parse: schema.StringParser(func(d *schema.Draft) *string { return &d.Request.Name })},
	{Name: "weight", Example: "2", Scope: schema.ScopeRequest, Parse: schema.IntegerParser(1, rule.MaxTotalWeight, func(d *schema.Draft, n int64) { d.Request.Weight = int(n) })},
	{
		Name: "path", Example: "/search?q={feed.name}", ValueType: schema.StringType, Scope: schema.ScopeRequest, IsSecret: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &d.Request.Path }),
	},
}

// parseTarget parses an address, "noop" or "sleep:DURATION". An explicit work key overrides that duration.
func parseTarget(d *schema.Draft, text string) error {
	options := runOptionsOfDraft(d)
	durationText, isSleep := strings.CutPrefix(text, sleepPrefix)
	switch {
	case isSleep:
		duration, err := schema.ParseDuration(durationText, 0, schema.MaxWorkDuration)
		if err != nil {
			return fmt.Errorf("has a time that %w, as in sleep:25ms", err)
		}
		if !d.ExplicitValues.Has(workKey.Name) {
			d.Work = duration
		}
		options.SyntheticTarget = text
	case text == noopTarget:
		d.Work = 0
		options.SyntheticTarget = text
	case text == "":
		return errors.New("is empty")
	default:
		options.Target.Address = text
	}
	return nil
}

// parseHeaderName returns the lower-case name of a header in curl's syntax.
func parseHeaderName(header string) string {
	name, _, _ := strings.Cut(header, ":")
	return schema.Normalize(strings.TrimSuffix(name, ";"))
}

var durationPattern = regexp.MustCompile(`^(\d+(\.\d+)?(ms|s|m|h))+$`)

// rejectDurationAsBody rejects a flag such as -d 30s, which sets the duration in wrk and similar tools.
func rejectDurationAsBody(_ *schema.Key, v schema.Value, _ *schema.Draft) error {
	if v.File == "" && durationPattern.MatchString(v.Text) {
		return fmt.Errorf("-d is the request's body, as in curl; did you mean --duration %s? To send that text, use -d @FILE", v.Text)
	}
	return nil
}
