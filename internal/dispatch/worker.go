package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// slowAttempt is when an attempt is written down as PROCESSING.
const slowAttempt = time.Second

var (
	errChanged = errors.New("the endpoint is not as it was when the delivery was queued")
	errNotOurs = errors.New("this node does not hold the endpoint's slot")
)

// work attempts deliveries for as long as the lane has some. It runs without the lock.
func (l *lane) work(delivery *model.Delivery) {
	d := l.d
	defer d.workers.Done()
	var t *target
	for delivery != nil {
		var outcome *store.Outcome
		err := d.load(context.Background(), delivery)
		if err == nil {
			t, err = d.target(context.Background(), delivery.Endpoint, t, &l.target)
		}
		if err == nil {
			outcome, err = d.attempt(t, delivery)
		}

		d.mu.Lock()
		l.workers--
		switch {
		case err == nil:
			l.record(outcome)
		case errors.Is(err, errChanged):
			l.giveBack(delivery, time.Time{})
		default:
			// Our own trouble is no attempt, and no mark against the endpoint.
			if !errors.Is(err, errNotOurs) {
				d.warn("cannot prepare a delivery; trying again", "event", delivery.EventID, "error", err)
			}
			l.giveBack(delivery, time.Now().Add(storeRetry))
		}
		d.capacity.release(delivery)
		delivery = l.take()
		l.advance()
		d.mu.Unlock()
	}
}

// load fetches what was left in the store: a large body, or a transform's output.
func (d *Dispatcher) load(ctx context.Context, delivery *model.Delivery) (err error) {
	if delivery.Body != nil && delivery.Shape != model.Transformed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if delivery.Body == nil {
		delivery.Body, delivery.Arrival, err = d.store.Body(ctx, delivery.Event)
	}
	if err == nil && delivery.Shape == model.Transformed && !delivery.Erased() {
		delivery.Output, err = d.store.Output(ctx, delivery.Event, delivery.Endpoint.Key)
	}
	return err
}

// unchanged checks that an endpoint is still as it was, and returns its stream.
func (d *Dispatcher) unchanged(ctx context.Context, was *model.Endpoint) (*model.Stream, error) {
	endpoint, err := d.catalog.Endpoint(ctx, was.Key)
	if err != nil {
		return nil, err
	}
	stream, err := d.catalog.StreamByKey(ctx, endpoint.Stream)
	if err != nil {
		return nil, err
	}
	if endpoint.Version != was.Version || stream.Removed {
		return nil, errChanged
	}
	return stream.Stream, nil
}

// target returns that of an unchanged endpoint: the caller's own if that still
// holds, or else the shared one, which the lock guards.
func (d *Dispatcher) target(ctx context.Context, endpoint *model.Endpoint, own *target, shared **target) (*target, error) {
	stream, err := d.unchanged(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	if own.serves(endpoint, stream, now) {
		return own, nil
	}
	d.mu.Lock()
	own = *shared
	d.mu.Unlock()
	if own.serves(endpoint, stream, now) {
		return own, nil
	}
	if own, err = newTarget(endpoint, stream, d.egress, now); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !(*shared).serves(endpoint, stream, now) {
		*shared = own
	}
	return *shared, nil
}

func (d *Dispatcher) attempt(t *target, delivery *model.Delivery) (*store.Outcome, error) {
	lease := d.lease.Load()
	ours := func() bool { return lease.allows(t.endpoint.Key, time.Now()) && lease.epoch == delivery.Lease }
	if !ours() {
		return nil, errNotOurs
	}
	slow := time.AfterFunc(slowAttempt, func() { d.store.RecordSlow(delivery) })
	defer slow.Stop()
	o := &store.Outcome{Delivery: delivery}
	if d.ready(lease.attempts, t, o) {
		// Getting ready can take a while.
		if _, err := d.unchanged(context.Background(), t.endpoint); err != nil {
			return nil, err
		} else if lease = d.lease.Load(); !ours() {
			return nil, errNotOurs
		}
		span := d.Tracer.Attempt(delivery)
		o.Attempt = t.send(lease.attempts, delivery, span.Parent)
		span.End(o.Attempt.StatusCode, o.Attempt.Error)
	}
	if o.Attempt.StatusCode == 0 && lease.attempts.Err() != nil {
		return nil, errNotOurs
	}
	d.conclude(t.endpoint, o)
	return o, nil
}

// conclude judges an attempt, and reports it.
func (d *Dispatcher) conclude(e *model.Endpoint, o *store.Outcome) {
	o.Delivery.Body, o.Delivery.Output = nil, nil // the outcome may wait a while for its commit
	o.Verdict = e.Judge(o.Delivery, &o.Attempt, time.Now())
	d.report(e, o)
}

func (d *Dispatcher) report(e *model.Endpoint, o *store.Outcome) {
	delivery := o.Delivery
	d.metrics.Attempted(delivery, &o.Attempt, o.Verdict)

	level, message := slog.LevelDebug, "attempt"
	if o.Attempt.Error != "" && d.logged.Allow() {
		level, message = slog.LevelWarn, "attempt failed"
		if o.Verdict.Status == client.Failed {
			message = "dead letter"
		}
	}
	if ctx := context.Background(); d.log.Enabled(ctx, level) {
		d.log.Log(ctx, level, message, "event", delivery.EventID, "type", delivery.Type, "endpoint", e.ID, "origin", model.Origin(e.URL),
			"attempt", delivery.Attempts+1, "statusCode", o.Attempt.StatusCode, "error", o.Attempt.Error, "result", o.Verdict.Status)
	}
}
