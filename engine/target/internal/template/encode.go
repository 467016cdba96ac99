package template

import (
	"bytes"

	"github.com/tidwall/gjson"

	"github.com/takt/takt/engine/target/feed"
)

// An Encoding specifies how a value is escaped, so that it cannot alter the syntax of the text around it.
type Encoding uint8

// These are the supported encodings.
const (
	Raw    Encoding = iota // no escaping
	URL                    // for a path, query or form: percent-encodes all but letters, digits and -._~
	Header                 // percent-encodes control characters
	JSON                   // escapes a value inside a string, and writes a complete JSON value elsewhere
	XML                    // writes special characters as character references

	jsonString // selected by Parse for a placeholder inside a JSON string
)

const hexDigits = "0123456789ABCDEF"

// IsControl reports whether r is a control character that is not allowed in an HTTP header.
func IsControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }

// isUnreserved reports whether b needs no percent-encoding in a URL (RFC 3986, 2.3).
func isUnreserved(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '.' || b == '_' || b == '~'
}

// appendEncoded appends value to dst in encoding e. It avoids the standard library's escaping functions,
// which allocate.
func (e Encoding) appendEncoded(dst, value []byte, kind feed.ValueKind) []byte {
	switch {
	case e == Raw, e == JSON && (kind == feed.JSON || kind == feed.Untyped && isJSONScalar(value)):
		return append(dst, value...)
	case e == JSON:
		return append(jsonString.appendEncoded(append(dst, '"'), value, kind), '"')
	case e == URL && (string(value) == "." || string(value) == ".."): // a server would resolve a dot segment in a path
		return append(dst, "%2E%2E"[:3*len(value)]...)
	}
	mustEscape := &escapeTable[e]
	start := 0
	for i, b := range value {
		if mustEscape[b] {
			dst = e.appendEscape(append(dst, value[start:i]...), b)
			start = i + 1
		}
	}
	return append(dst, value[start:]...)
}

// escapeTable[e][b] reports whether encoding e must escape byte b.
var escapeTable = func() (table [jsonString + 1][256]bool) {
	for i := range 256 {
		b := byte(i)
		table[URL][b] = !isUnreserved(b)
		table[Header][b] = IsControl(rune(b))
		table[XML][b] = bytes.IndexByte([]byte("<>&'\"\r\n\t"), b) >= 0
		table[jsonString][b] = b == '"' || b == '\\' || b < ' '
	}
	return table
}()

func (e Encoding) appendEscape(dst []byte, b byte) []byte {
	high, low := hexDigits[b>>4], hexDigits[b&15]
	switch {
	case e == XML:
		return append(dst, '&', '#', 'x', high, low, ';')
	case e == jsonString && b < ' ':
		return append(dst, '\\', 'u', '0', '0', high, low)
	case e == jsonString:
		return append(dst, '\\', b)
	}
	return append(dst, '%', high, low)
}

// isJSONScalar reports whether text is a JSON number, true, false or null.
func isJSONScalar(text []byte) bool {
	return !bytes.ContainsAny(text, "{[\" \t\r\n") && gjson.ValidBytes(text)
}
