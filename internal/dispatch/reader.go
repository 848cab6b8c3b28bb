package dispatch

import (
	"context"
	"maps"
	"math"
	"runtime"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	// One round serves so many lanes and shares so many rows between them.
	lanesPerRound = 64
	rowsPerRound  = 1024
	// storeRetry is the wait after the store has failed to answer.
	storeRetry = 500 * time.Millisecond
)

// readLoop reads for the lanes that want it. Like the writer, it serves all that
// gathered during the previous round in one go.
func (d *Dispatcher) readLoop(ctx context.Context) {
	for ctx.Err() == nil {
		runtime.Gosched() // for the same reason as the writer
		d.mu.Lock()
		lanes := d.toRead[:min(len(d.toRead), lanesPerRound)]
		d.toRead = d.toRead[len(lanes):]
		d.mu.Unlock()
		if len(lanes) > 0 {
			d.read(ctx, lanes)
			continue
		}
		select {
		case <-d.wakeReader.Rung():
		case <-ctx.Done():
		}
	}
}

func (d *Dispatcher) read(ctx context.Context, lanes []*lane) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	var reads []*store.Read
	var readers []*lane
	for _, l := range lanes {
		if r := d.plan(ctx, l, rowsPerRound/len(lanes)); r != nil {
			reads, readers = append(reads, r), append(readers, l)
		}
	}
	err := d.store.ReadDue(ctx, reads, time.Now())

	d.mu.Lock()
	defer d.mu.Unlock()
	for i, l := range readers {
		if err == nil && !l.spoiled {
			l.takeRead(reads[i])
		}
		l.finishRead(err)
	}
}

// plan says what to read for a lane, or finishes its read if nothing is to be sent.
func (d *Dispatcher) plan(ctx context.Context, l *lane, share int) *store.Read {
	d.mu.Lock()
	wakes := l.wakes
	d.mu.Unlock()
	endpoint, err := d.catalog.Endpoint(ctx, l.key)

	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		l.finishRead(err)
		return nil
	}
	l.follow(endpoint)
	if !l.endpoint.Removed && !l.endpoint.Disabled && !l.endpoint.Paused() && !l.endpoint.Pull {
		return l.planRead(share)
	}
	l.forget()
	l.dropReleased()
	// Attempts in flight get to record their outcome first; the next scan comes back.
	if (endpoint.Removed || endpoint.Disabled) && len(l.held) == 0 {
		end := model.Verdict{Status: client.Failed, Reason: model.Disabled}
		if endpoint.Removed {
			end = model.Verdict{Status: client.Cancelled, Reason: model.EndpointRemoved}
		}
		l.chore(func(ctx context.Context) (bool, error) { return d.store.EndSome(ctx, l.key, end, math.MaxInt64) })
	}
	l.dropWants()
	l.spoiled = l.wakes != wakes // it may have been resumed since it was looked up
	l.finishRead(nil)
	return nil
}

// scanLoop finds the work that nobody announced: after a start, all of it. It also drops idle lanes.
func (d *Dispatcher) scanLoop(ctx context.Context) {
	for ctx.Err() == nil {
		started := time.Now()
		limited, cancel := context.WithTimeout(ctx, 15*time.Second)
		backlog, err := d.store.Backlog(limited)
		cancel()
		if err != nil && ctx.Err() == nil {
			d.warn("cannot look for unfinished deliveries; trying again", "error", err)
		}

		d.mu.Lock()
		maps.DeleteFunc(d.lanes, func(_ int64, l *lane) bool { return l.idle(started) })
		for key, due := range backlog {
			if d.owns(key) {
				d.lane(key).notice(due)
			}
		}
		d.mu.Unlock()

		// With very many busy endpoints, scanning takes no more than a fiftieth of the time.
		pause := time.Second
		if d.deaf.Load() && err == nil {
			pause /= 10
		}
		if err == nil {
			pause = min(max(pause, 50*time.Since(started)), 5*time.Second)
		}
		select {
		case <-d.wakeScanner.Rung():
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// notice takes the scan's word of when the lane's first delivery is due.
func (l *lane) notice(due time.Time) {
	if due.IsZero() && len(l.fresh)+len(l.stored) > 0 && (l.probing || l.limiter != nil) {
		l.forget() // the endpoint is gone or disabled, and the queue might wait long to find that out
	}
	l.wakeAt(due)
}
