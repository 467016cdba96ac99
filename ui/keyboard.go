package ui

import (
	"slices"
	"strconv"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt/scenarios/kinds"
	scenariotour "github.com/takt/takt/scenarios/tour"
)

// handlePaste appends text to the knob value being typed. Pasted text never triggers a key binding.
func (a *App) handlePaste(text string) {
	if a.knobInputText == nil {
		return
	}
	for _, r := range text {
		a.editKnobInput(string(r))
	}
}

// A keyPress records the previous key press, for two-digit scene numbers and for confirmation prompts.
type keyPress struct {
	key       string
	pressTime time.Time
	notice    string // the notice that the key produced
}

// These key bindings are active in every mode, except that quitKey is disabled during knob input.
var (
	quitKey      = key.NewBinding(key.WithKeys("q"), key.WithHelp("q", "quit"))
	interruptKey = key.NewBinding(key.WithKeys("ctrl+c"))
	suspendKey   = key.NewBinding(key.WithKeys("ctrl+z"))
)

// handleKey handles a key according to the current mode: typing a value, reading the help, or viewing a screen.
func (a *App) handleKey(msg tea.KeyPressMsg) tea.Cmd {
	a.notice = ""
	name := msg.String()
	defer func() { a.lastKeyPress = keyPress{name, time.Now(), a.notice} }()
	switch {
	case key.Matches(msg, interruptKey) || key.Matches(msg, quitKey) && a.knobInputText == nil:
		return a.quit()
	case key.Matches(msg, suspendKey):
		return a.suspend()
	case a.knobInputText != nil:
		a.editKnobInput(name)
	case a.isHelpOpen:
		a.handleHelpKey(name)
	default:
		bindings := a.buildBindings(a.buildScreenView())
		if i := slices.IndexFunc(bindings, func(b keyBinding) bool { return key.Matches(msg, b.Binding) }); i >= 0 {
			bindings[i].action(name)
		}
	}
	return nil
}

// quit stops real jobs immediately, before the terminal is restored, and returns the command that quits.
func (a *App) quit() tea.Cmd {
	for _, p := range a.playbacks {
		if p.job != nil {
			p.job.Stop()
		}
	}
	return tea.Quit
}

// editKnobInput applies a key to the knob value being typed.
func (a *App) editKnobInput(keyName string) {
	const maxLength = 24
	switch text := []rune(*a.knobInputText); {
	case keyName == "enter":
		a.submitKnobInput()
	case keyName == "esc":
		a.knobInputText = nil
	case keyName == "backspace" || keyName == "ctrl+h":
		*a.knobInputText = string(text[:max(len(text)-1, 0)])
	case keyName == "space":
		a.editKnobInput(" ")
	case len([]rune(keyName)) == 1 && len(text) < maxLength:
		*a.knobInputText += keyName
	}
}

// handleDigitKey opens the tab or scene numbered digit. Two digits within a second form one scene number, if that scene exists.
func (a *App) handleDigitKey(digit string) {
	const digitTimeout = time.Second
	number, err := strconv.Atoi(a.lastKeyPress.key + digit)
	isSecondDigit := a.IsTour && err == nil && number >= 10 && number <= len(a.Scenes) && time.Since(a.lastKeyPress.pressTime) < digitTimeout
	if !isSecondDigit {
		number = int(digit[0] - '0')
	}
	if number > 0 {
		a.openTabOrScene(number - 1)
	}
}

// openTabOrScene opens the tab at index or, in a tour, the scene at index.
func (a *App) openTabOrScene(index int) {
	switch {
	case a.IsTour && index < len(a.Scenes):
		a.openScene(index)
	case !a.IsTour && index < len(kinds.All):
		a.showTab(kinds.All[index])
	}
}

// cycleTabs moves delta tabs forward, or delta scenes in a scripted tour, and wraps around.
func (a *App) cycleTabs(delta int) {
	if a.progress.IsScripted() {
		a.openScene((a.SceneIndex() + len(a.Scenes) + delta) % len(a.Scenes))
		return
	}
	tabs := kinds.All
	a.showTab(tabs[(slices.Index(tabs, a.activeTab)+len(tabs)+delta)%len(tabs)])
}

func (a *App) changeSpeed(faster bool) {
	const maxKeySpeed = 4
	p := a.playback()
	switch {
	case p.job != nil && !p.isRewound():
		a.showNotice("A real run keeps real time. Go back with < to watch it at another speed.")
	case faster:
		p.speed = max(p.speed, min(2*p.speed, maxKeySpeed))
	default:
		p.speed = max(p.speed/2, scenariotour.MinSpeed)
	}
	p.syncPlayer()
}
