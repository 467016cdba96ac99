package term

import "testing"

func TestThemeBackgroundFromColorFgBg(t *testing.T) {
	for value, expected := range map[string]struct{ light, unknown bool }{
		"": {unknown: true}, "15;default": {unknown: true}, "0;231": {unknown: true},
		"15;0": {}, "7;8": {}, "0;7": {light: true}, "0;default;15": {light: true},
	} {
		t.Setenv("COLORFGBG", value)
		if actual := (Console{}).Theme(Auto, false); actual.IsLight != expected.light || actual.IsBackgroundUnknown != expected.unknown {
			t.Errorf("COLORFGBG=%q: actual %+v, expected %+v", value, actual.Options, expected)
		}
	}
}
