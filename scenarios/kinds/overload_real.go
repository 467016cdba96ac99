package kinds

import (
	"context"
	"errors"

	"github.com/takt/takt/engine"
	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/job"
	"github.com/takt/takt/engine/lesson/overload"
	"github.com/takt/takt/engine/lesson/overload/loopback"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
)

var realKey = &schema.Key{
	Name: "real", Example: "true", Help: "run the clients and the server over HTTP on loopback, in real time",
	Group: schema.GroupConnection, ValueType: schema.BoolType, Scope: schema.ScopeFixed,
	Parse: schema.ChoiceParser(schema.BoolNames, func(d *schema.Draft, i int) {
		d.Mode = []schema.Mode{schema.Simulation, schema.External}[i]
	}),
}

func startOverload(ctx context.Context, _ *schema.Config, plan engine.Plan) (job.Job, error) {
	network, err := loopback.Listen()
	if err != nil {
		return nil, err
	}
	return job.StartOverload(ctx, plan, network), nil
}

func validateOverloadRate(c *schema.Config, rate rule.Rate) error {
	if c.HasExternalTarget() && rate.PerSecond() > overload.MaxRealRate {
		return errors.New("is over the limit for --real, " + format.Rate(overload.MaxRealRate))
	}
	return nil
}
