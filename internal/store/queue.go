package store

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/bell"
	"github.com/surehook/surehook/internal/model"
)

// ErrBusy means that the writer has all that it can hold, for now.
var ErrBusy = errors.New("more is waiting to be written than the store can take")

var errClosed = errors.New("the store is closed")

// queueLimit bounds the bytes of the events that wait for a commit.
const queueLimit = 64 << 20

// queue gathers writes for group commit. Its goroutine commits whatever gathered
// while the previous commit ran. There is no timer: a lone event pays for one sync,
// and a busy server for one per group.
type queue struct {
	mu       sync.Mutex
	gathered group
	bytes    int
	byStream map[int64]int
	closed   bool

	ready   bell.Bell
	stopped chan struct{}
	failing atomic.Bool // the last commit failed
}

// group is what one transaction writes.
type group struct {
	requests []*request
	outcomes []*Outcome
}

// request is events that are stored together or not at all.
type request struct {
	events []*model.Event
	sure   bool // the fan-out needs no check
	stale  bool // the check failed
	err    error
	done   chan struct{}
}

// start runs the queue. Commit answers every request, and returns the outcomes that it could not write.
func (q *queue) start(commit func(group) []*Outcome) {
	q.byStream, q.stopped = map[int64]int{}, make(chan struct{})
	go func() {
		defer close(q.stopped)
		var unwritten []*Outcome
		var retry <-chan time.Time
		for closed := false; !closed; {
			select {
			case <-q.ready.Rung():
			case <-retry:
			}
			// Whoever is ready to run may be about to join this group. On an idle server nobody is.
			runtime.Gosched()
			q.mu.Lock()
			next := q.gathered
			q.gathered, closed = group{}, q.closed
			q.mu.Unlock()

			next.outcomes = append(unwritten, next.outcomes...)
			if len(next.requests)+len(next.outcomes) == 0 {
				continue
			}
			if unwritten, retry = commit(next), nil; len(unwritten) > 0 {
				retry = time.After(250 * time.Millisecond)
			}
		}
	}()
}

// submit queues events and waits for their commit. A stream may take only as much
// as it leaves free, so a flood from one never shuts out another.
func (q *queue) submit(r *request) error {
	stream, size := r.events[0].Stream.Key, 0
	for _, event := range r.events {
		size += len(event.Body) + 256*(1+len(event.Endpoints))
	}
	r.done = make(chan struct{})

	q.mu.Lock()
	if q.closed {
		q.mu.Unlock()
		return errClosed
	}
	if free := queueLimit - q.bytes - size; q.bytes > 0 && free < q.byStream[stream] {
		q.mu.Unlock()
		return ErrBusy
	}
	q.bytes += size
	q.byStream[stream] += size
	q.gathered.requests = append(q.gathered.requests, r)
	q.mu.Unlock()

	q.ready.Ring()
	<-r.done

	q.mu.Lock()
	defer q.mu.Unlock()
	q.bytes -= size
	if q.byStream[stream] -= size; q.byStream[stream] == 0 {
		delete(q.byStream, stream)
	}
	return r.err
}

func (q *queue) record(outcomes ...*Outcome) {
	q.mu.Lock()
	q.gathered.outcomes = append(q.gathered.outcomes, outcomes...)
	q.mu.Unlock()
	q.ready.Ring()
}

func (q *queue) stop() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.ready.Ring()
	<-q.stopped
}
