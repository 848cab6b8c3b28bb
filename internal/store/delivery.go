package store

import (
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// joinDeliveries follows a lead c to the deliveries of its events.
const joinDeliveries = ` CROSS JOIN deliveries d CROSS JOIN events e CROSS JOIN endpoints p CROSS JOIN streams s`

// deliveries returns the conditions for joinDeliveries.
func (f Selection) deliveries() where {
	w := f.endpoints()
	f.narrow(&w)
	w.add("e.key = c.event AND d.event = c.event AND p.key = +d.endpoint AND s.key = +p.stream")
	w.addIf(f.Endpoint != 0, "d.endpoint = ?", f.Endpoint)
	w.addIf(f.Reason != "", "(d.reason = ?) IS TRUE", f.Reason)
	w.addIf(f.Status != "", "(d.status = ?) IS TRUE", f.Status)
	return w
}

// allDeliveries returns the tables and conditions for every delivery that is selected.
func (f Selection) allDeliveries(ctx context.Context, h handle) (_ string, _ where, err error) {
	w := f.deliveries()
	if len(f.Types) > 1 { // each step of a job would sort all their events
		f.Types = nil
	}
	leads := f.leads("deliveries", f.Status)
	l := leads[0]
	if len(leads) > 1 {
		l, _, err = f.furthest(ctx, h, leads)
	}
	from, args := l.within(f.From, f.Before).from(oldestFirst)
	return from + joinDeliveries, w.after(args), err
}

// DeliveryState is a delivery as the API shows it, and what the store finds it by.
type DeliveryState struct {
	client.Delivery
	Event       int64
	Endpoint    *model.Endpoint
	DeliverAt   time.Time
	Erased      bool
	OrderingKey string
	Shape       model.Shape
}

// Deliveries lists deliveries, each with up to maxAttempts of its latest attempts.
func (s *Store) Deliveries(ctx context.Context, f Selection, page Page, maxAttempts int) (client.List[*DeliveryState], error) {
	w := f.deliveries()
	found, err := search(ctx, s, f, f.leads("deliveries", f.Status), page, func(h handle, page Page, from string, args []any) (client.List[*DeliveryState], error) {
		return list(ctx, h, page, `SELECT `+endpointColumns+`, s.kind, s.id, (SELECT last_error FROM health WHERE endpoint = p.key),
			e.erased, e.deliver_at, e.ordering_key, d.shape, d.event, e.id, e.type, d.status, d.reason, d.attempts, d.due`+from+joinDeliveries,
			w.after(args), "c.event", "d.endpoint", s.scanDeliveryState)
	})
	if err != nil {
		return found, err
	}
	return found, s.addAttempts(ctx, found.Items, maxAttempts)
}

func (s *Store) scanDeliveryState(row scanner, at *position) (_ *DeliveryState, err error) {
	var d DeliveryState
	var kind model.Kind
	var stream string
	d.Endpoint, err = s.scanEndpoint(row, &kind, &stream, &d.LastError, &d.Erased, millis{&d.DeliverAt}, &d.OrderingKey, (*int)(&d.Shape), &d.Event, &d.EventID, &d.Type, &d.Status, &d.Reason, &d.AttemptCount, millis{&d.NextAttemptAt})
	if err != nil {
		return nil, err
	}
	d.ID, d.Stream, d.AcceptedAt = model.DeliveryID(d.EventID, d.Endpoint.Key), kind.Ref(stream), model.AcceptedAt(d.Event)
	d.EndpointID, d.URL = d.Endpoint.ID, d.Endpoint.URL
	*at = position{d.Event, d.Endpoint.Key}
	return &d, nil
}

// HasInternalDeliveries reports whether an event went to an endpoint that only admins reach.
func (c *Change) HasInternalDeliveries(ctx context.Context, event int64) (bool, error) {
	return scanValue[bool](c.tx.row(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries d CROSS JOIN endpoints p WHERE d.event = ? AND p.key = d.endpoint AND p.internal)`, event))
}
