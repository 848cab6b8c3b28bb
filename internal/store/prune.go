package store

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
)

// Both take the event's key, and whether unfinished work and dead letters go too. They look
// again inside the transaction, since a delivery may have been replayed since it was chosen.
var (
	deleteDeliveries = newBulk(`DELETE FROM deliveries WHERE event = @event::bigint
		AND (@all::boolean OR +due IS NULL AND (@dead::boolean OR status <> 'FAILED')
			AND NOT EXISTS (SELECT 1 FROM deliveries o WHERE o.event = @event AND coalesce(o.due, 0) > 0))`)
	deleteEvent = newBulk(`DELETE FROM events WHERE key = @event::bigint AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event = @event)`)
	// What hangs on a delivery or an event goes after it.
	deleteRest = []*bulk{
		newBulk(`DELETE FROM attempts WHERE event = @event::bigint AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.event = @event AND d.endpoint = attempts.endpoint)`),
		newBulk(`DELETE FROM outputs WHERE event = @event::bigint AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.event = @event AND d.endpoint = outputs.endpoint)`),
		newBulk(`DELETE FROM body_parts WHERE event = @event::bigint AND NOT EXISTS (SELECT 1 FROM events WHERE key = @event)`),
	}
)

// doomed is an event that may be removed, with what that would cost.
type doomed struct {
	key                      int64
	size                     int
	deliveries, open, failed int
}

const doomedColumns = `e.key, e.size, count(d.event), count(d.due), count(*) FILTER (WHERE d.status = 'FAILED')`

// findDoomed looks at the first events that meet a condition, and returns as many as one step may take.
func (s *Store) findDoomed(ctx context.Context, condition string, args ...any) (found []doomed, more bool, err error) {
	found, err = collect(ctx, s.reader, func(row scanner) (d doomed, err error) {
		err = row.Scan(&d.key, &d.size, &d.deliveries, &d.open, &d.failed)
		return d, err
	}, `SELECT `+doomedColumns+` FROM (SELECT key, size FROM events WHERE `+condition+` ORDER BY key LIMIT ?) e
		LEFT JOIN deliveries d ON d.event = e.key GROUP BY e.key, e.size ORDER BY e.key`, append(args, stepSize)...)
	cost := 0
	for i, d := range found {
		if cost += d.deliveries + d.size>>12; cost > 4*stepSize && i > 0 {
			return found[:i], true, err
		}
	}
	return found, len(found) == stepSize, err
}

func deleteEvents(ctx context.Context, tx handle, keys []int64, all, dead bool) error {
	flagged, plain := make([][]any, len(keys)), make([][]any, len(keys))
	for i, key := range keys {
		flagged[i], plain[i] = []any{key, all, dead}, []any{key}
	}
	_, err := deleteDeliveries.exec(ctx, tx, flagged)
	for _, b := range append([]*bulk{deleteEvent}, deleteRest...) {
		if err == nil {
			_, err = b.exec(ctx, tx, plain)
		}
	}
	return err
}

// Prune takes one step through the events after a key that were accepted before a time. It
// removes the finished ones: with dead set those that have a dead letter, and otherwise
// those that have none. It returns how far it came, and whether there is more.
func (s *Store) Prune(ctx context.Context, after int64, before time.Time, dead bool) (reached int64, more bool, err error) {
	found, more, err := s.findDoomed(ctx, `key > ? AND key < ?`, after, model.FirstKeyAt(before))
	var keys []int64
	reached = after
	for _, d := range found {
		if reached = d.key; d.open == 0 && (d.failed > 0) == dead {
			keys = append(keys, d.key)
		}
	}
	if err == nil && len(keys) > 0 {
		err = s.write(ctx, func(tx handle) error {
			if err := holdRetention(ctx, tx, model.AcceptedAt(keys[len(keys)-1]).UnixMilli()+1); err != nil {
				return err
			}
			return deleteEvents(ctx, tx, keys, false, dead)
		})
	}
	if err != nil {
		return after, false, err
	}
	return reached, more, nil
}

// holdRetention notes how far retention has come. It also takes a lock, so that no event is removed while a backfill queues it.
func holdRetention(ctx context.Context, tx handle, from int64) error {
	_, err := tx.exec(ctx, `UPDATE installation SET retained_from = CASE WHEN retained_from < ? THEN ? ELSE retained_from END`, from, from)
	return err
}

// StoredKey is an idempotency key, and a place in the table of them.
type StoredKey struct {
	Text   string
	Stream int64
	Event  int64
}

// Keys returns the next idempotency keys after one. They have no index by age, which would cost every event a write.
func (s *Store) Keys(ctx context.Context, after StoredKey) ([]StoredKey, error) {
	return collect(ctx, s.reader, func(row scanner) (k StoredKey, err error) {
		err = row.Scan(&k.Text, &k.Stream, &k.Event)
		return k, err
	}, `SELECT idempotency_key, stream, event FROM idempotency_keys WHERE (idempotency_key, stream) > (?, ?) ORDER BY idempotency_key, stream LIMIT ?`,
		after.Text, after.Stream, 2*stepSize)
}

var deleteKey = newBulk(`DELETE FROM idempotency_keys WHERE idempotency_key = @key::text AND stream = @stream::bigint AND event = @event::bigint`)

// RemoveKeys forgets idempotency keys.
func (s *Store) RemoveKeys(ctx context.Context, keys []StoredKey) error {
	rows := make([][]any, len(keys))
	for i, k := range keys {
		rows[i] = []any{k.Text, k.Stream, k.Event}
	}
	// A key is the caller's text, and erasing a tenant comes this way too.
	return s.write(ctx, func(tx handle) error {
		return s.dialect.overwriting(ctx, tx, func() error {
			_, err := deleteKey.exec(ctx, tx, rows)
			return err
		})
	})
}

// PruneRecords removes some of the finished jobs and of the audit log from before their times.
func (s *Store) PruneRecords(ctx context.Context, jobs, audit time.Time) (more bool, err error) {
	err = s.write(ctx, func(tx handle) error {
		if _, err := tx.exec(ctx, `DELETE FROM jobs WHERE status <> 'PROCESSING' AND created_at < ?`, jobs.UnixMilli()); err != nil {
			return err
		}
		removed, err := tx.exec(ctx, `DELETE FROM audit WHERE at < ? AND key IN (SELECT key FROM audit ORDER BY key LIMIT ?)`, audit.UnixMilli(), stepSize)
		more = removed == stepSize
		return err
	})
	return more, err
}

var (
	noteRemoval    = newBulk(`UPDATE endpoints SET removed_at = @now::bigint WHERE key = @key::bigint`)
	deleteEndpoint = newBulk(`DELETE FROM endpoints WHERE key = @key::bigint`)
	deleteHealth   = newBulk(`DELETE FROM health WHERE endpoint = @key::bigint`)
)

// PruneEndpoints notes the time for some endpoints that were newly removed, and forgets some
// that were removed before a time and have no delivery left. Nothing makes new ones for those.
func (s *Store) PruneEndpoints(ctx context.Context, before time.Time) (more bool, err error) {
	var fresh, old [][]any
	err = s.reader.each(ctx, func(row scanner) error {
		var key, removedAt int64
		err := row.Scan(&key, &removedAt)
		if removedAt == 0 {
			fresh = append(fresh, []any{time.Now().UnixMilli(), key})
		} else {
			old = append(old, []any{key})
		}
		return err
	}, `SELECT key, removed_at FROM endpoints p WHERE removed AND removed_at < ?
		AND (removed_at = 0 OR NOT EXISTS (SELECT 1 FROM deliveries WHERE endpoint = p.key)) LIMIT ?`, before.UnixMilli(), stepSize)
	if err != nil || len(fresh)+len(old) == 0 {
		return false, err
	}
	return true, s.write(ctx, func(tx handle) (err error) {
		for _, step := range []step{{bulk: noteRemoval, rows: fresh}, {bulk: deleteHealth, rows: old}, {bulk: deleteEndpoint, rows: old}} {
			if err == nil {
				_, err = step.bulk.exec(ctx, tx, step.rows)
			}
		}
		return err
	})
}
