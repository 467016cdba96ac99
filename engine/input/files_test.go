package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFilesCachesPipeContent(t *testing.T) {
	pipe, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	originalStdin := os.Stdin
	os.Stdin = pipe
	t.Cleanup(func() {
		os.Stdin = originalStdin
		_ = pipe.Close()
	})
	_, _ = writer.WriteString("a\x00b\n")
	_ = writer.Close()

	var files Files
	for range 2 {
		if actual, err := files.Read(StdinName); string(actual) != "a\x00b\n" || err != nil {
			t.Errorf("actual %q, %v", actual, err)
		}
	}
}

func TestNilFilesDoesNotCache(t *testing.T) {
	if testing.Short() {
		t.Skip("writes a 16 MiB file")
	}
	name := filepath.Join(t.TempDir(), "file")
	var files *Files
	for _, expected := range []string{"first", "", strings.Repeat("x", MaxFileBytes)} {
		if err := os.WriteFile(name, []byte(expected), 0o600); err != nil {
			t.Fatal(err)
		}
		if actual, err := files.Read(name); string(actual) != expected || err != nil {
			t.Errorf("actual %.9q, %v; expected %.9q", actual, err, expected)
		}
	}
}

func TestFilesReadErrorOmitsPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "secret")
	large := filepath.Join(dir, "large")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(large, make([]byte, MaxFileBytes+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{dir, large, filepath.Join(dir, "missing")} {
		if _, err := new(Files).Read(name); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: actual %v, expected an error without the name", name, err)
		}
	}
}
