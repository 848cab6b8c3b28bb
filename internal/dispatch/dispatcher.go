// Package dispatch sends deliveries: a lane per busy endpoint signs, sends and retries.
//
// One process owns a lane, so nothing is claimed in the store. A lane gets its work
// straight from the commit that stored it, or, when it was full or a retry comes due,
// by reading what is unfinished. It holds each delivery until the outcome has
// committed, which is all that keeps one from being sent twice.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/bell"
	"github.com/surehook/surehook/internal/catalog"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/metrics"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/tracing"
)

// Dispatcher runs the lanes.
type Dispatcher struct {
	// Tracer may be set before Run.
	Tracer *tracing.Tracer

	store   *store.Store
	catalog *catalog.Catalog
	egress  *egress.Client
	metrics *metrics.Metrics
	log     *slog.Logger
	logged  *rate.Limiter // so that an outage does not flood the log

	lease atomic.Pointer[lease]
	tell  func(endpoint int64, urgent bool) // passes word to other nodes
	deaf  atomic.Bool                       // word from other nodes does not arrive

	mu       sync.Mutex // guards what follows, and every lane
	lanes    map[int64]*lane
	pulls    map[int64]*pullers
	toRead   []*lane
	queued   int // bytes in the lanes' queues
	capacity capacity
	movedAt  int64 // the event key of the time when slots last changed hands
	stopping bool

	turns       sync.Map // by stream
	wakeReader  bell.Bell
	wakeScanner bell.Bell
	chores      chan func(context.Context)
	ending      chan struct{} // closed when pulls should stop waiting
	workers     sync.WaitGroup
	unsettled   sync.WaitGroup // outcomes that have not committed
}

// New makes a dispatcher, which the store then hands new events to.
func New(s *store.Store, c *catalog.Catalog, e *egress.Client, m *metrics.Metrics, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{store: s, catalog: c, egress: e, metrics: m, log: log, logged: rate.NewLimiter(1, 20), tell: func(int64, bool) {},
		lanes: map[int64]*lane{}, pulls: map[int64]*pullers{}, ending: make(chan struct{}), capacity: newCapacity(),
		chores: make(chan func(context.Context), 1024)}
	d.lease.Store(everything())
	s.OnCommit = d.handOff
	return d
}

// Run sends until ctx ends. Then it lets the attempts in flight finish, and waits for their outcomes to commit.
func (d *Dispatcher) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { d.readLoop(ctx) })
	loops.Go(func() { d.scanLoop(ctx) })
	loops.Go(func() { d.choreLoop(ctx) })
	<-ctx.Done()

	d.mu.Lock()
	d.stopping = true
	d.mu.Unlock()
	loops.Wait()
	d.workers.Wait()

	settled := make(chan struct{})
	go func() {
		d.unsettled.Wait()
		close(settled)
	}()
	select {
	case <-settled:
	case <-time.After(10 * time.Second):
		d.log.Error("stopping with outcomes that the store would not take; those deliveries will be sent again")
	}
}

// Wake tells lanes that a person has given them work. One that is probing tries within a second.
func (d *Dispatcher) Wake(endpoints ...int64) {
	for _, key := range endpoints {
		d.Heard(key, true)
		d.tell(key, true)
	}
}

// Heard takes word that an endpoint has work. It is urgent if a person waits for it.
func (d *Dispatcher) Heard(endpoint int64, urgent bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pulls[endpoint].wake()
	if d.owns(endpoint) {
		l := d.lane(endpoint)
		// Each step of a bulk job is urgent, and that must not make a storm of probes.
		if soon := l.usedAt.Add(time.Second); urgent && soon.Before(l.probeAt) {
			l.probeAt = soon
		}
		l.wakeAt(time.Time{})
	}
}

// handOff runs between two commits of the writer. So a lane that has read a
// delivery ahead of its hand-off still holds it, and cannot take it twice.
func (d *Dispatcher) handOff(events []*model.Event) {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, event := range events {
		for _, endpoint := range event.Endpoints {
			switch {
			case event.Suspect:
			case endpoint.Pull || !d.owns(endpoint.Key):
				d.pulls[endpoint.Key].wake()
				d.tell(endpoint.Key, false)
			default:
				d.lane(endpoint.Key).offer(event, endpoint, now)
			}
		}
	}
}

func (d *Dispatcher) lane(key int64) *lane {
	l := d.lanes[key]
	if l == nil {
		l = &lane{d: d, key: key, held: map[int64]int64{}, pace: pace{window: firstWindow}}
		d.lanes[key] = l
	}
	return l
}

// choreLoop does the work that covers a whole backlog, one piece at a time, so that publishing gets its turn.
func (d *Dispatcher) choreLoop(ctx context.Context) {
	for {
		select {
		case chore := <-d.chores:
			chore(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// chore has do run for a lane until it reports that there is no more. A lane has
// one chore at a time, and a chore that is dropped is one that can wait.
func (l *lane) chore(do func(context.Context) (more bool, err error)) {
	if l.hasChore {
		return
	}
	select {
	case l.d.chores <- func(ctx context.Context) {
		more, err := do(ctx)
		l.d.mu.Lock()
		defer l.d.mu.Unlock()
		if l.hasChore = false; err != nil {
			l.d.warn("cannot update a backlog", "error", err)
		} else if more {
			l.chore(do)
		} else if !l.endpoint.Removed && !l.endpoint.Disabled {
			if l.probing {
				l.forget() // the next probe may be a dead letter by now
			}
			l.wakeAt(time.Time{})
		}
	}:
		l.hasChore = true
	default:
	}
}

// warn logs a failure, unless too many have been logged just now.
func (d *Dispatcher) warn(message string, args ...any) {
	if d.logged.Allow() {
		d.log.Warn(message, args...)
	}
}
