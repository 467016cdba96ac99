package events

// An outerArray is an unclosed JSON array on the wrapper path. Its elements are wrapper objects, which contain the
// arrays of events.
type outerArray struct {
	remainingPath string // path from each element to the array of events
	objectDepth   int    // number of unclosed objects between this array and the enclosing array
}

// enterWrapper consumes an object up to and including the "[" of the next array on the wrapper path, as in
// `{"Records": [`. If the object has no such array, it consumes nothing and returns false.
func (r *objectReader) enterWrapper() bool {
	s := &r.scanner
	s.depth = 0
	s.newlineCount = 0
	path := r.format.wrapperPath
	if n := len(r.outerArrays); n > 0 {
		path = r.outerArrays[n-1].remainingPath
	}
	depth := 1
	for i := 1; ; {
		key, value, first := s.scanMemberKey(i)
		if value == invalidOffset {
			return false
		}
		kind, remainingPath := s.matcher.matchKey(key.sliceOf(r.src.window), path)
		switch {
		case kind == exactMatch && first == '[':
			r.src.lineNumber += s.newlineCount
			r.consumeToken(value + 1)
			r.arrayStartLine = r.src.lineNumber
			r.wrapperDepth = depth
			return true
		case remainingPath != "" && first == '[':
			if len(r.outerArrays) == 0 {
				r.batchStartLine = r.src.lineNumber
			}
			r.src.lineNumber += s.newlineCount
			r.consumeToken(value + 1)
			r.outerArrays = append(r.outerArrays, outerArray{remainingPath, depth})
			return true
		case remainingPath != "" && first == '{':
			path = remainingPath
			depth++
			i = value + 1
		default:
			if i = s.scanValue(value, first, ""); i == invalidOffset {
				return false
			}
		}
	}
}

// leaveOuterArray consumes the "]" of the innermost outer array, and the rest of the objects around it.
func (r *objectReader) leaveOuterArray() {
	last := len(r.outerArrays) - 1
	r.wrapperDepth = r.outerArrays[last].objectDepth
	r.outerArrays = r.outerArrays[:last]
	r.consumeToken(1)
	r.leaveWrapper()
}

// leaveWrapper consumes the members that follow an array, up to the end of the wrapperDepth objects that enclose it.
func (r *objectReader) leaveWrapper() {
	s := &r.scanner
	for r.wrapperDepth > 0 && r.src.skipSpace() {
		if r.src.window[0] == '}' {
			r.wrapperDepth--
			r.consumeToken(1)
			continue
		}
		s.depth = 0
		s.newlineCount = 0
		_, end, first := s.scanMemberKey(0)
		if end != invalidOffset {
			end = s.scanValue(end, first, "")
		}
		if end == invalidOffset {
			break
		}
		r.src.lineNumber += s.newlineCount
		r.consumeToken(end)
	}
	r.wrapperDepth = 0
}

// scanMemberKey scans an optional comma, a key and its colon. It returns the key, the offset of the value or
// invalidOffset, and the value's first byte.
func (s *jsonScanner) scanMemberKey(i int) (key byteRange, value int, first byte) {
	i, c := s.nextToken(i)
	if c == ',' {
		i, c = s.nextToken(i + 1)
	}
	if c != '"' {
		return key, invalidOffset, 0
	}
	key = byteRange{i, s.scanString(i)}
	if key.end == invalidOffset {
		return key, invalidOffset, 0
	}
	if i, c = s.nextToken(key.end); c != ':' {
		return key, invalidOffset, 0
	}
	value, first = s.nextToken(i + 1)
	return key, value, first
}
