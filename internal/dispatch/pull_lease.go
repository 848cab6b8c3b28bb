package dispatch

import (
	"cmp"
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// leaseAll returns the deliveries that it could lease.
func (d *Dispatcher) leaseAll(ctx context.Context, t *target, due []*model.Delivery, pull Pull) (items []client.Pulled, err error) {
	outcomes, found := make([]*store.Outcome, len(due)), make([]client.Pulled, len(due))
	var group errgroup.Group
	group.SetLimit(16) // each may ask the provider's API
	for i, delivery := range due {
		outcomes[i] = &store.Outcome{Delivery: delivery}
		lease := func() (err error) {
			found[i], err = d.leaseOne(ctx, t, outcomes[i], pull)
			return err
		}
		if t.stream.Source != nil && t.stream.Source.Confirm != nil {
			group.Go(lease)
		} else if err := lease(); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	if _, err := d.unchanged(ctx, t.endpoint); err != nil {
		return nil, err
	}
	if err := d.store.RecordAll(ctx, outcomes); err != nil {
		return nil, err
	}
	for i, o := range outcomes {
		if o.Verdict.Status == client.Processing && !o.Void {
			items = append(items, found[i])
		}
	}
	return items, nil
}

// leaseOne makes the outcome a lease, or else says what became of the delivery.
func (d *Dispatcher) leaseOne(ctx context.Context, t *target, o *store.Outcome, pull Pull) (item client.Pulled, err error) {
	delivery, now := o.Delivery, time.Now()
	if delivery.Processing {
		o.Attempt = model.Attempt{StartedAt: delivery.Due, Error: "the lease ran out without an ack"}
		if d.conclude(t.endpoint, o); o.Verdict.Status == client.Pending {
			o.Verdict.Due = delivery.Due
		}
		return item, nil
	}
	if err := d.load(ctx, delivery); err != nil {
		return item, err
	}
	if ready := d.ready(ctx, t, o); ctx.Err() != nil {
		return item, ctx.Err()
	} else if !ready {
		d.conclude(t.endpoint, o)
		return item, nil
	}
	request := t.request(delivery, cmp.Or(pull.SignFor, t.url), now)
	o.Verdict, o.NoNews = model.Verdict{Status: client.Processing, Due: time.Now().Add(pull.Lease)}, true
	item = client.Pulled{Receipt: d.receipt(delivery, now, o.Verdict.Due), EventID: delivery.EventID,
		Type: delivery.Type, Headers: map[string]string{}, BodyBase64: request.Body, URL: request.URL.String()}
	for name, values := range request.Header {
		item.Headers[name] = strings.Join(values, ", ")
	}
	return item, nil
}
