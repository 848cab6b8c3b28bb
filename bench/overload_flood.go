package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const ledgerSize = 10_000_000

// ledger knows which events were acknowledged, where others are refused and never sent again.
type ledger struct {
	arrivals     []atomic.Int64
	owed         []atomic.Bool
	next         atomic.Int64
	acknowledged atomic.Int64
	settled      int // every event before this one has arrived, or was refused
}

func newLedger(s *sink) *ledger {
	return &ledger{arrivals: s.arrivals, owed: make([]atomic.Bool, len(s.arrivals))}
}

// settle waits for every acknowledged event.
func (l *ledger) settle(ctx context.Context) error {
	for ; l.settled < min(int(l.next.Load()), len(l.owed)); l.settled++ {
		arrived := func() (bool, error) { return !l.owed[l.settled].Load() || l.arrivals[l.settled].Load() != 0, nil }
		if done, _ := arrived(); !done {
			if err := waitFor(ctx, fmt.Sprint("acknowledged event ", l.settled), arrived); err != nil {
				return err
			}
		}
	}
	return nil
}

// offers publishes events once each, and keeps what came of them.
type offers struct {
	*overload
	bodies *generator

	mu                sync.Mutex
	accepted, refused []time.Duration // how long each reply took
	cutOff            int
}

func (o *overload) newOffers(batch, size int) *offers {
	return &offers{overload: o, bodies: &generator{load: load{batch: batch}, bodies: newEvents(`{"type":"order.created","data":{data}}`, size, 1)}}
}

// connect returns a function that sends one request, on a connection of its own. That lasts until ctx ends.
func (f *offers) connect(ctx context.Context) func() error {
	var request fasthttp.Request
	var response fasthttp.Response
	url, step := f.running[0].url+"/v1/events", max(f.bodies.batch, 1)
	body := f.bodies.appendBody(nil, 0, step) // so that its memory is there before anything is timed
	if f.bodies.batch > 0 {
		url += "/batch"
	}
	request.SetRequestURI(url)
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.Set("Authorization", "Bearer "+f.token)
	client := newClient(ctx, string(request.URI().Host()))
	client.WriteBufferSize = 4 << 10 // there may be thousands
	return func() error {
		end := int(f.next.Add(int64(step)))
		if end > ledgerSize {
			return errors.New("too many events; lower --length")
		}
		body = f.bodies.appendBody(body[:0], end-step, end)
		request.SetBodyRaw(body)
		began := now()
		err := client.Do(&request, &response)
		took := now() - began

		f.mu.Lock()
		defer f.mu.Unlock()
		switch status := response.StatusCode(); {
		case err != nil:
			f.cutOff++
		case status == fasthttp.StatusAccepted:
			f.accepted = append(f.accepted, took)
			f.acknowledged.Add(int64(step))
			for seq := end - step; seq < end; seq++ {
				f.owed[seq].Store(true)
			}
		case status == fasthttp.StatusServiceUnavailable && response.Header.Peek("Retry-After") != nil:
			f.refused = append(f.refused, took)
		default:
			return fmt.Errorf("status %d: %.500s", status, response.Body())
		}
		return context.Cause(ctx)
	}
}

// flatOut sends each connection's next request when the last is answered.
func (f *offers) flatOut(ctx context.Context, connections int) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	senders := make([]func() error, connections)
	for i := range senders {
		senders[i] = f.connect(ctx)
	}
	end := now() + f.Length
	return inParallel(ctx, connections, func(ctx context.Context, i int) (err error) {
		for err == nil && ctx.Err() == nil && now() < end {
			err = senders[i]()
		}
		return err
	})
}

// openLoop sends requests at a rate however slowly they are answered, on up to --clients connections.
func (f *offers) openLoop(ctx context.Context, perSecond float64) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var senders sync.WaitGroup
	due := make(chan struct{}, int(perSecond*f.Length.Seconds())+1)
	var idle atomic.Int64
	start, connections := now(), 0
	for sent := 0; now() < start+f.Length && sleep(ctx, time.Millisecond) == nil; {
		for ; sent < min(int(perSecond*(now()-start).Seconds()), cap(due)); sent++ {
			if idle.Load() > 0 {
				idle.Add(-1)
			} else if connections++; connections > f.Clients {
				continue
			} else {
				senders.Go(func() {
					send := f.connect(ctx)
					for range due {
						if err := send(); err != nil {
							fail(err)
						}
						idle.Add(1)
					}
				})
			}
			due <- struct{}{}
		}
	}
	close(due)
	senders.Wait()
	return context.Cause(ctx)
}

func (f *offers) String() string {
	var parts []string
	for i, times := range [][]time.Duration{f.accepted, f.refused} {
		part := fmt.Sprintf("%d %s", len(times), []string{"accepted", "refused"}[i])
		if len(times) > 0 {
			part += fmt.Sprintf(" (p50 %.0f ms, p99 %.0f ms)", milliseconds(percentile(times, 50)), milliseconds(percentile(times, 99)))
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("%s, %d cut off", strings.Join(parts, ", "), f.cutOff)
}

func (f *offers) check() error {
	if len(f.accepted) == 0 {
		return errors.New("nothing was accepted")
	} else if len(f.refused) > 0 && percentile(f.refused, 99) > quick {
		return errors.New("the refusals were slow")
	}
	return nil
}

// capacity is the requests a second that are accepted over 64 connections.
func (o *overload) capacity(ctx context.Context, batch int) (float64, error) {
	f, start := o.newOffers(batch, 1024), now()
	err := f.flatOut(ctx, 64)
	return float64(len(f.accepted)) / (now() - start).Seconds(), errors.Join(err, f.check(), o.settle(ctx))
}

func (o *overload) flood(batch int) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		capacity, err := o.capacity(ctx, batch)
		if err != nil {
			return "", err
		}
		f := o.newOffers(batch, 1024)
		err = f.openLoop(ctx, 3*capacity)
		offered := float64(len(f.accepted)+len(f.refused)+f.cutOff) / o.Length.Seconds()
		return fmt.Sprintf("%.1f times %.0f requests/s: %s", offered/capacity, capacity, f), errors.Join(err, f.check())
	}
}

// largeBatches are each within the limit, and together twice the cap.
func (o *overload) largeBatches(ctx context.Context) (string, error) {
	f := o.newOffers(16, 1_000_000)
	err := f.flatOut(ctx, 64)
	return f.String(), errors.Join(err, f.check())
}
