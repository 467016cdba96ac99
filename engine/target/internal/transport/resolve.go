package transport

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/takt/takt/engine/input"
)

// resolveEntryPattern matches an entry of --resolve. Its groups are the host, the port and the list of addresses.
var resolveEntryPattern = regexp.MustCompile(`^\+?(\[[^\[\]]+\]|[^\[\]:]+):(\d+):(.+)$`)

// findStaticIPs returns the addresses of host that need no DNS lookup, or nil. As in curl, the last
// matching entry of --resolve wins, an exact host takes precedence over "*", and otherwise a subdomain
// of localhost is loopback (RFC 6761, 6.3).
func findStaticIPs(host, port string, entries []string) ([]netip.Addr, error) {
	host = normalizeHost(host)
	portNumber, _ := strconv.Atoi(port)
	var exact, wildcard []netip.Addr
	for i, entry := range entries {
		entryHost, entryPort, ips := parseResolveEntry(entry)
		switch {
		case ips == nil:
			return nil, input.Errorf(input.Resolve, "entry %d must be HOST:PORT:ADDRESS[,ADDRESS...], such as example.test:443:127.0.0.1", i+1)
		case entryPort != portNumber:
		case entryHost == host:
			exact = ips
		case entryHost == "*":
			wildcard = ips
		}
	}
	switch {
	case exact != nil:
		return exact, nil
	case wildcard != nil:
		return wildcard, nil
	case strings.HasSuffix(host, ".localhost"):
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	return nil, nil
}

// parseResolveEntry parses HOST:PORT:ADDRESS[,ADDRESS...]. It returns nil ips if entry is malformed.
func parseResolveEntry(entry string) (host string, port int, ips []netip.Addr) {
	match := resolveEntryPattern.FindStringSubmatch(entry)
	if match == nil {
		return "", 0, nil
	}
	for field := range strings.SplitSeq(match[3], ",") {
		ip, err := netip.ParseAddr(strings.Trim(field, "[]"))
		if err != nil {
			return "", 0, nil
		}
		if !slices.Contains(ips, ip) {
			ips = append(ips, ip)
		}
	}
	port, _ = strconv.Atoi(match[2])
	return normalizeHost(match[1]), port, ips
}

func normalizeHost(host string) string {
	return strings.ToLower(strings.TrimSuffix(strings.Trim(host, "[]"), "."))
}
