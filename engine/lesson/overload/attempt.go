package overload

import "time"

// An attempt is one try of a request. The clients and the server share it only so that the lesson can show which queued
// attempts are abandoned: the server's decisions never depend on that.
type attempt struct {
	previous, next *attempt // in an attemptList

	requestIndex int64
	requestTime  time.Duration // when the request arrived
	sendTime     time.Duration
	timeoutTime  time.Duration // when it timed out, if isAbandoned
	retryCount   uint8         // 0 for a request's first attempt

	isAbandoned bool // the client has given up on it
	isQueued    bool
	isServed    bool // a worker has finished it
}

// id identifies the attempt in a random stream, so that it gets the same values under every policy.
func (a *attempt) id() int64 { return a.requestIndex*(MaxRetries+1) + int64(a.retryCount) }

func (a *attempt) kind() AttemptKind {
	switch {
	case a.isAbandoned:
		return AbandonedAttempt
	case a.retryCount > 0:
		return RetryAttempt
	}
	return FirstAttempt
}

// An attemptList is an intrusive doubly linked list, in order of insertion. The zero value is empty.
type attemptList struct{ oldest, newest *attempt }

func (l *attemptList) pushBack(a *attempt) {
	a.previous = l.newest
	if l.newest == nil {
		l.oldest = a
	} else {
		l.newest.next = a
	}
	l.newest = a
}

func (l *attemptList) remove(a *attempt) {
	if a.previous == nil {
		l.oldest = a.next
	} else {
		a.previous.next = a.next
	}
	if a.next == nil {
		l.newest = a.previous
	} else {
		a.next.previous = a.previous
	}
	a.previous, a.next = nil, nil
}
