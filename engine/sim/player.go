package sim

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/engine/internal/clock"
	"github.com/takt/takt/engine/internal/recorder"
	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/engine/trace"
)

// A Player runs a model on the real clock in its own goroutine. Its methods are safe for concurrent use until Stop.
type Player struct {
	latestTrace atomic.Pointer[trace.Trace]
	wakeupTimer clock.Timer
	commands    chan func()
	done        chan struct{}

	// Only the player's goroutine accesses the fields below.
	model         *Model
	baseWallTime  time.Time // the wall time at the last rebase of the model's clock
	baseModelTime time.Duration
	speed         float64
	isPaused      bool
	pauseTime     time.Duration
	seekTime      time.Duration // events before this time are executed on the virtual clock
	lastSlowedAt  time.Time     // when the model last fell behind the clock
	isStopped     bool
}

// Play starts m paused, at normal speed.
func Play(m *Model) *Player {
	p := &Player{
		wakeupTimer: clock.NewTimer(), commands: make(chan func(), 1), done: make(chan struct{}),
		model: m, baseWallTime: time.Now(), speed: 1, isPaused: true, pauseTime: rule.Never,
	}
	m.executeEvents(0, 0, int64(rule.Never))
	p.publishTrace()
	go p.runEventLoop()
	return p
}

// Trace returns the latest trace without waiting.
func (p *Player) Trace() *trace.Trace { return p.latestTrace.Load() }

// Apply schedules c at c.At or now, whichever is later, and returns that time.
func (p *Player) Apply(c rule.Change) time.Duration {
	p.executeCommand(func() {
		c.At = max(c.At, p.model.now)
		p.model.script.AddChange(c)
	})
	return c.At
}

// Pause pauses the clock if paused is true, and otherwise resumes it.
func (p *Player) Pause(paused bool) { p.executeCommand(func() { p.isPaused = paused }) }

// SetSpeed sets the clock's speed, in model seconds per real second.
func (p *Player) SetSpeed(speed float64) { p.executeCommand(func() { p.speed = speed }) }

// PauseAt stops the clock when it reaches at. [rule.Never] removes that limit.
func (p *Player) PauseAt(at time.Duration) { p.executeCommand(func() { p.pauseTime = at }) }

// Seek advances the model to the time to. It never moves backwards.
func (p *Player) Seek(to time.Duration) {
	p.executeCommand(func() { p.seekTime = max(p.seekTime, to) })
}

// Step advances the model to immediately after its next event.
func (p *Player) Step() {
	p.executeCommand(func() {
		if next := p.model.nextEventTime(); next != rule.Never {
			p.seekTime = max(p.seekTime, max(next, p.model.now)+1)
		}
	})
}

// Stop ends the player's goroutine. The last trace stays readable.
func (p *Player) Stop() {
	p.executeCommand(func() { p.isStopped = true })
	<-p.done
}

// executeCommand runs command on the player's goroutine, and returns after a trace with the command's effect is published.
func (p *Player) executeCommand(command func()) {
	published := make(chan struct{})
	p.commands <- func() {
		p.rebaseClock()
		command()
		p.advanceToClockTime()
		p.publishTrace()
		close(published)
	}
	p.wakeupTimer.Set(0)
	<-published
}

func (p *Player) runEventLoop() {
	// Events that are less than minSleep apart are executed in one wakeup.
	const minSleep = 100 * time.Microsecond
	defer close(p.done)
	defer p.wakeupTimer.Stop()
	published := time.Now()
	for !p.isStopped {
		wakeTime := time.Now()
		caughtUp := p.advanceToClockTime()
		isAdvancing := !p.isPaused && p.model.now < min(p.pauseTime, p.model.endTime())
		if caughtUp && !isAdvancing || time.Since(published) >= recorder.PublishInterval {
			p.publishTrace()
			published = time.Now()
		}
		sleep := rule.Never
		if !caughtUp {
			sleep = 0
		} else if isAdvancing {
			toEvent := float64(min(p.model.nextEventTime(), p.pauseTime, p.model.endTime())-p.clockTime()) / p.speed
			sleep = time.Duration(min(toEvent, float64(recorder.PublishInterval-time.Since(published))))
			sleep = max(sleep, minSleep-time.Since(wakeTime))
		}
		p.wakeupTimer.Set(sleep)
		if len(p.commands) == 0 {
			p.wakeupTimer.Wait()
		}
		if len(p.commands) > 0 {
			p.advanceToClockTime()
			(<-p.commands)()
		}
	}
}

// rebaseClock sets the clock to the model's current time.
func (p *Player) rebaseClock() {
	p.baseModelTime = p.model.now
	p.baseWallTime = time.Now()
}

func (p *Player) clockTime() time.Duration {
	if p.isPaused {
		return p.baseModelTime
	}
	return p.baseModelTime + time.Duration(float64(time.Since(p.baseWallTime))*p.speed)
}

// advanceToClockTime advances the model to the clock's time, and reports whether the model reached that time. It stops after one
// publish interval, so that the player responds to commands even if the model is slower than real time.
func (p *Player) advanceToClockTime() bool {
	const maxBatchEvents = 4096
	until := p.clockTime()
	var wakeTime time.Duration
	seeking := p.seekTime > max(until, p.model.now)
	if seeking {
		until = p.seekTime
	} else if !p.isPaused {
		if p.speed == 1 && until < p.pauseTime {
			wakeTime = until // real wake-up latency applies only at normal speed
		}
		until++ // include the events that are due exactly at the clock's time
	}
	startTime := time.Now()
	finished := false
	for !finished && time.Since(startTime) < recorder.PublishInterval {
		finished = p.model.executeEvents(min(until, p.pauseTime), wakeTime, maxBatchEvents)
	}
	if finished {
		p.seekTime = 0
	} else if !seeking {
		p.lastSlowedAt = time.Now()
	}
	if seeking || p.model.now < until {
		p.rebaseClock()
	}
	return finished
}

func (p *Player) publishTrace() {
	t := p.model.snapshot()
	t.Paused = p.isPaused || t.Now >= p.pauseTime
	t.Slowed = time.Since(p.lastSlowedAt) < time.Second
	p.latestTrace.Store(t)
}
