package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// The kinds of job.
const (
	JobReplay   = "replay"
	JobDiscard  = "discard"
	JobBackfill = "backfill"
)

// jobRows selects what a job works on: events e, each with an endpoint p. It also returns the column that orders them by event.
func (s *Store) jobRows(ctx context.Context, h handle, kind string, f Selection) (from string, w where, key string, err error) {
	if kind == JobBackfill {
		from, key = ` FROM events e CROSS JOIN endpoints p`, "e.key"
		w, err = s.missed(ctx, f)
	} else {
		key = "c.event"
		from, w, err = f.allDeliveries(ctx, h)
	}
	w.addIf(kind != JobDiscard, reachable+" AND NOT e.erased")
	return from, w, key, err
}

// reachable holds if something can be sent to the endpoint p.
const reachable = `NOT p.removed AND NOT p.disabled`

// missed selects the events that an endpoint wants, and either was never given or lost by being disabled.
func (s *Store) missed(ctx context.Context, f Selection) (w where, err error) {
	endpoint, err := s.EndpointByKey(ctx, f.Endpoint)
	if err != nil {
		return w, err
	}
	w.add("p.key = ? AND e.stream = ? AND e.key >= ? AND e.key < ? AND NOT e.suspect", endpoint.Key, endpoint.Stream, f.From, f.Before)
	wanted := where{conditions: []string{"FALSE"}}
	wanted.addIf(len(endpoint.EventTypes) == 0, "TRUE")
	for _, pattern := range endpoint.EventTypes {
		text, prefix := strings.CutSuffix(pattern, "*")
		wanted.addIf(prefix, "substr(e.type, 1, ?) = ?", utf8.RuneCountInString(text), text)
		wanted.addIf(!prefix, "e.type = ?", text)
	}
	fresh := where{conditions: []string{"NOT e.direct"}}
	fresh.add("("+strings.Join(wanted.conditions, " OR ")+")", wanted.args...)
	fresh.addChannels(endpoint.Channels)
	w.add(`coalesce((SELECT status = 'FAILED' AND reason = '`+model.Disabled+`' FROM deliveries WHERE event = e.key AND endpoint = p.key),
		`+strings.Join(fresh.conditions, " AND ")+`)`, fresh.args...)
	return w, nil
}

// CountForJob counts the deliveries that a job would work on.
func (s *Store) CountForJob(ctx context.Context, kind string, f Selection) (count int64, err error) {
	err = s.dialect.steered(ctx, func(h handle) error {
		if f.Status == client.Failed { // erasing an event has cancelled its dead letters
			from, w := f.deadLetterGroups()
			w.addIf(kind != JobDiscard, reachable)
			return h.row(ctx, `SELECT CAST(coalesce(sum(g.size), 0) AS BIGINT)`+from+w.String(), w.args...).Scan(&count)
		}
		from, w, _, err := s.jobRows(ctx, h, kind, f)
		if err == nil {
			count, err = scanValue[int64](h.row(ctx, `SELECT count(*)`+from+w.String(), w.args...))
		}
		return err
	})
	return count, err
}

// AddJob stores a job for StepJob to work through.
func (s *Store) AddJob(ctx context.Context, job client.Job, f Selection) error {
	selection, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx handle) error {
		_, err := tx.exec(ctx, `INSERT INTO jobs (id, kind, status, stream, admin, selection, matched, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			job.ID, job.Kind, job.Status, f.Stream, f.Admin, string(selection), job.Matched, job.CreatedAt.UnixMilli())
		return err
	})
}

// Job finds a job that stays within scope.
func (s *Store) Job(ctx context.Context, scope Scope, id string) (job client.Job, err error) {
	var w where
	w.add("id = ?", id)
	w.addIf(scope.Stream != 0, "stream = ?", scope.Stream)
	w.addIf(!scope.Admin, "NOT admin")
	err = s.reader.row(ctx, `SELECT id, kind, status, matched, processed, created_at FROM jobs`+w.String(), w.args...).
		Scan(&job.ID, &job.Kind, &job.Status, &job.Matched, &job.Processed, millis{&job.CreatedAt})
	return job, orNotFound(err, "job", id)
}

// StopJob stops a job, if it still runs. What it did stays done.
func (s *Store) StopJob(ctx context.Context, id string) error {
	return s.write(ctx, func(tx handle) error {
		_, err := tx.exec(ctx, `UPDATE jobs SET status = 'CANCELLED' WHERE id = ? AND status = 'PROCESSING'`, id)
		return err
	})
}

// RunningJobs returns the ids of the jobs that have steps left.
func (s *Store) RunningJobs(ctx context.Context) ([]string, error) {
	return collect(ctx, s.reader, scanValue[string], `SELECT id FROM jobs WHERE status = 'PROCESSING' ORDER BY id`)
}

type jobItem struct {
	event    model.Event
	endpoint int64
}

// nextItems returns a step's worth of what a job works on, from after a position.
func (s *Store) nextItems(ctx context.Context, kind string, f Selection, after position) (next []jobItem, err error) {
	f.From = max(f.From, after[0])
	err = s.dialect.steered(ctx, func(h handle) error {
		from, w, key, err := s.jobRows(ctx, h, kind, f)
		if err != nil {
			return err
		}
		w.add("("+key+" > ? OR p.key > ?)", after[0], after[1])
		order := ` ORDER BY ` + key
		if kind != JobBackfill {
			order += `, d.endpoint`
		}
		next, err = collect(ctx, h, func(row scanner) (item jobItem, err error) {
			err = row.Scan(&item.event.Key, &item.endpoint, &item.event.OrderingKey, millis{&item.event.DeliverAt})
			return item, err
		}, `SELECT e.key, p.key, e.ordering_key, e.deliver_at`+from+w.String()+order+` LIMIT ?`, append(w.args, stepSize)...)
		return err
	})
	return next, err
}

// StepJob takes a job's next deliveries, oldest first, and returns their endpoints. The
// work and the job's place commit together, so none is done twice, even if it fails again.
func (s *Store) StepJob(ctx context.Context, id string, now time.Time) (touched []int64, err error) {
	var kind, selection string
	var after position
	err = s.reader.row(ctx, `SELECT kind, selection, after_event, after_endpoint FROM jobs WHERE id = ?`, id).Scan(&kind, &selection, &after[0], &after[1])
	if err != nil {
		return nil, err
	}
	var f Selection
	if err := json.Unmarshal([]byte(selection), &f); err != nil {
		return nil, err
	}

	// Searching can take long, so it happens outside the transaction.
	next, err := s.nextItems(ctx, kind, f, after)
	if err != nil {
		return nil, err
	}

	endpoints, last := map[int64]*model.Endpoint{}, after
	work := step{bulk: map[string]*bulk{JobReplay: replayDelivery, JobDiscard: cancelDelivery, JobBackfill: backfillDelivery}[kind]}
	for i, item := range next {
		if last = (position{item.event.Key, item.endpoint}); endpoints[item.endpoint] == nil {
			if endpoints[item.endpoint], err = s.EndpointByKey(ctx, item.endpoint); err != nil {
				return nil, err
			}
		}
		d := endpoints[item.endpoint].NewDelivery(&item.event, now)
		if !d.Due.After(now) {
			d.Due = asBacklog(now)
		}
		switch kind {
		case JobReplay:
			work.rows = append(work.rows, append(queueRow(d, i), string(f.Status)))
		case JobBackfill:
			work.rows = append(work.rows, queueRow(d, i))
		default:
			work.rows = append(work.rows, []any{model.Discarded, d.Event, item.endpoint, string(f.Status)})
		}
	}
	status := client.Processing
	if len(next) < stepSize {
		status = client.Completed
	}
	touched = slices.Sorted(maps.Keys(endpoints))

	return touched, s.write(ctx, func(tx handle) error {
		ours, err := tx.exec(ctx, `UPDATE jobs SET status = ?, processed = processed + ?, after_event = ?, after_endpoint = ?
			WHERE id = ? AND status = 'PROCESSING' AND after_event = ? AND after_endpoint = ?`, status, len(next), last[0], last[1], id, after[0], after[1])
		if err != nil || ours == 0 {
			return err
		}
		if kind == JobDiscard && f.Status != client.Failed {
			if err := s.recall(ctx, tx, touched); err != nil {
				return err
			}
		}
		if kind == JobBackfill {
			return backfill(ctx, tx, work.rows, f.Endpoint, after[0], last[0])
		}
		_, err = work.bulk.exec(ctx, tx, work.rows)
		return err
	})
}

// backfill queues deliveries, but none whose event retention has removed since it was found.
func backfill(ctx context.Context, tx handle, rows [][]any, endpoint, after, last int64) error {
	err := holdRetention(ctx, tx, 0)
	if err == nil {
		_, err = backfillDelivery.exec(ctx, tx, rows)
	}
	if err == nil {
		_, err = tx.exec(ctx, `DELETE FROM deliveries WHERE endpoint = ? AND event > ? AND event <= ? AND NOT EXISTS (SELECT 1 FROM events WHERE key = event)`, endpoint, after, last)
	}
	return err
}

// recall keeps lanes from sending deliveries that they have queued and tx is about to cancel.
func (s *Store) recall(ctx context.Context, tx handle, endpoints []int64) error {
	change, err := s.beginChange(ctx, tx)
	for _, key := range endpoints {
		if err == nil {
			err = change.touchEndpoint(ctx, key)
		}
	}
	return err
}
