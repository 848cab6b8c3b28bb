package store

import (
	"context"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// Selection narrows a list of events or deliveries. A zero field matches all.
type Selection struct {
	Scope
	Type           string        `json:"type,omitzero"`
	Types          []string      `json:"types,omitzero"`
	Channel        string        `json:"channel,omitzero"`
	Status         client.Status `json:"status,omitzero"`
	From           int64         `json:"from,omitzero"`   // the lowest event key
	Before         int64         `json:"before,omitzero"` // above the highest
	EventID        string        `json:"eventId,omitzero"`
	IdempotencyKey string        `json:"idempotencyKey,omitzero"`
	Endpoint       int64         `json:"endpoint,omitzero"`
	Reason         string        `json:"reason,omitzero"`
}

// narrow adds what concerns the event e, apart from its time and idempotency key, which a lead sees to.
func (f Selection) narrow(w *where) {
	w.addIf(f.Type != "", "(e.type = ?) IS TRUE", f.Type)
	w.addAny("(e.type = ?) IS TRUE", f.Types)
	w.addIf(f.Channel != "", onChannel, joinChannels([]string{f.Channel}))
	w.addIf(f.EventID != "", "e.id = ?", f.EventID)
}

// An event's status follows from its deliveries, so it is never stored, and never out of date.
const eventStatus = `(SELECT CASE
		WHEN count(due) > 0 AND max(attempts) = 0 AND count(*) FILTER (WHERE status = 'PROCESSING') = 0 THEN 'RECEIVED'
		WHEN count(due) > 0 THEN 'PROCESSING'
		WHEN count(*) FILTER (WHERE status = 'FAILED') > 0 THEN 'FAILED'
		ELSE 'COMPLETED' END
	FROM deliveries WHERE event = e.key)`

// Events lists events.
func (s *Store) Events(ctx context.Context, f Selection, page Page) (client.List[client.Event], error) {
	// Such an event has a delivery with this status, or for PENDING one that is unfinished.
	sign := map[client.Status]client.Status{client.Received: client.Pending, client.Processing: client.Pending, client.Failed: client.Failed}[f.Status]
	return s.events(ctx, f, f.leads("events", sign), page)
}

// EventsByKey returns those of a page's worth of events that are in scope, with the bodies of those that are small and were published.
func (s *Store) EventsByKey(ctx context.Context, scope Scope, keys []int64) (events []client.Event, bodies map[int64][]byte, err error) {
	if len(keys) == 0 {
		return nil, nil, nil
	}
	args := []any{0} // no event's: with one key alone, PostgreSQL would forget that the lead is in order
	for _, key := range keys {
		args = append(args, key)
	}
	l := newLead("events", "key IN ("+marks("?", len(args))+")", args...)
	l.few = true
	found, err := s.events(ctx, Selection{Scope: scope}, []lead{l}, Page{limit: len(keys)})
	if err != nil {
		return nil, nil, err
	}
	var rows [][]any
	for _, e := range found.Items {
		rows = append(rows, []any{model.EventKey(e.ID)})
	}
	bodies = map[int64][]byte{}
	return found.Items, bodies, selectWholeBody.query(ctx, s.reader, rows, func(row scanner) error {
		var key int64
		var body []byte
		err := row.Scan(&key, &body)
		bodies[key] = body
		return err
	})
}

var selectWholeBody = newBulk(`SELECT key, body FROM events WHERE key = @key::bigint AND length(body) = size AND length(arrival) = 0`)

func (s *Store) events(ctx context.Context, f Selection, leads []lead, page Page) (client.List[client.Event], error) {
	w := f.streams()
	f.narrow(&w)
	w.add("e.key = c.event AND s.key = +e.stream")
	w.addIf(f.Status != "", eventStatus+" = ?", f.Status)
	return search(ctx, s, f, leads, page, func(h handle, page Page, from string, args []any) (client.List[client.Event], error) {
		return list(ctx, h, page, `SELECT e.key, e.id, s.kind, s.id, e.type, e.idempotency_key, e.ordering_key, e.deliver_at, e.channels, e.erased, e.suspect, e.size, `+eventStatus+`,
			coalesce((SELECT repeats FROM idempotency_keys k WHERE k.idempotency_key = e.idempotency_key AND k.stream = e.stream AND k.event = e.key), 0)`+
			from+` CROSS JOIN events e CROSS JOIN streams s`, w.after(args), "c.event", "", scanEvent)
	})
}

func scanEvent(row scanner, at *position) (e client.Event, err error) {
	var kind model.Kind
	var stream string
	err = row.Scan(&at[0], &e.ID, &kind, &stream, &e.Type, &e.IdempotencyKey, &e.OrderingKey, millis{&e.DeliverAt}, channels{&e.Channels}, &e.Erased, &e.SuspectedReplay, &e.Size, &e.Status, &e.Duplicates)
	e.Stream, e.AcceptedAt = kind.Ref(stream), model.AcceptedAt(at[0])
	return e, err
}
