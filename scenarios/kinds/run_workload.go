package kinds

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
	"github.com/takt/takt/scenarios/schema"
)

const maxItemCount = 1_000_000_000_000_000

var (
	countKey = &schema.Key{
		Name: "count", Example: "1000", Help: "start exactly this many items", Group: schema.GroupLoad, Scope: schema.ScopeFixed, IsSingleRunOnly: true,
		Parse: schema.IntegerParser(1, maxItemCount, func(d *schema.Draft, n int64) { d.Count = n }),
	}
	gateKey = &schema.Key{
		Name: "fail-if", Example: "p99>200ms", Help: "exit 1 if: p99>200ms, errors>1%, rate<95%, search.p99>1s; repeat for more",
		Group: schema.GroupChecks, ValueType: schema.ListType, Scope: schema.ScopeFixed, ListEntryID: schema.Normalize, Parse: parseGate,
	}
)

// workloadKeys holds the benchmark's keys for input files, response checks, results and sharding, in the order of --help.
var workloadKeys = schema.Table{
	{
		Name: "targets", Example: "targets.txt", Help: "send the requests in this vegeta targets file, in turn",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopeFixed, OverriddenKeys: []string{"target", "exec"}, Validate: newMutualExclusionValidator("target"),
		PathSyntax: schema.InputPath, RecordingPolicy: schema.RecordBaseName,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Targets }),
	},
	{
		Name: "feed", Example: "users.csv", Help: "CSV or JSON lines, or - for standard input; {feed.COLUMN} is a value from each item's row",
		Group: schema.GroupRequest, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: requireExternalTarget,
		PathSyntax: schema.InputPath, PipePolicy: schema.AllowStdin, RecordingPolicy: schema.RecordBaseName,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).Feed }),
	},
	{
		Name: "expect-status", Example: "200,3xx", Help: "the statuses that succeed; those under 400 if none",
		Group: schema.GroupChecks, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordValue,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &targetConfigOf(d).ExpectStatus }),
	},
	{
		Name: "expect-body", Example: `"ok":true`, Help: "fail a reply that does not hold this text; repeat for more",
		Group: schema.GroupChecks, ValueType: schema.ListType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordPresence,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).ExpectBody }),
	},
	{
		Name: "reject-body", Example: `"errors"`, Help: "fail a reply that holds this text; repeat for more",
		Group: schema.GroupChecks, ValueType: schema.ListType, Scope: schema.ScopePerRequest, CheckApplicable: requireExternalTarget, RecordingPolicy: schema.RecordPresence,
		Parse: schema.ListParser(func(d *schema.Draft) *[]string { return &targetConfigOf(d).RejectBody }),
	},
	{
		Name: "warmup", Example: "5s", Help: "first send load for this long, and leave it out of the figures",
		Group: schema.GroupLoad, Scope: schema.ScopeFixed, CheckApplicable: checkWarmupRequirements, RecordingPolicy: schema.RecordValue,
		Parse: schema.DurationParser(0, schema.MaxWaitDuration, func(d *schema.Draft) *time.Duration { return &runOptionsOfDraft(d).Warmup }),
	},
	gateKey,
	{
		Name: "show-errors", Example: "true", Help: "report the first reply of each kind of failure",
		Group: schema.GroupResults, ValueType: schema.BoolType, Scope: schema.ScopeFixed, IsSingleRunOnly: true,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &runOptionsOfDraft(d).ShowErrors }),
	},
	{
		Name: "once", Example: "true", Help: "send each request once, and print it with its reply",
		Group: schema.GroupResults, ValueType: schema.BoolType, Scope: schema.ScopeFlag, CheckApplicable: checkOnceRequirements, IsSingleRunOnly: true,
		Parse: schema.BoolParser(func(d *schema.Draft) *bool { return &runOptionsOfDraft(d).SendOnce }),
	},
	{
		Name: "record", Example: "run.takt", Help: "write a recording to this new file",
		Group: schema.GroupResults, ValueType: schema.StringType, Scope: schema.ScopeFixed, CheckApplicable: checkRecordRequirements,
		PathSyntax: schema.OutputPath, OmitOnSave: true, IsSingleRunOnly: true,
		Parse: schema.StringParser(func(d *schema.Draft) *string { return &runOptionsOfDraft(d).RecordingPath }),
	},
	{
		Name: "shard", Example: "1/3", Help: "send only this part of the schedule: I/N is every Nth item; takt merge adds the parts up",
		Group: schema.GroupSharding, Scope: schema.ScopeFixed, CheckApplicable: checkShardRequirements, IsSingleRunOnly: true,
		Parse: func(d *schema.Draft, text string) (err error) {
			d.Shard, err = rule.ParseShard(text)
			return err
		},
	},
	{
		Name: "start-at", Example: "14:30:00", Help: "wait until this time: today's, RFC 3339 or Unix seconds",
		Group: schema.GroupSharding, Scope: schema.ScopeFixed, CheckApplicable: requireRealTime, OmitOnSave: true, IsSingleRunOnly: true,
		Parse: func(d *schema.Draft, text string) (err error) {
			runOptionsOfDraft(d).StartAt, err = parseWallClockTime(strings.TrimSpace(text), time.Now())
			return err
		},
	},
}

func parseGate(d *schema.Draft, text string) error {
	gate, err := trace.ParseGate(text)
	d.Gates = append(d.Gates, gate)
	return err
}

func requireRealTime(c *schema.Config) error {
	if c.IsSimulated() {
		return errors.New("needs a target, such as http://127.0.0.1:8080/")
	}
	return nil
}

func checkWarmupRequirements(c *schema.Config) error {
	if c.IsSimulated() && RunOptionsOf(c).Warmup > 0 {
		return errors.New("needs a target to warm up, such as http://127.0.0.1:8080/")
	}
	return nil
}

func checkOnceRequirements(c *schema.Config) error {
	if options := RunOptionsOf(c); options.SendOnce && options.RecordingPath != "" {
		return errors.New("and --record are mutually exclusive")
	}
	return requireExternalTarget(c)
}

func checkRecordRequirements(c *schema.Config) error {
	if c.IsSimulated() {
		return errors.New("needs a target to record, such as sleep:25ms")
	}
	return nil
}

func checkShardRequirements(c *schema.Config) error {
	switch {
	case c.IsSimulated():
		return requireRealTime(c)
	case c.Count > 0 && c.Count < c.Shard.Count:
		return fmt.Errorf("has %d shards, but count is %d; it must be at least the number of shards", c.Shard.Count, c.Count)
	case c.QPS > 0 && int64(c.QPS) < c.Shard.Count:
		return fmt.Errorf("has %d shards, but max-qps is %d; it must be at least the number of shards", c.Shard.Count, c.QPS)
	}
	return nil
}

// parseWallClockTime parses Unix seconds, an RFC 3339 time or a time of day. The zone and the date default to those of now.
func parseWallClockTime(text string, now time.Time) (time.Time, error) {
	if seconds, err := strconv.ParseFloat(strings.TrimPrefix(text, "@"), 64); err == nil && seconds > 0 && seconds < 1e11 {
		return time.UnixMicro(int64(seconds * 1e6)), nil
	}
	text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
	if !strings.Contains(text, "T") {
		text = now.Format(time.DateOnly) + "T" + text
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("is not a time of day, an RFC 3339 time or Unix seconds")
}

// ValidateStartTime returns an error if the start-at of c is before now or over a year after it.
// A late start is an error because shards that start at different times do not form one schedule.
func ValidateStartTime(c *schema.Config, now time.Time) error {
	startAt := RunOptionsOf(c).StartAt
	location := c.Values.Get("start-at").Location()
	switch delay := startAt.Sub(now); {
	case startAt.IsZero():
	case delay < 0:
		return fmt.Errorf("%s %s is in the past: it is now %s; give a later time, and check this machine's clock", location, startAt.Format(time.RFC3339), now.Format(time.RFC3339))
	case delay > schema.MaxRunDuration:
		return fmt.Errorf("%s %s is over a year away", location, startAt.Format(time.RFC3339))
	}
	return nil
}
