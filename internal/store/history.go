package store

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// AttemptSelection narrows a list of attempts. It must name an endpoint or an event, by which they are found.
type AttemptSelection struct {
	Selection
	Number                     int64
	Succeeded                  *bool
	StatusClass                *int
	StartedSince, StartedUntil time.Time
}

// attemptPlace orders the attempts of one event, and is the second part of a cursor.
const attemptPlace = `(a.endpoint * 16777216 + a.number)`

// Attempts lists attempts.
func (s *Store) Attempts(ctx context.Context, f AttemptSelection, page Page) (client.List[client.ListedAttempt], error) {
	w := f.deliveries()
	w.add("a.event = c.event AND a.endpoint = d.endpoint")
	w.addIf(f.Number != 0, "a.number = ?", f.Number)
	w.addIf(f.Succeeded != nil, "(a.error = '') = ?", f.Succeeded)
	w.addIf(f.StatusClass != nil, "a.status_code / 100 = ?", f.StatusClass)
	w.addIf(!f.StartedSince.IsZero(), "a.started_at >= ?", f.StartedSince.UnixMilli())
	w.addIf(!f.StartedUntil.IsZero(), "a.started_at < ?", f.StartedUntil.UnixMilli())
	return search(ctx, s, f.Selection, f.leads("deliveries", f.Status), page, func(h handle, page Page, from string, args []any) (client.List[client.ListedAttempt], error) {
		return list(ctx, h, page, `SELECT d.event, `+attemptPlace+`, a.endpoint, a.number, s.kind, s.id, e.id, p.id, a.started_at, a.duration, a.status_code, a.error, a.exchange`+
			from+` CROSS JOIN deliveries d CROSS JOIN attempts a CROSS JOIN events e CROSS JOIN endpoints p CROSS JOIN streams s`, w.after(args), "c.event", attemptPlace, s.scanAttempt)
	})
}

func (s *Store) scanAttempt(row scanner, at *position) (a client.ListedAttempt, err error) {
	var endpoint, number int64
	var kind model.Kind
	var stream string
	var exchange []byte
	err = row.Scan(&at[0], &at[1], &endpoint, &number, &kind, &stream, &a.EventID, &a.EndpointID, millis{&a.StartedAt}, &a.DurationMs, &a.StatusCode, &a.Error, &exchange)
	if err != nil {
		return a, err
	}
	a.Stream, a.DeliveryID = kind.Ref(stream), model.DeliveryID(a.EventID, endpoint)
	a.ID = model.AttemptID(a.DeliveryID, number)
	err = s.openExchange(exchange, endpoint, &a.Attempt)
	return a, err
}

// EraseReply removes what a receiver answered to an attempt, and keeps the URL. Call Scrub after the change.
func (c *Change) EraseReply(ctx context.Context, a client.ListedAttempt) error {
	event, endpoint, number, _ := model.ParseAttemptID(a.ID)
	return c.s.dialect.overwriting(ctx, c.tx, func() error {
		_, err := c.tx.exec(ctx, `UPDATE attempts SET exchange = ? WHERE event = ? AND endpoint = ? AND number = ?`,
			c.s.sealExchange(&model.Attempt{URL: a.URL}, endpoint), model.EventKey(event), endpoint, number)
		return err
	})
}

// CountDeliveries counts an endpoint's deliveries in a range of event keys, which 0 leaves open.
// Each count comes from an index alone. The common statuses have none, and are what is left over.
func (s *Store) CountDeliveries(ctx context.Context, endpoint, from, before int64) (n client.DeliveryCounts, err error) {
	var counts []string
	var args []any
	for _, condition := range []string{
		`endpoint = ? AND event`,
		`due IS NOT NULL AND endpoint = ? AND +event`,
		`status = 'FAILED' AND endpoint = ? AND event`,
		unusual + ` AND status = 'PROCESSING' AND (endpoint = ?) IS TRUE AND event`,
		unusual + ` AND status = 'CANCELLED' AND (endpoint = ?) IS TRUE AND event`,
	} {
		counts = append(counts, `(SELECT count(*) FROM deliveries WHERE `+condition+` BETWEEN ? AND ?)`)
		args = append(args, endpoint, from, cmp.Or(before, math.MaxInt64)-1)
	}
	var all, unfinished int64
	err = s.dialect.steered(ctx, func(h handle) error {
		return h.row(ctx, `SELECT `+strings.Join(counts, ", "), args...).Scan(&all, &unfinished, &n.Failed, &n.Processing, &n.Cancelled)
	})
	n.Pending, n.Completed = unfinished-n.Processing, all-unfinished-n.Failed-n.Cancelled
	return n, err
}
