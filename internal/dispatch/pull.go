package dispatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/url"
	"sync"
	"time"

	"github.com/surehook/surehook/client"
)

const (
	// pullPoll stands behind the word that there is work.
	pullPoll = 500 * time.Millisecond
	// pullOvertime is how long past its wait a pull works through rows that give no item, such as filtered ones.
	pullOvertime = 5 * time.Second
	// Once a pull has caught up with a stream that is this busy, the next one that may wait lets some more gather.
	busyPull, pullRest = 8, 10 * time.Millisecond
)

// pullers is what the requests that pull from one endpoint share on this node. A pull
// endpoint has no lane: any node leases its deliveries in the store.
type pullers struct {
	count  int
	woken  chan struct{} // closed when there may be work
	target *target
	taking map[int64]int64 // by event: found, and not yet leased

	turn      chan struct{} // held while looking, so that two do not compete for the same rows
	sweptTo   int64
	restUntil time.Time
}

// wake needs the dispatcher's lock. It may be called on nil.
func (p *pullers) wake() {
	if p != nil {
		close(p.woken)
		p.woken = make(chan struct{})
	}
}

// Pull is a checked client.Pull.
type Pull struct {
	Max         int
	Wait, Lease time.Duration
	Allowed     func() error // asked again after each wait
	SignFor     *url.URL
}

// Pull leases deliveries that are due, and waits for some if there are none.
func (d *Dispatcher) Pull(ctx context.Context, endpoint int64, pull Pull) ([]client.Pulled, error) {
	d.mu.Lock()
	p := d.pulls[endpoint]
	if p == nil {
		p = &pullers{woken: make(chan struct{}), taking: map[int64]int64{}, turn: make(chan struct{}, 1), sweptTo: rand.Int64()}
		d.pulls[endpoint] = p
	}
	p.count++
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if p.count--; p.count == 0 {
			delete(d.pulls, endpoint)
		}
	}()

	for deadline := time.Now().Add(pull.Wait); ; {
		d.mu.Lock()
		woken := p.woken
		d.mu.Unlock()
		items, again, err := d.pullOnce(ctx, endpoint, p, pull)
		if errors.Is(err, errChanged) {
			again, err = true, nil
		}
		pause, late := min(pullPoll, time.Until(deadline)), time.Since(deadline)
		if again {
			pause, late = 0, late-pullOvertime
		}
		if err != nil || len(items) > 0 || late >= 0 {
			return items, err
		}
		select {
		case <-woken:
		case <-time.After(pause):
		case <-d.ending:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if err := pull.Allowed(); err != nil {
			return nil, err
		}
	}
}

// EndPulls answers the pulls that are waiting, so that the server can stop.
func (d *Dispatcher) EndPulls() { close(d.ending) }

// pullOnce also reports whether it took up rows that gave no item, so that there may be more.
func (d *Dispatcher) pullOnce(ctx context.Context, key int64, p *pullers, pull Pull) (items []client.Pulled, again bool, err error) {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-p.turn })
	defer endTurn()
	time.Sleep(min(time.Until(p.restUntil), pull.Wait))
	endpoint, err := d.catalog.Endpoint(ctx, key)
	if err != nil || endpoint.Removed || endpoint.Disabled || endpoint.Paused() {
		return nil, false, err
	}
	t, err := d.target(ctx, endpoint, nil, &p.target)
	if err != nil {
		return nil, false, err
	}
	due, err := d.findDue(ctx, endpoint, p, pull.Max)
	if err != nil {
		return nil, false, err
	}
	// With lines the turn lasts until the commit, since two leases in one statement would not see each other.
	if !endpoint.HasLines {
		if len(due) >= busyPull && len(due) < pull.Max {
			p.restUntil = time.Now().Add(pullRest)
		}
		defer d.setAside(p, due)()
		endTurn()
	}
	items, err = d.leaseAll(ctx, t, due, pull)
	return items, len(due) > 0, err
}
