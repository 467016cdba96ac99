package feed

import (
	"strings"
	"testing"
)

func TestReadUsesDeclaredDelimiter(t *testing.T) {
	for text, expected := range map[string]string{
		"sep=;\r\nid;name\r\n1;Ann\r\n":            "Ann|Ann",
		"\ufeff\"SEP=;\"\nname;a,b,c\nAnn,Lee;1\n": "Ann,Lee|Ann,Lee",
		"sep=\t\nid\tname\n1\tAnn":                 "Ann|Ann",
		"sep=:\nid:name\n1:Ann":                    "Ann|Ann",
		"name\nsep=;":                              "sep=;|sep=;",
	} {
		if actual, err := readValues(text, "name"); actual != expected || err != nil {
			t.Errorf("%q: actual %q, %v; expected %q", text, actual, err, expected)
		}
	}
}

func TestReadReportsLineOfInvalidUTF8(t *testing.T) {
	for text, line := range map[string]string{
		"id;name\r\n1;Ren\xe9e\r\n":                     "line 2",
		"\ufeffid;name\r\n1;Ren\xe9e\r\n":               "line 2",
		"n\xe9;name\n1;Ann\n":                           "line 1",
		"sep=;\nid;name\n\n1;\"a\n\xe9\nb\"\n":          "line 5",
		"{\"name\":\"Ann\"}\n{\"name\":\"Ren\xe9e\"}\n": "line 2",
	} {
		if _, err := readValues(text, "name"); err == nil || !strings.Contains(err.Error(), "not valid UTF-8 at "+line+":") {
			t.Errorf("%q: actual %v; expected an encoding error at %s", text, err, line)
		}
	}
}

func TestUnknownColumnErrorOmitsDataLine(t *testing.T) {
	if _, err := readValues("Zq9Kx7Wv5Jm3\nTb1Hy8Rn6\n", "token"); err == nil || strings.Contains(err.Error(), "Zq9") {
		t.Errorf("actual %v; expected an error without the first line's value", err)
	}
}
