package ui

import (
	"slices"

	"charm.land/bubbles/v2/key"

	"github.com/takt/takt/ui/screen"
)

// The headings under which the help lists key bindings.
const (
	screenHelpGroup  = "This screen"
	knobHelpGroup    = "Knobs"
	timeHelpGroup    = "Time"
	tourHelpGroup    = "Steps"
	generalHelpGroup = "General"
)

// helpGroups lists the headings in display order.
var helpGroups = []string{screenHelpGroup, knobHelpGroup, tourHelpGroup, timeHelpGroup, generalHelpGroup}

// A keyBinding maps keys to an action. The footer and the help are generated from the bindings.
type keyBinding struct {
	key.Binding
	helpGroup   string // the heading in the help
	footerLabel string // the label in the footer; "" omits the binding from the footer
	// isListed is true if the footer and the help list the binding. The action of an unlisted binding still runs, and may
	// show why the key has no effect.
	isListed bool
	action   func(keyName string)
}

// buildBindings returns the key bindings for v in priority order. If several bindings have the same key, the first one
// handles the key.
func (a *App) buildBindings(v screen.View) []keyBinding {
	all := slices.Concat(a.buildAnswerBindings(v), a.buildScreenBindings(v), a.buildStepBindings(v), a.buildKnobBindings(v),
		a.buildRunBindings(v), a.buildTimeBindings(v), a.buildGeneralBindings(v))
	isBound := make(map[string]bool, 2*len(all))
	for i, b := range all {
		for _, name := range b.Keys() {
			all[i].isListed = all[i].isListed && !isBound[name]
			isBound[name] = true
		}
	}
	return all
}

// ifElse returns trueValue if condition is true, and otherwise falseValue.
func ifElse[T comparable](condition bool, trueValue, falseValue T) T {
	if condition {
		return trueValue
	}
	return falseValue
}
