package h2

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/net/http2/hpack"
)

const (
	// unknownContentLength is the content length of a response without a content-length header.
	unknownContentLength = -1
	// maxHeaderOversizeFactor is the multiple of the header size limit above which a header block closes the
	// connection. A smaller oversized block resets only its stream.
	maxHeaderOversizeFactor = 16
)

// A headerEncoder compresses the request headers of one connection with HPACK.
type headerEncoder struct {
	hpack *hpack.Encoder
	block bytes.Buffer
	// cachedFields holds the fields encoded in block if encoding them left the HPACK dynamic table
	// unchanged. The same fields can then reuse block.
	cachedFields []Field
}

func newHeaderEncoder() *headerEncoder {
	e := new(headerEncoder)
	e.hpack = hpack.NewEncoder(&e.block)
	return e
}

// encode returns the header block for fields. The block is valid until the next call.
func (e *headerEncoder) encode(fields []Field) []byte {
	if slices.Equal(fields, e.cachedFields) {
		return e.block.Bytes()
	}
	e.block.Reset()
	for _, field := range fields {
		_ = e.hpack.WriteField(field)
	}
	e.cachedFields = e.cachedFields[:0]
	if e.block.Len() == len(fields) { // only an indexed field encodes to one byte
		e.cachedFields = append(e.cachedFields, fields...)
	}
	return e.block.Bytes()
}

// setTableSize sets the maximum size of the HPACK dynamic table, in bytes.
func (e *headerEncoder) setTableSize(tableSize uint32) {
	e.hpack.SetMaxDynamicTableSize(tableSize)
	e.cachedFields = e.cachedFields[:0]
}

// A headerBlock summarizes the decoded headers or trailers of a response.
type headerBlock struct {
	status        int   // zero if the block has no :status
	contentLength int64 // unknownContentLength if the block has no content-length
	endsStream    bool
	isTooLarge    bool
	isMalformed   bool
}

// A headerDecoder decodes the response header blocks of one connection.
type headerDecoder struct {
	hpack    *hpack.Decoder
	maxBytes int

	block                      headerBlock
	fields                     []Field // decoded fields of the current block
	encodedBytes, decodedBytes int     // size of the current block so far
}

func newHeaderDecoder(maxBytes uint32) *headerDecoder {
	d := &headerDecoder{maxBytes: int(maxBytes)}
	d.hpack = hpack.NewDecoder(headerTableBytes, d.onField)
	return d
}

// startBlock resets the decoder for a new header block.
func (d *headerDecoder) startBlock(endsStream bool) {
	d.block = headerBlock{contentLength: unknownContentLength, endsStream: endsStream}
	d.fields = d.fields[:0]
	d.encodedBytes = 0
	d.decodedBytes = 0
}

// decode decodes the next fragment of the current block. Any error is fatal to the connection.
func (d *headerDecoder) decode(fragment []byte, isLast bool) error {
	d.encodedBytes += len(fragment)
	if d.encodedBytes > maxHeaderOversizeFactor*d.maxBytes {
		return ErrHeadersTooLarge
	}
	if _, err := d.hpack.Write(fragment); err != nil {
		return ErrProtocol
	}
	if isLast && d.hpack.Close() != nil {
		return ErrProtocol
	}
	return nil
}

// onField adds a decoded field to the current block, and validates :status and content-length.
func (d *headerDecoder) onField(field Field) {
	if d.block.isTooLarge {
		return
	}
	d.decodedBytes += int(field.Size())
	d.block.isTooLarge = d.decodedBytes > d.maxBytes
	d.fields = append(d.fields, field)
	switch field.Name {
	case ":status":
		status, err := strconv.Atoi(field.Value)
		if err != nil || len(field.Value) != 3 || status < http.StatusContinue || d.block.status != 0 {
			d.block.isMalformed = true
		}
		d.block.status = status
	case "content-length":
		length, err := strconv.ParseInt(field.Value, 10, 64)
		if err != nil || length < 0 || d.block.contentLength != unknownContentLength && d.block.contentLength != length {
			d.block.isMalformed = true
		}
		d.block.contentLength = length
	}
}
