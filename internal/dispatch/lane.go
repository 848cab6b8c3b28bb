package dispatch

import (
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	// queueBudget bounds the bytes queued in all lanes. The rest waits in the store.
	queueBudget = 32 << 20
	// A lane queues so many new deliveries for each that it may have in flight. So one
	// that is not getting through takes little of the budget.
	depthPerRequest = 16
	// maxUnsettled stops a lane whose outcomes are not being committed, and so
	// bounds what it sends again after a crash.
	maxUnsettled = 512
)

// lane is the state of one endpoint's sending. Its methods need the dispatcher's lock, unless they say otherwise.
type lane struct {
	d        *Dispatcher
	key      int64
	endpoint *model.Endpoint // the newest version seen; nil before the first
	target   *target
	pace
	feed

	// New deliveries and those from a backlog take turns, so neither starves the other.
	fresh, stored []*model.Delivery
	storedsTurn   bool

	held      map[int64]int64 // events that are queued, in flight or waiting for their commit, with their lines
	workers   int
	unsettled int
	healthy   bool // the store is known to hold no failure against the endpoint
	hasChore  bool
	waiting   bool // for the process's capacity
	usedAt    time.Time
	gate      alarm // opens when the pace allows the next start
}

func (l *lane) follow(endpoint *model.Endpoint) {
	if l.endpoint == nil || endpoint.Version > l.endpoint.Version {
		l.endpoint = endpoint
		l.configure(endpoint)
	}
}

// offer takes a delivery straight from its commit if it can, and else notes that it is in the store.
func (l *lane) offer(event *model.Event, endpoint *model.Endpoint, now time.Time) {
	l.follow(endpoint)
	d := endpoint.NewDelivery(event, now)
	startsNow := len(l.fresh)+l.workers < l.window && !l.waiting && l.gate.at.IsZero()
	hasRoom := startsNow || len(l.fresh) < depthPerRequest*l.window && l.d.queued < queueBudget
	switch {
	case d.Due.After(now):
		l.wakeAt(d.Due)
	case d.Line != 0:
		l.hint(d.Line) // only the store knows whose turn it is
	// Another node may have sent it by now, if the slot was its when the commit began.
	case hasRoom && !l.probing && !endpoint.Paused() && event.Key > l.d.movedAt:
		if len(d.Body) > maxQueuedBody && l.d.queued >= queueBudget {
			d.Body = nil // it may yet have to wait for the pace or for capacity
		}
		l.push(&l.fresh, d)
	default:
		l.behind, l.news = true, l.backlog && !l.probing
	}
	l.advance()
}

func weight(d *model.Delivery) int { return 256 + len(d.Body) }

func (l *lane) push(queue *[]*model.Delivery, d *model.Delivery) {
	if _, held := l.held[d.Event]; held || !l.enterLine(d.Line) {
		return
	}
	l.held[d.Event], d.Lease = d.Line, l.d.lease.Load().epoch
	*queue = append(*queue, d)
	l.d.queued += weight(d)
}

func (l *lane) pop(queue *[]*model.Delivery) *model.Delivery {
	d := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	l.d.queued -= weight(d)
	return d
}

// take returns the next delivery, if a worker may start it now.
func (l *lane) take() *model.Delivery {
	queue := &l.fresh
	if len(l.fresh) == 0 || l.storedsTurn && len(l.stored) > 0 {
		queue = &l.stored
	}
	if len(*queue) == 0 || l.d.stopping || l.workers >= l.window || l.unsettled >= maxUnsettled {
		return nil
	}
	now := time.Now()
	if at := l.nextStart(now); at.After(now) {
		l.gate.set(l.d, at, l.advance)
		return nil
	}
	if !l.d.capacity.take(l, (*queue)[0]) {
		return nil
	}
	l.workers++
	l.usedAt, l.storedsTurn = now, !l.storedsTurn
	d := l.pop(queue)
	d.Probe = l.start(now)
	return d
}

// advance starts whatever can start: workers, and a read when a queue runs low.
func (l *lane) advance() {
	for d := l.take(); d != nil; d = l.take() {
		l.d.workers.Add(1)
		go l.work(d)
	}
	if !l.reading && l.wantsRead() && l.d.owns(l.key) {
		l.reading = true
		l.d.toRead = append(l.d.toRead, l)
		l.d.wakeReader.Ring()
	}
}

// release lets go of a delivery.
func (l *lane) release(event int64) {
	if l.reading {
		l.released = append(l.released, event)
		return
	}
	l.leaveLine(l.held[event])
	delete(l.held, event)
}

// giveBack leaves a delivery and the queue behind it to be read again, at the given time.
func (l *lane) giveBack(d *model.Delivery, at time.Time) {
	l.release(d.Event)
	l.forget()
	l.wakeAt(at)
}

// forget drops what the lane has queued and what it knows of the store.
func (l *lane) forget() {
	for _, queue := range []*[]*model.Delivery{&l.fresh, &l.stored} {
		for len(*queue) > 0 {
			l.release(l.pop(queue).Event)
		}
	}
	l.healthy, l.spoiled = false, l.reading
	l.dropWants()
}

// idle reports whether the lane can go. It stays a while, with the window and the token that it has earned.
func (l *lane) idle(now time.Time) bool {
	linger := time.Minute
	if l.endpoint != nil && (l.probing || l.endpoint.OAuth2 != nil || l.limiter != nil) {
		linger = time.Hour
	}
	// Nothing may still point at it, or the endpoint would have two lanes.
	return len(l.held) == 0 && !l.reading && !l.hasChore && !l.waiting && l.timer.at.IsZero() && l.gate.at.IsZero() && now.Sub(l.usedAt) > linger
}

// record hands an outcome to the store, and learns from it.
func (l *lane) record(o *store.Outcome) {
	wasProbing := l.probing
	l.learn(l.endpoint, &o.Attempt)
	key, endpoint := l.key, l.endpoint
	switch {
	case l.probing && !wasProbing:
		l.forget()
		l.wakeAt(time.Time{})
	case wasProbing && o.Verdict.Status == client.Completed:
		l.freshFrom = time.Now()
		l.chore(func(ctx context.Context) (bool, error) {
			_, err := l.d.store.MakeDue(ctx, key, time.Now())
			return false, err
		})
	case l.probing && o.Verdict.Reason == model.Expired && !endpoint.Removed:
		// At one probe a minute, the rest of the backlog would never get to expire.
		l.chore(func(ctx context.Context) (bool, error) {
			return l.d.store.EndSome(ctx, key, o.Verdict, endpoint.ExpiredBefore(time.Now()))
		})
	}

	o.Degrades = l.probing
	o.NoNews = l.healthy && o.Verdict.Status == client.Completed
	l.healthy = o.Verdict.Status == client.Completed || l.healthy && o.Verdict.Status == client.Cancelled
	l.unsettled++
	l.d.unsettled.Add(1)
	o.Done = l.settled
	l.d.store.Record(o)
}

// settled takes the lock itself: the store calls it once an outcome has committed.
func (l *lane) settled(o *store.Outcome) {
	l.d.mu.Lock()
	defer l.d.mu.Unlock()
	defer l.d.unsettled.Done()
	l.unsettled--
	l.release(o.Delivery.Event)
	if o.Void {
		l.healthy = false
		l.wakeAt(time.Time{})
	} else if o.Verdict.Status == client.Pending {
		l.wakeAt(o.Verdict.Due)
	}
	l.advance()
}

// alarm is a timer that keeps the earliest time that it was set to.
type alarm struct {
	at    time.Time // zero unless it is set
	timer *time.Timer
}

// set has ring called with the dispatcher's lock.
func (a *alarm) set(d *Dispatcher, at time.Time, ring func()) {
	if !a.at.IsZero() {
		if !at.Before(a.at) {
			return
		}
		a.timer.Stop()
	}
	a.at, a.timer = at, time.AfterFunc(time.Until(at), func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if a.at.Equal(at) {
			a.at = time.Time{}
		}
		ring()
	})
}
