package events

import (
	"bytes"
	"errors"
	"time"
)

// The sample is complete, and the format final, when either limit is reached.
const (
	maxSampleLines = 1000
	maxSampleBytes = 512 << 10
)

// errFormatChanged stops parsing when a longer sample changes the detected format, so that [Read] can restart.
var errFormatChanged = errors.New("the format has changed")

// A inputChunk is the decoded data of one read, with the time of the read in epoch nanoseconds.
type inputChunk struct {
	text        []byte
	arrivalTime int64
}

// A streamSample holds the start of a stream and the format detected from it so far. The final format depends only on the
// bytes, not on how they were split into reads.
type streamSample struct {
	options Options
	format  streamFormat
	isFinal bool // format will not change again

	text         []byte
	chunkEnds    []int   // end offset in text of each chunk
	arrivalTimes []int64 // arrival time of each chunk, in epoch ns
	lineCount    int
	sampledBytes int // length of the prefix of text that is within the sample limits

	lastDetectionBytes int   // sampledBytes when detection last ran
	lastDetectionTime  int64 // arrival time when detection last ran, in epoch ns
}

// addChunk appends the data of one read. It reports whether the stream must be restarted, because the format has
// changed or its rejection is final.
func (s *streamSample) addChunk(decoded []byte, arrivalTime int64, atEOF bool) bool {
	s.text = append(s.text, decoded...)
	s.chunkEnds = append(s.chunkEnds, len(s.text))
	s.arrivalTimes = append(s.arrivalTimes, arrivalTime)
	limit := min(len(s.text), maxSampleBytes)
	for s.sampledBytes < limit && s.lineCount < maxSampleLines {
		if n := bytes.IndexByte(s.text[s.sampledBytes:limit], '\n'); n >= 0 {
			s.sampledBytes += n + 1
			s.lineCount++
		} else {
			s.sampledBytes = limit
		}
	}
	isFull := s.lineCount == maxSampleLines || s.sampledBytes == maxSampleBytes
	s.isFinal = isFull || atEOF
	if !s.isFinal && !s.isDetectionDue(arrivalTime) {
		return false
	}
	s.lastDetectionBytes = s.sampledBytes
	s.lastDetectionTime = arrivalTime
	previous := s.format
	s.format = detectFormat(s.text[:s.sampledBytes], atEOF && !isFull, s.options)
	return !s.format.isEquivalent(previous) || s.isFinal && s.format.settingError.Reason != nil
}

// isDetectionDue reports whether format detection should run at now, in epoch nanoseconds. Detection is throttled so
// that it does not run for every line of a fast stream.
func (s *streamSample) isDetectionDue(now int64) bool {
	const minThrottledBytes, interval = 1 << 10, 50 * time.Millisecond
	return s.lastDetectionBytes < minThrottledBytes || now-s.lastDetectionTime >= int64(interval)
}

// splitChunks returns the sample's text, split into the original reads.
func (s *streamSample) splitChunks() []inputChunk {
	chunks := make([]inputChunk, len(s.chunkEnds))
	start := 0
	for i, end := range s.chunkEnds {
		chunks[i] = inputChunk{s.text[start:end], s.arrivalTimes[i]}
		start = end
	}
	return chunks
}
