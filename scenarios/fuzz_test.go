package scenarios

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt/engine/format"
	"github.com/takt/takt/engine/lesson/poll"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/scenarios/tour"
)

func FuzzShard(f *testing.F) {
	for _, text := range []string{"1/3", " 1000 / 1000", "0/0", "-9223372036854775808/2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Scenario{Kind: kinds.Run, Values: parseFlags("target=noop", "shard="+text)}.Resolve()
		if err != nil {
			assertPrintableLine(t, err)
			return
		}
		if reparsed, _ := rule.ParseShard(s.Shard.String()); reparsed != s.Shard || !reparsed.IsValid() {
			t.Errorf("%q is %+v, and then %+v", text, s.Shard, reparsed)
		}
	})
}

func FuzzStartAt(f *testing.F) {
	for _, text := range []string{"14:30", "2031-01-02 03:04:05+0100", "2031-01-02t03:04:05.5z", "@1900000000.25", "0001-01-01T00:00:01Z"} {
		f.Add(text)
	}
	now := time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Scenario{Kind: kinds.Run, Values: parseFlags("target=noop", "start-at="+text)}.Resolve()
		if err == nil {
			err = kinds.ValidateStartTime(&s.Config, now)
		}
		if err != nil {
			assertPrintableLine(t, err)
			return
		}
		if wait := runOptionsOf(s).StartAt.Sub(now); !runOptionsOf(s).StartAt.IsZero() && (wait < 0 || wait > schema.MaxRunDuration) {
			t.Errorf("%q waits for %v", text, wait)
		}
	})
}

func FuzzPrice(f *testing.F) {
	for _, text := range []string{"0.40/M", "$1", "off", "1e-320", "-0", "Inf"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Scenario{Kind: kinds.Poll, Values: parseFlags("price=" + text)}.Resolve()
		if err != nil {
			assertPrintableLine(t, err)
			return
		}
		if !(poll.ConfigOf(s.Knobs).Price >= 0 && poll.ConfigOf(s.Knobs).Price <= 1_000_000) {
			t.Errorf("%q is a price of %v", text, poll.ConfigOf(s.Knobs).Price)
		}
	})
}

func FuzzGoal(f *testing.F) {
	for _, text := range []string{"Quick: {predicted.pickup} <= 150ms", "Cheap:{predicted.bill}<$1,000.5", "a: {rate} = 2k/m"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Scenario{Kind: kinds.Poll, Values: parseFlags("goals=" + text)}.Resolve()
		if err != nil {
			assertPrintableLine(t, err)
			return
		}
		for _, goal := range s.Challenge.Goals {
			isMet, err := goal.IsMetBy(goal.Bound)
			assertEqual(t, "met", tuple{isMet, err}, tuple{goal.Operator != "<" && goal.Operator != ">", nil})
			assertEqual(t, "description", goal.Description, format.Printable(goal.Description))
		}
	})
}

func FuzzQuestion(f *testing.F) {
	f.Add(`"Will it keep {rate} up?"`, `["Yes", "No\u001b[2J"]`, `"b"`)
	f.Add(`"Which?"`, `["a", "b", "c"]`, `"d"`)
	f.Fuzz(func(t *testing.T, ask, choices, answer string) {
		s, err := resolveText(fmt.Sprintf("%splay = '1s'\nask = %s\nchoices = %s\nanswer = %s\n[[step]]\nplay = '1s'\n", paceHeader, ask, choices, answer))
		if err != nil {
			assertPrintableLine(t, err)
			return
		}
		q := s.Annotation.Question
		if q.Prompt != "" && (q.AnswerIndex >= len(q.Choices) || len(q.Choices) > len(tour.ChoiceKeys)) {
			t.Errorf("%+v cannot be answered", q)
		}
		for _, text := range append(q.Choices, q.Prompt) {
			assertEqual(t, "text", text, format.Printable(text))
		}
	})
}
