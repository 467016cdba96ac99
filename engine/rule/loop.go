package rule

// A LoopStrategy is a strategy for repeating work at a rate.
type LoopStrategy uint8

// These are the values of [LoopStrategy], in the order of the pace lesson's lanes.
const (
	FixedSleep   LoopStrategy = iota // sleep one interval after the work
	SubtractWork                     // sleep for the interval minus the work's duration
	CatchUp                          // sleep until the next due time, if that is in the future
)

func (l LoopStrategy) String() string {
	return [...]string{"fixed-sleep", "subtract-work", "catch-up"}[l]
}
