//go:build !linux

package transport

// ReserveDescriptors is a no-op on systems other than Linux.
func ReserveDescriptors() {}
