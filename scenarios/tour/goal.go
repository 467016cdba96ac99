package tour

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/takt/takt/scenarios/metric"
)

// MaxGoals is the maximum number of goals in a [Challenge].
const MaxGoals = 5

// A Challenge is a set of goals that the user meets by adjusting knobs.
type Challenge struct {
	Goals  []Goal
	Knobs  []string          // the keys of the only knobs to show; empty means the screen's default knobs
	Labels map[string]string // custom knob labels, by key
}

// A Goal is a bound on one metric.
type Goal struct {
	Description string // may contain placeholders
	MetricName  string
	Operator    string // <, <=, =, >= or >
	Bound       metric.Value
}

var goalPattern = regexp.MustCompile(`^(.+): ?(\{[\w.-]+\}) ?(<=|>=|<|>|=) ?(\S+)$`)

// ParseGoal parses text of the form "DESCRIPTION: {METRIC} OPERATOR BOUND". The caller prefixes an error message with
// text.
func ParseGoal(text string) (Goal, error) {
	match := goalPattern.FindStringSubmatch(ToSingleLine(text))
	if match == nil {
		return Goal{}, errors.New("is not a description, a colon, a {metric}, one of < <= = >= > and a value")
	}
	bound, ok := metric.Parse(match[4])
	if !ok {
		return Goal{}, errors.New("does not end in a number, a time, a rate, a percentage or a sum of money")
	}
	names := ListMetricNames(match[2])
	if len(names) == 0 {
		return Goal{}, errors.New("names no metric")
	}
	return Goal{Description: match[1], MetricName: names[0], Operator: match[3], Bound: bound}, nil
}

// ValidateUnit returns an error if g.Bound can never be compared with a metric of the given unit. A bound of zero needs
// no unit. The caller prefixes the message with the goal.
func (g Goal) ValidateUnit(unit metric.Unit) error {
	switch {
	case unit == 0:
		return fmt.Errorf("names {%s}, which cannot be a goal", g.MetricName)
	case unit&g.Bound.Unit != 0, g.Bound.Unit == metric.Dimensionless && g.Bound.Number == 0:
		return nil
	}
	return fmt.Errorf("has the wrong unit: {%s} is %s", g.MetricName, unit)
}

// IsMetBy reports whether value is within g.Bound, which is false for an undefined value. It returns an error if value
// and g.Bound are both nonzero and have different units.
func (g Goal) IsMetBy(value metric.Value) (bool, error) {
	switch {
	case value.Unit == 0:
		return false, nil
	case value.Unit != g.Bound.Unit && value.Number != 0 && g.Bound.Number != 0:
		return false, fmt.Errorf("%s cannot be compared with %s", value.Text, g.Bound.Text)
	}
	switch value.Compare(g.Bound) {
	case -1:
		return g.Operator == "<" || g.Operator == "<=", nil
	case +1:
		return g.Operator == ">" || g.Operator == ">=", nil
	}
	return g.Operator != "<" && g.Operator != ">", nil
}
