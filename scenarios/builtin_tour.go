package scenarios

import (
	"slices"
	"strconv"
	"strings"
)

// tourPrefix starts the name of each scene of the built-in tour, and is followed by the scene's number.
const tourPrefix = "tour-"

// TourSceneNames lists the scenes of the built-in tour, in order.
func TourSceneNames() []string {
	names := listNamesWithPrefix(tourPrefix)
	slices.SortStableFunc(names, func(a, b string) int { return parseSceneNumber(a) - parseSceneNumber(b) })
	return names
}

func parseSceneNumber(name string) int {
	digits, _, _ := strings.Cut(strings.TrimPrefix(name, tourPrefix), "-")
	number, _ := strconv.Atoi(digits)
	return number
}

// CatchUpSceneIndex returns the index in [TourSceneNames] of the scene that teaches the catch-up loop.
func CatchUpSceneIndex() int { return slices.Index(TourSceneNames(), "tour-3-catch-up") }

// TourIndex returns the index of sc in [TourSceneNames], or false if sc is not a built-in scene.
func (sc Scenario) TourIndex() (int, bool) {
	index := slices.Index(TourSceneNames(), sc.Name)
	return index, index >= 0 && !sc.isFromFile
}
