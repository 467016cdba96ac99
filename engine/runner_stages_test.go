package engine

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRampStagesExcludePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := Plan{Duration: time.Second, Changes: []Change{{Over: time.Second, Turn: func(k *Knobs) { k.Rate = PerSecond(300) }}}}
		plan.Rate = PerSecond(100)
		r, err := Start(t.Context(), plan, Noop)
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(300 * time.Millisecond)
		r.Pause(true)
		time.Sleep(time.Minute)
		r.Pause(false)
		stages := r.Wait().Lanes[0].Stages
		if len(stages) != 2 || stages[0].OK != 75 || stages[1].OK != 125 || stages[1].From != time.Second/2 || stages[1].To != time.Second {
			t.Errorf("stages are %+v, expected two of 500ms with 75 and 125 items", stages)
		}
	})
}
