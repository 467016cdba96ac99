//go:build !linux

package clock

func newPreciseTimer(bool) (Timer, bool) { return nil, false }
