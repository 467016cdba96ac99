package scenarios

import (
	"strings"
	"testing"
)

func TestResolveRejectsInvalidQuestionsAndGoals(t *testing.T) {
	const question = "ask = 'Well?'\nchoices = ['Yes', 'No']\n"
	for text, expected := range map[string]string{
		question + "[[step]]":                      ":2: ask is part of a question, which needs all of",
		question + "answer = 'c'\n[[step]]":        `:4: answer "c" is not one of the 2 choices`,
		question + "answer = 'a'":                  ":2: ask needs a [[step]] after it",
		"choices = ['1', '2', '3', '4', '5']":      "over the limit of 4 choices",
		"[[step]]\nat = '1s'\nthen = 'So.'":        ":4: then is for steps that wait for a key",
		"then = '{nothing}'":                       "not a metric of a pace scenario",
		"point = 'heat'":                           `point "heat" is not`,
		"view = 'race'":                            `view "race" is not loops or debt`,
		"knobs = 'batch'":                          `knobs "batch" is not`,
		"goals = 'Be quick'":                       "is not a description, a colon",
		"goals = 'Quick: {time} < soon'":           "does not end in a number",
		"goals = 'Quick: {time} < 200'":            "wrong unit: {time} is a time, such as 150ms",
		"goals = 'Few: {catch-up.skipped} < 2s'":   "is a number with no unit",
		"goals = 'Fast: {catch-up.achieved} > 5%'": "is a rate",
		"goals = 'Quick: {tim} < 1s'":              "though {time} is",
		"goals = 'Quick: {time} < 1s'\n[[step]]\n": "cannot be combined with a step that waits",
	} {
		sc, err := Parse("a.toml", []byte("kind = 'pace'\n"+text))
		if err == nil {
			_, err = sc.Resolve()
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: actual %v, expected %s", text, err, expected)
		}
	}
}

func TestSavedTourScenesResolve(t *testing.T) {
	for _, name := range TourSceneNames() {
		s := MustResolveBuiltin(name)
		for appliedCount := range len(s.ManualSteps) + 1 {
			mustResolveText(t, s.ReplayScenario(s.AutoplaySteps()[1:appliedCount+1], s.ManualSteps[appliedCount:], 0).TOML())
		}
	}
}
