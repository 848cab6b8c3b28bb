package store

import (
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// stepSize is how many deliveries one transaction changes, in work that may
// cover millions. Publishing waits for no more than that.
const stepSize = 500

// asBacklog is the due time of work that is queued in bulk: long enough ago for new events to pass it.
func asBacklog(now time.Time) time.Time { return now.Add(-time.Minute) }

// A retry, as opposed to a delivery that waits for its deliverAt or is leased to a puller.
const retrying = `status = 'PENDING' AND attempts > 0`

var makeDue = newBulk(`UPDATE deliveries SET due = @due::bigint
	WHERE event = @event::bigint AND endpoint = @endpoint::bigint AND coalesce(due, 0) > @now::bigint AND ` + retrying)

// MakeDue makes an endpoint's retries due now, and returns how many there were.
// It goes by event, so one that fails again meanwhile is not taken twice.
func (s *Store) MakeDue(ctx context.Context, endpoint int64, now time.Time) (total int64, err error) {
	var from, to int64
	err = s.reader.row(ctx, `SELECT coalesce(min(+event), 0), coalesce(max(+event), 0) FROM deliveries WHERE endpoint = ? AND due > ?`, endpoint, now.UnixMilli()).Scan(&from, &to)
	for more := from != 0; more && err == nil; {
		var rows [][]any
		rows, err = collect(ctx, s.reader, func(row scanner) ([]any, error) {
			event, err := scanValue[int64](row)
			from = event + 1
			return []any{asBacklog(now).UnixMilli(), event, endpoint, now.UnixMilli()}, err
		}, `SELECT event FROM deliveries WHERE endpoint = ? AND event BETWEEN ? AND ? AND coalesce(due, 0) > ? AND `+retrying+` ORDER BY event LIMIT ?`,
			endpoint, from, to, now.UnixMilli(), stepSize)
		if err == nil {
			err = s.writeBulk(ctx, makeDue, rows)
		}
		total, more = total+int64(len(rows)), len(rows) == stepSize
	}
	return total, err
}

// A disabled endpoint may have been resumed since its deliveries were found.
var endDelivery = newBulk(`UPDATE deliveries SET status = @status::text, reason = @reason::text, due = NULL, generation = generation + 1, ` + labelled + `
	WHERE event = @event::bigint AND endpoint = @endpoint::bigint AND coalesce(due, 0) > 0 AND started <= @started::bigint
	AND (@reason <> '` + model.Disabled + `' OR (SELECT disabled FROM endpoints WHERE key = @endpoint))`)

// EndSome ends, untried, some of an endpoint's unfinished deliveries that started
// before a time on its clock. It reports whether there may be more.
func (s *Store) EndSome(ctx context.Context, endpoint int64, end model.Verdict, startedBefore int64) (more bool, err error) {
	// Searching can take long, so it happens outside the transaction.
	rows, err := collect(ctx, s.reader, func(row scanner) ([]any, error) {
		event, err := scanValue[int64](row)
		return []any{string(end.Status), end.Reason, event, endpoint, startedBefore}, err
	}, `SELECT event FROM deliveries WHERE endpoint = ? AND due IS NOT NULL AND started <= ? ORDER BY line, place, due LIMIT ?`, endpoint, startedBefore, stepSize)
	if err != nil || len(rows) == 0 {
		return false, err
	}
	err = s.write(ctx, func(tx handle) error {
		ended, err := endDelivery.exec(ctx, tx, rows)
		if more = ended > 0; more && end.Status == client.Failed {
			_, err = tx.exec(ctx, `UPDATE health SET new_dead = new_dead + ? WHERE endpoint = ?`, ended, endpoint)
		}
		return err
	})
	return more, err
}
