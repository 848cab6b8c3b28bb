package dispatch

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
)

// lease is this node's right to send. Once shared it is never changed.
type lease struct {
	epoch int64
	slots model.SlotSet
	until time.Time // zero for ever

	// attempts ends when the lease does, and aborts what is in flight.
	attempts context.Context
	abort    context.CancelFunc
	expiry   *time.Timer
}

// everything is the lease of the only node.
func everything() *lease {
	l := &lease{attempts: context.Background()}
	for slot := range l.slots {
		l.slots[slot] = true
	}
	return l
}

// allows reports whether a request to the endpoint may start now. It asks the wall
// clock too, because the monotonic one stands still while a machine is suspended.
func (l *lease) allows(endpoint int64, now time.Time) bool {
	return l.slots[model.Slot(endpoint)] && (l.until.IsZero() || now.Before(l.until) && now.Round(0).Before(l.until))
}

// Share makes this dispatcher one of several. It sends nothing until it holds slots,
// and tells of work for endpoints that are not its own. Call it before Run.
func (d *Dispatcher) Share(tell func(endpoint int64, urgent bool)) {
	d.tell = tell
	d.lease.Store(&lease{attempts: context.Background()})
}

// Hold says in which slots the dispatcher may send, under which lease and until when.
// Attempts in flight on other slots go on, unless the lease is over.
func (d *Dispatcher) Hold(epoch int64, slots model.SlotSet, until time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	old, next := d.lease.Load(), &lease{epoch: epoch, slots: slots, until: until}
	if old.expiry != nil && old.epoch == epoch && old.expiry.Stop() {
		next.attempts, next.abort = old.attempts, old.abort
	} else {
		next.attempts, next.abort = context.WithCancel(context.Background())
	}
	next.expiry = time.AfterFunc(time.Until(until), next.abort)
	d.lease.Store(next)
	if slots == old.slots && next.attempts == old.attempts {
		return
	}
	d.movedAt, _ = d.store.NewEventID()
	// What a lane has queued or knows may be out of date by the time its slot comes back.
	for key, l := range d.lanes {
		if slot := model.Slot(key); !slots[slot] || !old.slots[slot] || epoch != old.epoch {
			l.forget()
		}
	}
	d.wakeScanner.Ring()
}

// Busy returns the slots with an attempt in flight, an outcome that has not committed, or a read under way.
func (d *Dispatcher) Busy() (busy model.SlotSet) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, l := range d.lanes {
		if l.workers+l.unsettled > 0 || l.reading && !d.stopping {
			busy[model.Slot(key)] = true
		}
	}
	return busy
}

// Listening says whether other nodes' word arrives. If not, the store is polled more often.
func (d *Dispatcher) Listening(listening bool) {
	d.deaf.Store(!listening)
	d.wakeScanner.Ring()
}

func (d *Dispatcher) owns(endpoint int64) bool { return d.lease.Load().slots[model.Slot(endpoint)] }

// Leads reports whether this is the one node that does what only one should.
func (d *Dispatcher) Leads() bool { return d.lease.Load().allows(0, time.Now()) }
