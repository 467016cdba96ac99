package events

import "encoding/binary"

// maxCachedKeyBytes is the maximum length of a cached key, including its quotes and colon.
const maxCachedKeyBytes = 16

// A cachedKey is a JSON key of the previous event, with its match result. Consecutive events usually have the same
// keys in the same order, and comparing two 64-bit words is faster than scanning the key again.
type cachedKey struct {
	words, masks  [2]uint64 // the key's bytes, zero-padded, and a mask of the bytes in use
	length        int       // including the quotes and colon; 0 if the entry is empty
	matchKind     matchKind
	remainingPath string
}

// loadWords returns the first 16 bytes of text as two little-endian 64-bit words.
func loadWords(text []byte) (first, second uint64) {
	return binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
}

// isPrefixOf reports whether text starts with the cached key and its colon.
func (k *cachedKey) isPrefixOf(text []byte) bool {
	if len(text) < maxCachedKeyBytes {
		return false
	}
	first, second := loadWords(text)
	return first&k.masks[0] == k.words[0] && second&k.masks[1] == k.words[1] && k.length > 0
}

// storeKey caches text, a quoted key and its colon, with its match result. It ignores a key that is too long.
func (k *cachedKey) storeKey(text []byte, m matchKind, remainingPath string) {
	if len(text) > maxCachedKeyBytes {
		return
	}
	var padded, mask [maxCachedKeyBytes]byte
	for i := range copy(padded[:], text) {
		mask[i] = 0xff
	}
	*k = cachedKey{length: len(text), matchKind: m, remainingPath: remainingPath}
	k.words[0], k.words[1] = loadWords(padded[:])
	k.masks[0], k.masks[1] = loadWords(mask[:])
}

// scanKey scans a key and its colon, and matches the key against path. It stores the result in cached, unless cached
// is nil.
func (s *jsonScanner) scanKey(i int, path string, cached *cachedKey) (end int, m matchKind, remainingPath string) {
	key := byteRange{i, s.scanString(i)}
	if key.end == invalidOffset {
		return invalidOffset, noMatch, ""
	}
	if path != "" {
		m, remainingPath = s.matcher.matchKey(key.sliceOf(s.src.window), path)
	}
	if s.src.peek(key.end) == ':' {
		if cached != nil {
			cached.storeKey(s.src.window[i:key.end+1], m, remainingPath)
		}
		return key.end + 1, m, remainingPath
	}
	colon, c := s.nextToken(key.end)
	if c != ':' {
		return s.recordErrorAt(colon), noMatch, ""
	}
	return colon + 1, m, remainingPath
}
