package redistarget

import (
	"slices"
	"testing"
)

func TestSplitCommandFollowsRedisCLIQuoting(t *testing.T) {
	for command, expected := range map[string][]string{
		` SET  k "a\x00b\n" `:          {"SET", "k", "a\x00b\n"},
		`"\r\t\b\a\\\"\xfF\xz\q" ""`:   {"\r\t\b\a\\\"\xffxzq", ""},
		`'it\'s' 'a\nb' k:"a b" a\*`:   {"it's", `a\nb`, "k:a b", `a\*`},
		"\xff\t'\n' é":                 {"\xff", "\n", "é"},
		`two\ words 'it'\''s' "a"'b'c`: {"two words", "it's", "abc"},
		`'C:\' 'D:\'`:                  {`C:\`, `D:\`},
		`{\"a\":1} "\$x"`:              {`{"a":1}`, "$x"},
	} {
		if actual, err := splitCommand(command); err != nil || !slices.Equal(actual, expected) {
			t.Errorf("%s: actual %q, %v; expected %q", command, actual, err, expected)
		}
	}
}
