package engine_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt/engine"
)

func ExamplePace() {
	for tick := range engine.Pace(context.Background(), engine.PerSecond(100)) {
		fmt.Println("item", tick.N)
		if tick.N == 2 {
			break
		}
	}
	// Output:
	// item 0
	// item 1
	// item 2
}

func ExampleDo() {
	throttle, err := engine.NewThrottle(engine.Limits{Outstanding: 2, QPS: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(engine.Do(context.Background(), throttle, func(context.Context) (string, error) {
		return "done", nil
	}))
	// Output: done <nil>
}

func ExampleGo() {
	ctx := context.Background()
	throttle, err := engine.NewThrottle(engine.Limits{Outstanding: 1})
	if err != nil {
		log.Fatal(err)
	}
	first := engine.Go(ctx, throttle, func(context.Context) (int, error) { return 1, nil })
	second := engine.Go(ctx, throttle, func(context.Context) (int, error) { return 2, nil })
	fmt.Println(throttle.Drain(ctx))
	fmt.Println(first.Wait())
	fmt.Println(second.Wait())
	// Output:
	// <nil>
	// 1 <nil>
	// 2 <nil>
}

func ExampleAll() {
	var squares []func(context.Context) (int, error)
	for n := range 5 {
		squares = append(squares, func(context.Context) (int, error) { return n * n, nil })
	}
	fmt.Println(engine.All(context.Background(), engine.Limits{Outstanding: 2}, squares))
	// Output: [0 1 4 9 16] <nil>
}

func ExampleStart() {
	plan := engine.Plan{Knobs: engine.Knobs{Rate: engine.PerSecond(1000)}, Count: 50}
	run, err := engine.Start(context.Background(), plan, func(_ context.Context, n int64) engine.Outcome {
		if n%10 == 0 {
			return engine.Outcome{Name: "busy", Failed: true}
		}
		return engine.Outcome{Name: "ok"}
	})
	if err != nil {
		log.Fatal(err)
	}
	result := run.Wait().Lanes[0].Head
	fmt.Println(result.Started, "started,", result.Failed, "failed")
	// Output: 50 started, 5 failed
}

func ExampleMonitor() {
	monitor := engine.NewMonitor(3, func(w engine.Window) { fmt.Println(w.Throughput()) })
	for n := range int64(6) {
		monitor.Add(time.UnixMilli(100*n), 1)
	}
	// Output:
	// 15 true
	// 10 true
}
