package response

import "bytes"

// containsSubstring is like [bytes.Contains], but faster when the first byte of substring is common, as
// a quote is in JSON. It rotates the byte that it searches for, so that rare bytes skip most of body.
func containsSubstring(body, substring []byte) bool {
	const (
		initialMissBudget = 32 // mismatches allowed before the fallback to bytes.Contains is considered
		minBytesPerMiss   = 16 // bytes.Contains is faster if mismatches are fewer than this many bytes apart
	)
	candidateCount := len(body) - len(substring) + 1
	anchorIndex := 0
	for offset, missCount := 0, 0; offset < candidateCount; missCount++ {
		if missCount > initialMissBudget+offset/minBytesPerMiss {
			return bytes.Contains(body[offset:], substring)
		}
		skip := bytes.IndexByte(body[offset+anchorIndex:candidateCount+anchorIndex], substring[anchorIndex])
		if skip < 0 {
			return false
		}
		offset += skip
		if bytes.HasPrefix(body[offset:], substring) {
			return true
		}
		offset++
		anchorIndex++
		if anchorIndex == len(substring) {
			anchorIndex = 0
		}
	}
	return false
}
