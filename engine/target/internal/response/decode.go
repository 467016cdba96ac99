package response

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// A ContentEncoding is the compression format of a response body.
type ContentEncoding uint8

// EncodingIdentity is the encoding of an uncompressed body.
const EncodingIdentity ContentEncoding = 0

const (
	encodingGzip ContentEncoding = iota + 1
	encodingDeflate
	encodingBrotli
	encodingZstd
	encodingUnsupported
)

// AcceptEncoding is the Accept-Encoding header value that lists every supported encoding.
const AcceptEncoding = "gzip, deflate, br, zstd"

const (
	maxDecodedBytes    = 1 << 30
	maxZstdWindowBytes = 8 << 20 // the limit in RFC 9659
)

var (
	encodingsByName = map[string]ContentEncoding{"identity": EncodingIdentity, "gzip": encodingGzip, "x-gzip": encodingGzip, "deflate": encodingDeflate, "br": encodingBrotli, "zstd": encodingZstd}
	errUndecodable  = errors.New("the response body cannot be decompressed")
)

// Combine returns the encoding of a body that is encoded with c and then with name, an element of
// Content-Encoding. More than one layer of compression is unsupported.
func (c ContentEncoding) Combine(name []byte) ContentEncoding {
	for knownName, next := range encodingsByName {
		if bytes.EqualFold(name, []byte(knownName)) && (c == EncodingIdentity || next == EncodingIdentity) {
			return max(c, next)
		}
	}
	return encodingUnsupported
}

// A bodyDecoder decompresses bytes that are pushed to it. The decompression libraries pull from an
// io.Reader, so they run in a coroutine that yields whenever its input is exhausted.
type bodyDecoder struct {
	pendingInput  []byte // compressed bytes that the coroutine has not read
	isEmpty       bool   // no input has been written
	isInputClosed bool
	err           error
	resume        func() (struct{}, bool)
	yield         func(struct{}) bool

	// These buffers and decompressors are reused across bodies.
	input  *bufio.Reader
	output [32 << 10]byte
	gzip   gzip.Reader
	zstd   *zstd.Decoder
}

var decoderPool = sync.Pool{New: func() any { return &bodyDecoder{input: bufio.NewReader(nil)} }}

// newDecoder returns a decoder that passes decompressed bytes to consume until consume returns false.
func newDecoder(encoding ContentEncoding, consume func([]byte) bool) *bodyDecoder {
	d := decoderPool.Get().(*bodyDecoder)
	d.isEmpty = true
	d.isInputClosed = false
	d.input.Reset(d)
	d.resume, _ = iter.Pull(func(yield func(struct{}) bool) { // close runs the coroutine to completion, so stop is not needed
		d.yield = yield
		d.err = d.decode(encoding, consume)
	})
	return d
}

func (d *bodyDecoder) write(p []byte) {
	d.isEmpty = d.isEmpty && len(p) == 0
	d.pendingInput = p
	d.resume()
	d.pendingInput = nil
}

// close ends the input, releases d and returns any decompression error. An empty body is not an error.
func (d *bodyDecoder) close() error {
	defer decoderPool.Put(d)
	d.isInputClosed = true
	d.resume()
	if d.isEmpty {
		return nil
	}
	return d.err
}

// Read supplies the pending input to the decompressor, and yields while there is none.
func (d *bodyDecoder) Read(p []byte) (int, error) {
	for len(d.pendingInput) == 0 {
		if d.isInputClosed || !d.yield(struct{}{}) {
			return 0, io.EOF
		}
	}
	n := copy(p, d.pendingInput)
	d.pendingInput = d.pendingInput[n:]
	return n, nil
}

func (d *bodyDecoder) decode(encoding ContentEncoding, consume func([]byte) bool) error {
	decompressor, err := d.newDecompressor(encoding)
	if err != nil {
		return err
	}
	for totalBytes := 0; totalBytes <= maxDecodedBytes; {
		n, err := decompressor.Read(d.output[:])
		totalBytes += n
		if !consume(d.output[:n]) || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errUndecodable
}

func (d *bodyDecoder) newDecompressor(encoding ContentEncoding) (decompressor io.Reader, err error) {
	switch encoding {
	case encodingGzip:
		return &d.gzip, d.gzip.Reset(d.input)
	case encodingDeflate:
		// Some servers omit the zlib header, which specifies method 8 and is a multiple of 31.
		if header, _ := d.input.Peek(2); len(header) == 2 && header[0]&15 == 8 && (int(header[0])<<8|int(header[1]))%31 == 0 {
			return zlib.NewReader(d.input)
		}
		return flate.NewReader(d.input), nil
	case encodingBrotli:
		return brotli.NewReader(d.input), nil
	case encodingZstd:
		if d.zstd != nil {
			return d.zstd, d.zstd.Reset(d.input)
		}
		d.zstd, err = zstd.NewReader(d.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
		return d.zstd, err
	default:
		return nil, errUndecodable
	}
}
