package theme

// A Style is a bit field that holds a foreground colour, optional attribute flags and an optional background colour, as
// in (Waiting | Bold).WithBackground(Highlight).
type Style uint32

// The semantic colours.
const (
	Text             Style = iota // the colour of default text and numbers
	Label                         // the colour of names, axis labels and hints
	Border                        // the colour of borders and empty progress bars; too little contrast for text
	Work                          // the colour of running or successful work
	Complete                      // the colour of completed work
	Sleeping                      // the colour of a sleeping or blocked worker
	Waiting                       // the colour of queued or late items
	WaitingAlt                    // the colour of every second bar in a burst; too little contrast for text
	Window                        // the colour of a rate limiter's sliding window
	Wasted                        // the colour of failed or skipped items and empty polls
	Baseline                      // the colour of a baseline run's lines and bars
	Highlight                     // the background of chips, selected rows and stalls
	HeaderBackground              // the background of the top row
	WindowBackground              // the background of the sliding window
	Background                    // the default background, and the text of a reversed cell

	firstHeatColour
	colourCount = firstHeatColour + 3*HeatLevelCount
)

// The attribute flags.
const (
	Bold    Style = 1 << (16 + iota)
	Reverse       // uses the foreground colour as the background (reverse video)
	Faint         // blends the colour towards the background colour
)

const (
	colourBits = 8
	colourMask = 1<<colourBits - 1
)

// WithBackground returns i with its background set to the foreground colour of background.
func (i Style) WithBackground(background Style) Style {
	return i&^(colourMask<<colourBits) | background.Foreground()<<colourBits
}

// Foreground returns the foreground colour of i, without flags or background.
func (i Style) Foreground() Style { return min(i&colourMask, colourCount-1) }

// Background returns the background colour of i, or 0 if it has none.
func (i Style) Background() Style { return (i >> colourBits).Foreground() }

// HeatLevelCount is the number of intensity levels in a heat map's colour ramp.
const HeatLevelCount = 6

var heatHues = [...]Style{Work, Waiting, Wasted}

// HeatColour returns the colour for level, from 0 (faintest) to HeatLevelCount-1, in the ramp of hue: Work, Waiting or Wasted.
func HeatColour(hue Style, level int) Style {
	first := firstHeatColour
	for i, h := range heatHues {
		if h == hue.Foreground() {
			first += Style(i * HeatLevelCount)
		}
	}
	return first + Style(min(max(level, 0), HeatLevelCount-1))
}
