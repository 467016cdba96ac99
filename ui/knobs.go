package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/engine/rule"
	"github.com/takt/takt/scenarios/schema"
	"github.com/takt/takt/ui/chart"
	"github.com/takt/takt/ui/screen"
)

// A knob is one adjustable control: either a setting of the run or a view option of the screen.
type knob struct {
	key, label string
	setting    *schema.Key
	viewOption *screen.ViewOption
}

// hasKnobs reports whether the run accepts knob changes. A recording does not, and a step with a stop time does so only
// in a timed challenge.
func (p *playback) hasKnobs() bool {
	return p.recordedTarget == "" && (!p.script.HasStopTime() || p.script.IsTimedChallenge())
}

// listVisibleKnobs returns the knobs that v displays, in display order.
func (a *App) listVisibleKnobs(v screen.View) []knob {
	p := a.playback()
	if !p.hasKnobs() {
		return nil
	}
	var all []knob
	for _, k := range p.settings.KnobsFor(a.activeTab) {
		if p.job == nil || v.Screen.RealRunKnobKeys == nil || slices.Contains(v.Screen.RealRunKnobKeys, k.Name) {
			all = append(all, knob{key: k.Name, label: cmp.Or(p.settings.Challenge.Labels[k.Name], k.Label()), setting: k})
		}
	}
	for i, d := range v.Screen.ViewOptions {
		all = append(all, knob{key: d.Key, label: d.Label, viewOption: &v.Screen.ViewOptions[i]})
	}
	requested := p.settings.Challenge.Knobs
	switch {
	case len(requested) > 0 && a.activeTab == p.settings.Kind:
	case v.Screen.KnobKeys != nil:
		requested = v.Screen.KnobKeys(v)
	default:
		return all
	}
	var visible []knob
	for _, key := range requested {
		if i := findKnobIndex(all, key); i >= 0 {
			visible = append(visible, all[i])
		}
	}
	return visible
}

func findKnobIndex(knobs []knob, key string) int {
	return slices.IndexFunc(knobs, func(k knob) bool { return k.key == key })
}

// selectedKnobIndex returns the index of the selected knob, or 0 if that knob is not in knobs.
func (a *App) selectedKnobIndex(knobs []knob) int {
	return max(findKnobIndex(knobs, a.tabState().selectedKnobKey), 0)
}

func (a *App) selectedKnob(knobs []knob) (knob, bool) {
	if len(knobs) == 0 {
		return knob{}, false
	}
	return knobs[a.selectedKnobIndex(knobs)], true
}

// formatValue returns the knob's formatted value at the latest time, regardless of the cursor.
func (k knob) formatValue(v screen.View) string {
	if k.viewOption != nil {
		return k.viewOption.FormatValue(v)
	}
	return k.setting.DisplayValue(v.Trace.KnobsAt(v.Trace.Now))
}

func (a *App) drawKnobs(c chart.Canvas, v screen.View) {
	knobs := a.listVisibleKnobs(v)
	selected := a.selectedKnobIndex(knobs)
	knobWidgets := make([]chart.Knob, len(knobs))
	for i, k := range knobs {
		knobWidgets[i] = chart.Knob{Name: k.label, Value: k.formatValue(v)}
		if i == selected && a.knobInputText != nil {
			knobWidgets[i].Value = *a.knobInputText + "_"
		}
	}
	c.DrawKnobs(knobZone, selected, knobWidgets...)
}

// moveKnobSelection moves the selection by delta knobs. In a tour, if no knob is visible or the new index is out of
// range, the key goes to the next or previous step instead, which supports presentation remotes.
func (a *App) moveKnobSelection(knobs []knob, delta int) {
	newIndex := a.selectedKnobIndex(knobs) + delta
	leavesStep := a.IsTour && a.isLockedByScript() && (newIndex < 0 || newIndex >= len(knobs))
	switch n := len(knobs); {
	case n > 0 && !leavesStep:
		a.tabState().selectedKnobKey = knobs[(newIndex+n)%n].key
	case a.playback().recordedTarget != "":
		a.playback().seekBy(time.Duration(delta) * time.Second)
	case n > 0 && a.warnBeforeLeavingChallenge(delta):
	case delta > 0:
		a.goToNextStep()
	default:
		a.goToPreviousStep()
	}
}

// adjustKnob moves the selected knob up or down by one preset.
func (a *App) adjustKnob(v screen.View, up bool) {
	switch k, ok := a.selectedKnob(a.listVisibleKnobs(v)); {
	case !ok:
	case k.viewOption != nil:
		k.viewOption.Adjust(a.newActionContext(v), up)
	default:
		if value, isChanged := k.setting.NextPreset(a.playback().computeAdjustmentBase(up), up); isChanged {
			a.applyChange(value)
		} else if a.isLockedByScript() {
			a.showNotice(fmt.Sprintf("The %s knob goes no %s than %s. Press %s.", k.label, ifElse(up, "higher", "lower"), k.formatValue(v), ifElse(up, "↓", "↑")))
		}
	}
}

// latestKnobs returns the knob values at the latest time, regardless of the cursor.
func (p *playback) latestKnobs() rule.Knobs {
	t := p.trace()
	return t.KnobsAt(t.Now)
}

// computeAdjustmentBase returns the knob values to which an adjustment is applied. If up is false, an unlimited rate is
// replaced by the measured rate.
func (p *playback) computeAdjustmentBase(up bool) rule.Knobs {
	knobs := p.latestKnobs()
	if knobs.Rate == rule.Max && !up {
		t := p.trace()
		before := t.Lanes[0].FrameAt(t.Now - time.Second)
		knobs.Rate = rule.Every(max(t.Lanes[0].Head.Started-before.Started, 1), t.Now-before.At)
	}
	return knobs
}

func (a *App) beginKnobInput(v screen.View) {
	switch k, ok := a.selectedKnob(a.listVisibleKnobs(v)); {
	case !ok:
	case k.viewOption != nil:
		a.adjustKnob(v, false)
	default:
		a.tabState().selectedKnobKey = k.key
		a.knobInputText = new(string)
	}
}

func (a *App) submitKnobInput() {
	text := *a.knobInputText
	a.knobInputText = nil
	if k, ok := a.selectedKnob(a.listVisibleKnobs(a.buildScreenView())); ok && text != "" && k.key == a.tabState().selectedKnobKey {
		a.applyChange(schema.Value{Key: k.key, Text: text})
	}
}
