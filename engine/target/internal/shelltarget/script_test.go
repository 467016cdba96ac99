package shelltarget

import (
	"testing"

	"github.com/takt/takt/engine/target/internal/template"
)

func TestCompileForCmdRejectsSpecialCharacters(t *testing.T) {
	for value, expected := range map[string][2]bool{
		"Ærø_1.txt": {true, true}, "a b": {false, true}, "a&b": {}, `a"b`: {}, "%PATH%": {}, "!a!": {}, "a^": {}, "a\n": {},
	} {
		for i, command := range []string{"job {env.X}", `job "{env.X}"`} {
			s, err := compileForCmd(command, &template.Scope{Env: map[string]string{"X": value}})
			if _, isSafe := s.render(template.Item{}); err != nil || isSafe != expected[i] {
				t.Errorf("%s with %q: actual %t, %v", command, value, isSafe, err)
			}
		}
	}
}

func FuzzShScriptTextIsIndependentOfValues(f *testing.F) {
	f.Add(`echo "$(a '{env.X}')" \{n} {env.X} # {random.1..2}`)
	f.Fuzz(func(t *testing.T, command string) {
		renderScript := func(value string) string {
			s, _ := compileForSh(command, &template.Scope{Env: map[string]string{"X": value}})
			inv, _ := s.render(template.Item{})
			return inv.script
		}
		if first, second := renderScript("a"), renderScript("b"); first != second {
			t.Errorf("actual %q and %q", first, second)
		}
	})
}

func FuzzReplaceCredentialsKeepsDeclinedCredentials(f *testing.F) {
	f.Add("A_TOKEN= curl -su a:'b'\\\n\"c\\$\" `x --token=\\`a\\`` <<E # sig=1\r\npassword=a\nE")
	f.Add(`sh -c "eval 'redis-cli -a $(a) --pass $'b'"; a[1]=(pw=1) declare pw=2`)
	f.Fuzz(func(t *testing.T, command string) {
		if actual, err := ReplaceCredentials(command, func(string, string) string { return "" }); actual != command || err != nil {
			t.Errorf("actual %q, %v", actual, err)
		}
		if actual, _ := ReplaceCredentials(command, func(string, string) string { return "V" }); actual == "" && command != "" {
			t.Error("the command is empty")
		}
	})
}
