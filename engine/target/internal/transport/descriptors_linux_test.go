package transport

import (
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"
)

func TestReserveDescriptorsGrowsTable(t *testing.T) {
	ReserveDescriptors()
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	size, _ := strconv.ParseUint(string(regexp.MustCompile(`FDSize:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	if expected := min(limit.Cur, maxDescriptors); size < expected {
		t.Errorf("FDSize is %d, expected at least %d", size, expected)
	}
}
