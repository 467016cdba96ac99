package ui

import (
	"fmt"

	"github.com/takt/takt/scenarios/kinds"
	"github.com/takt/takt/ui/screen"
	"github.com/takt/takt/ui/screen/bench"
	"github.com/takt/takt/ui/screen/monitor"
	"github.com/takt/takt/ui/screen/overload"
	"github.com/takt/takt/ui/screen/pace"
	"github.com/takt/takt/ui/screen/poll"
	"github.com/takt/takt/ui/screen/throttle"
)

// screens lists the screen of each kind of scenario.
var screens = []*screen.Screen{
	pace.Screen,
	throttle.Screen,
	poll.Screen,
	monitor.Screen,
	bench.Screen,
	overload.Screen,
}

// lookupScreen returns the screen that draws kind. It panics if screens has none.
func lookupScreen(kind kinds.Kind) *screen.Screen {
	for _, s := range screens {
		if s.Kind == kind {
			return s
		}
	}
	panic(fmt.Sprintf("no screen is listed for the kind %q", kind))
}
