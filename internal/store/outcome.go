package store

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// Outcome is what an attempt did to a delivery. It is written only if the delivery
// is still as the lane saw it, and the node still has its lease.
//
// A verdict of PROCESSING is no attempt: it leases the delivery to a puller until it is due.
type Outcome struct {
	Delivery *model.Delivery
	Attempt  model.Attempt
	Verdict  model.Verdict
	Output   []byte // a transform's, if it is new
	Degrades bool   // the endpoint is degraded, even if this is no dead letter
	NoNews   bool   // the endpoint's health is known to stay as it is

	// Done is called after the commit. It must not block.
	Done func(*Outcome)
	// Void is set if the delivery had moved on, and nothing was written.
	Void bool

	slow bool // only says that the attempt is under way
}

// Record queues an outcome. It is never refused: while the store fails, it waits.
func (s *Store) Record(o *Outcome) { s.queue.record(o) }

// RecordAll records outcomes and waits for their commit. Even after an error they may be written.
func (s *Store) RecordAll(ctx context.Context, outcomes []*Outcome) error {
	if len(outcomes) == 0 {
		return nil
	} else if s.queue.failing.Load() && s.Ping(ctx) != nil {
		return errors.New("the store cannot be written")
	}
	var left atomic.Int64
	left.Store(int64(len(outcomes)))
	done := make(chan struct{})
	for _, o := range outcomes {
		o.Done = func(*Outcome) {
			if left.Add(-1) == 0 {
				close(done)
			}
		}
	}
	s.queue.record(outcomes...)
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// RecordSlow writes down that an attempt is under way, for people to see.
func (s *Store) RecordSlow(d *model.Delivery) { s.queue.record(&Outcome{Delivery: d, slow: true}) }

// Where a delivery is found by its key, due is tested through coalesce. Otherwise PostgreSQL
// may take the index of unfinished ones for tiny, and walk all of it for every row.
// OFFSET keeps it from reading all of an endpoint's lines to answer for one.
const unchanged = `event = @event::bigint AND endpoint = @endpoint::bigint AND generation = @generation::bigint AND attempts = @attempts::bigint
	AND coalesce(due, 0) > 0 AND (@lease::bigint = 0 OR EXISTS (SELECT 1 FROM nodes WHERE key = @lease))
	AND (line = 0 OR NOT EXISTS (SELECT 1 FROM deliveries leased WHERE leased.endpoint = @endpoint AND leased.line = deliveries.line
		AND leased.place = 0 AND leased.due IS NOT NULL AND leased.event <> @event LIMIT 1 OFFSET 0))`

var (
	markProcessing = newBulk(`UPDATE deliveries SET status = 'PROCESSING' WHERE ` + unchanged)
	selectCurrent  = newBulk(`SELECT event, endpoint, generation, attempts FROM deliveries WHERE ` + unchanged)
	settleDelivery = newBulk(`UPDATE deliveries SET status = @status::text, reason = @reason::text, due = nullif(@due::bigint, 0),
		failures = @failures::bigint, confirmed = @confirmed::boolean, shape = @shape::bigint, attempts = attempts + @tried::bigint WHERE ` + unchanged)
	// A leased head stays the head, even if a publish that began before its own commits after it.
	leaseDelivery = newBulk(`UPDATE deliveries SET status = 'PROCESSING', due = @due::bigint, confirmed = @confirmed::boolean, shape = @shape::bigint,
		generation = generation + 1, place = 0 WHERE ` + unchanged)
	// Nodes that lease from one line take turns, so that the second sees the first one's lease.
	takeTurn      = newBulk(`UPDATE health SET expires_at = expires_at WHERE endpoint = @endpoint::bigint`)
	insertAttempt = newBulk(`INSERT INTO attempts (event, endpoint, number, started_at, duration, status_code, error, exchange)
		VALUES (@event::bigint, @endpoint::bigint, @number::bigint, @started_at::bigint, @duration::bigint, @status_code::bigint, @error::text, @exchange::bytea)`)
	saveOutput = newBulk(`INSERT INTO outputs (event, endpoint, body) VALUES (@event::bigint, @endpoint::bigint, @body::bytea)
		ON CONFLICT (event, endpoint) DO UPDATE SET body = excluded.body`)
)

// asSeen appends the parameters of unchanged.
func (o *Outcome) asSeen(row ...any) []any {
	d := o.Delivery
	return append(row, d.Event, d.Endpoint.Key, d.Generation, d.Attempts, d.Lease)
}

// tried reports whether the outcome is that of an attempt.
func (o *Outcome) tried() bool {
	return !o.slow && o.Verdict.Status != client.Processing && o.Verdict.Status != client.Cancelled
}

func (s *Store) outcomeSteps(outcomes []*Outcome) []step {
	var slow, dead, leased, turns, outputs [][]any
	settled, attempts := make([][]any, 0, len(outcomes)), make([][]any, 0, len(outcomes))
	for _, o := range outcomes {
		d, a, v := o.Delivery, &o.Attempt, o.Verdict
		switch {
		case o.Void:
			continue
		case o.slow:
			slow = append(slow, o.asSeen())
		case v.Status == client.Processing:
			leased = append(leased, o.asSeen(v.Due.UnixMilli(), d.Confirmed, int(d.Shape)))
			if d.Line != 0 && (turns == nil || turns[len(turns)-1][0] != d.Endpoint.Key) {
				turns = append(turns, []any{d.Endpoint.Key})
			}
		default:
			failures, tried := d.Failures, 0
			if a.Error != "" && !v.Forgiven {
				failures++
			}
			if o.tried() {
				tried = 1
				attempts = append(attempts, []any{d.Event, d.Endpoint.Key, d.Attempts + 1, a.StartedAt.UnixMilli(), a.Duration.Milliseconds(),
					a.StatusCode, a.Error, s.sealExchange(a, d.Endpoint.Key)})
			}
			if v.Status == client.Failed {
				dead = append(dead, []any{d.Event, d.Endpoint.Key})
			}
			settled = append(settled, o.asSeen(string(v.Status), v.Reason, toMillis(v.Due), failures, d.Confirmed, int(d.Shape), tried))
		}
		if o.Output != nil {
			outputs = append(outputs, []any{d.Event, d.Endpoint.Key, o.Output})
		}
	}
	return []step{{markProcessing, slow, anyCount}, {labelDead, dead, anyCount}, {settleDelivery, settled, len(settled)}, {takeTurn, turns, anyCount},
		{leaseDelivery, leased, len(leased)}, {insertAttempt, attempts, anyCount}, {saveOutput, outputs, anyCount}, healthStep(outcomes)}
}

// markVoid finds the outcomes whose delivery has moved on. Of two for one delivery, the first counts.
func markVoid(ctx context.Context, h handle, outcomes []*Outcome) error {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o *Outcome) bool { return o.slow })
	rows := make([][]any, len(outcomes))
	for i, o := range outcomes {
		rows[i] = o.asSeen()
	}
	current := map[[4]int64]bool{}
	err := selectCurrent.query(ctx, h, rows, func(row scanner) error {
		var state [4]int64
		err := row.Scan(&state[0], &state[1], &state[2], &state[3])
		current[state] = true
		return err
	})
	if err != nil {
		return err
	}
	for _, o := range outcomes {
		state := [4]int64{o.Delivery.Event, o.Delivery.Endpoint.Key, int64(o.Delivery.Generation), int64(o.Delivery.Attempts)}
		o.Void, current[state] = !current[state], false
	}
	return nil
}

// Output returns what a delivery's transform made.
func (s *Store) Output(ctx context.Context, event, endpoint int64) ([]byte, error) {
	return scanValue[[]byte](s.reader.row(ctx, `SELECT body FROM outputs WHERE event = ? AND endpoint = ?`, event, endpoint))
}
