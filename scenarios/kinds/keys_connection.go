package kinds

import (
	"errors"
	"regexp"
	"strings"

	"github.com/takt/takt/engine/target"
	"github.com/takt/takt/scenarios/schema"
)

// connectionOptions is implemented by the options of each kind that connects to a server.
type connectionOptions interface {
	// targetConfig returns the configuration that the connection keys write to.
	targetConfig() *target.Config
}

func targetConfigOf(d *schema.Draft) *target.Config {
	return d.Options().(connectionOptions).targetConfig()
}

// The keys of every kind that connects to a server.
var (
	insecureKey = &schema.Key{
		Name: "insecure", Shorthand: "k", Example: "true", Help: "accept any certificate",
		Group: schema.GroupConnection, ValueType: schema.BoolType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordValue,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &targetConfigOf(d).Insecure }),
	}
	caCertKey = &schema.Key{
		Name: "cacert", Example: "ca.pem", Help: "trust the authorities in this PEM file",
		Group: schema.GroupConnection, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, PathSyntax: schema.InputPath,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).CACert }),
	}
	clientCertKey = &schema.Key{
		Name: "cert", Example: "client.pem", Help: "present the client certificate in this PEM file",
		Group: schema.GroupConnection, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, PathSyntax: schema.InputPath,
		RecordingPolicy: schema.RecordPresence,
		Parse:           schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Cert }),
	}
	clientKeyFileKey = &schema.Key{
		Name: "key", Example: "client.key", Help: "its private key, if that has a file of its own",
		Group: schema.GroupConnection, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget, PathSyntax: schema.InputPath,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Key }),
	}
	envKey = &schema.Key{
		Name: "env", Example: "TOKEN", Help: "let a file read this variable as {env.TOKEN}; repeat for more",
		Group: schema.GroupRequest, ValueType: schema.ListType, Scope: schema.ScopeFlag, IsSecret: true, IsEnvNameList: true,
		ListEntryID: strings.TrimSpace, Parse: parseVariableNames,
	}
)

func requireExternalTarget(c *schema.Config) error {
	if c.Mode != schema.External {
		return errors.New("needs " + c.Definition.TargetHint)
	}
	return nil
}

var variableNamePattern = regexp.MustCompile(`^\w+$`)

func parseVariableNames(d *schema.Draft, text string) error {
	for name := range strings.SplitSeq(text, ",") {
		if !variableNamePattern.MatchString(name) {
			return errors.New("takes the name of an environment variable, and not its value")
		}
		if err := d.LoadVariable(name); err != nil {
			return err
		}
	}
	return nil
}
