package h2

import (
	"errors"
	"testing"
	"testing/synctest"

	"golang.org/x/net/http2"
)

// startUploadWithEarlyResponse starts an upload, and responds 202 once the upload has filled the initial window.
func startUploadWithEarlyResponse(s *clientFixture, bodySize int) (p *serverConn, c *pendingRequest, id uint32) {
	p = s.openWarmConn()
	c = s.startRequest(newRequest("POST", "/", make([]byte, bodySize)))
	id = p.readRequest()
	for size := 0; size < defaultWindowBytes; {
		size += len(readNextFrame[*http2.DataFrame](p).Data())
	}
	p.sendHeaders(id, true, ":status", "202")
	return p, c, id
}

func TestUploadContinuesAfterEarlyResponse(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		const bodySize = 4 << 20
		p, c, id := startUploadWithEarlyResponse(s, bodySize)
		_ = p.WriteWindowUpdate(0, bodySize)
		_ = p.WriteWindowUpdate(id, bodySize)
		for size := defaultWindowBytes; size < bodySize; {
			synctest.Wait()
			select {
			case <-c.done:
				s.t.Fatalf("the request ended after %d of %d bytes", size, bodySize)
			default:
			}
			size += len(readNextFrame[*http2.DataFrame](p).Data())
		}
		c.assertResult(Result{Status: 202}, nil)
	})
}

func TestEarlyResponseSucceedsOnlyIfServerStopsUploadWithoutError(t *testing.T) {
	for name, test := range map[string]struct {
		endStream func(p *serverConn, id uint32)
		result    Result
		err       error
	}{
		"NO_ERROR":       {func(p *serverConn, id uint32) { _ = p.WriteRSTStream(id, http2.ErrCodeNo) }, Result{Status: 202}, nil},
		"INTERNAL_ERROR": {func(p *serverConn, id uint32) { _ = p.WriteRSTStream(id, http2.ErrCodeInternal) }, Result{}, ErrStreamReset},
		"stalled":        {func(*serverConn, uint32) {}, Result{}, ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(s *clientFixture) {
				p, c, id := startUploadWithEarlyResponse(s, 1<<20)
				test.endStream(p, id)
				c.assertResult(test.result, test.err)
			})
		})
	}
}

func TestResetStreamsCountTowardsStreamLimit(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: 2})
		timedOut := s.startRequest(rootPathRequest)
		readNextFrame[*http2.RSTStreamFrame](p)
		timedOut.assertResult(Result{}, ErrTimeout)

		second := s.startRequest(rootPathRequest)
		id := p.readRequest()
		third := s.startRequest(rootPathRequest)
		s.serveOnNewConn()
		third.assertResult(okResult, nil)

		_ = p.WriteRSTStream(id, http2.ErrCodeInternal)
		second.assertResult(Result{}, ErrStreamReset)
		p.assertClosed()
	})
}

func TestGoAwayErrorHasCodeAndDebugData(t *testing.T) {
	runWithFixture(t, func(s *clientFixture) {
		p := s.openWarmConn()
		c := s.startRequest(rootPathRequest)
		_ = p.WriteGoAway(p.readRequest(), http2.ErrCodeEnhanceYourCalm, []byte("too_many_resets"))
		_ = p.socket.Close()
		<-c.done
		expected := FrameError{ErrGoAway, http2.ErrCodeEnhanceYourCalm, "too_many_resets"}
		if actual, isFrameError := errors.AsType[*FrameError](c.err); !isFrameError || *actual != expected {
			s.t.Errorf("actual %v, expected %v", c.err, &expected)
		}
	})
}
