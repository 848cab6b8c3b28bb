package store

import (
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

const (
	endpointColumns = `p.key, p.id, p.stream, p.version, p.internal, p.disabled, p.removed, p.created_at, p.config`
	fromEndpoints   = ` FROM endpoints p JOIN streams s ON s.key = p.stream`
)

// scanEndpoint reads endpointColumns, and then more.
func (s *Store) scanEndpoint(row scanner, more ...any) (*model.Endpoint, error) {
	var e model.Endpoint
	var sealed []byte
	if err := row.Scan(append([]any{&e.Key, &e.ID, &e.Stream, &e.Version, &e.Internal, &e.Disabled, &e.Removed, millis{&e.CreatedAt}, &sealed}, more...)...); err != nil {
		return nil, err
	}
	if len(sealed) == 0 { // it went with its stream
		return &e, nil
	}
	return &e, s.Unseal(sealed, "endpoint "+e.ID, &e.EndpointConfig)
}

// Endpoint finds an endpoint by its id. If that was removed and not used again, it finds the removed one.
func (s *Store) Endpoint(ctx context.Context, scope Scope, id string) (*model.Endpoint, error) {
	return s.endpoint(ctx, s.reader, scope, id)
}

// Endpoint finds an endpoint by its id, unless it was removed.
func (c *Change) Endpoint(ctx context.Context, scope Scope, id string) (*model.Endpoint, error) {
	e, err := c.s.endpoint(ctx, c.tx, scope, id)
	if err == nil && e.Removed {
		return nil, model.NotFound("endpoint", id)
	}
	return e, err
}

func (s *Store) endpoint(ctx context.Context, h handle, scope Scope, id string) (*model.Endpoint, error) {
	if model.CheckID("", id) != nil {
		return nil, model.NotFound("endpoint", id)
	}
	w := scope.endpoints()
	w.add("p.id = ?", id)
	e, err := s.scanEndpoint(h.row(ctx, `SELECT `+endpointColumns+fromEndpoints+w.String()+` ORDER BY p.key DESC LIMIT 1`, w.args...))
	return e, orNotFound(err, "endpoint", id)
}

// EndpointByKey finds an endpoint, even one that was removed.
func (s *Store) EndpointByKey(ctx context.Context, key int64) (*model.Endpoint, error) {
	return s.scanEndpoint(s.urgent.row(ctx, `SELECT `+endpointColumns+` FROM endpoints p WHERE key = ?`, key))
}

var selectEndpoint = newBulk(`SELECT ` + endpointColumns + ` FROM endpoints p WHERE key = @key::bigint`)

// EndpointsByKey finds endpoints, even those that were removed.
func (s *Store) EndpointsByKey(ctx context.Context, keys []int64) (found []*model.Endpoint, err error) {
	rows := make([][]any, len(keys))
	for i, key := range keys {
		rows[i] = []any{key}
	}
	err = selectEndpoint.query(ctx, s.urgent, rows, func(row scanner) error {
		e, err := s.scanEndpoint(row)
		found = append(found, e)
		return err
	})
	return found, err
}

// ChangedEndpoints returns a stream's endpoints that changed after a version, or for 0 all that it has.
func (s *Store) ChangedEndpoints(ctx context.Context, stream, after int64) ([]*model.Endpoint, error) {
	var w where
	w.add("stream = ? AND version > ?", stream, after)
	w.addIf(after == 0, "NOT removed")
	return collect(ctx, s.urgent, func(row scanner) (*model.Endpoint, error) { return s.scanEndpoint(row) },
		`SELECT `+endpointColumns+` FROM endpoints p`+w.String(), w.args...)
}

// HasInternalEndpoints reports whether a stream has endpoints that only admins reach.
func (c *Change) HasInternalEndpoints(ctx context.Context, stream int64) (bool, error) {
	return scanValue[bool](c.tx.row(ctx, `SELECT EXISTS (SELECT 1 FROM endpoints WHERE stream = ? AND internal AND NOT removed)`, stream))
}

// CountEndpoints counts a stream's endpoints, apart from the internal ones.
func (c *Change) CountEndpoints(ctx context.Context, stream int64) (int, error) {
	return scanValue[int](c.tx.row(ctx, `SELECT count(*) FROM endpoints WHERE stream = ? AND NOT internal AND NOT removed`, stream))
}

// SaveEndpoint updates an endpoint or, if it has no key yet, creates it.
func (c *Change) SaveEndpoint(ctx context.Context, e *model.Endpoint) (err error) {
	e.Version = c.version
	sealed := c.s.Seal(e.EndpointConfig, "endpoint "+e.ID)
	if err := c.checkAlias(ctx, e); err != nil {
		return err
	}
	if e.Key == 0 {
		err = c.tx.row(ctx, `INSERT INTO endpoints (id, stream, version, internal, disabled, alias, removed, created_at, config) VALUES (?, ?, ?, ?, ?, ?, FALSE, ?, ?) RETURNING key`,
			e.ID, e.Stream, c.version, e.Internal, e.Disabled, e.Alias, e.CreatedAt.UnixMilli(), sealed).Scan(&e.Key)
		if err == nil {
			_, err = c.tx.exec(ctx, `INSERT INTO health (endpoint) VALUES (?)`, e.Key)
		}
	} else {
		_, err = c.tx.exec(ctx, `UPDATE endpoints SET internal = ?, paused = ?, disabled = ?, alias = ?, removed = ?, config = ? WHERE key = ?`, e.Internal, e.Paused(), e.Disabled, e.Alias, e.Removed, sealed, e.Key)
	}
	if err == nil && e.Pull {
		_, err = keepAlive.exec(ctx, c.tx, [][]any{{toMillis(e.AliveUntil(time.Now())), e.Key}})
	}
	if err == nil && e.Pull && e.Removed {
		_, err = c.tx.exec(ctx, `DELETE FROM tokens WHERE endpoint = ?`, e.Key)
	}
	if err != nil {
		return err
	}
	return c.touchEndpoint(ctx, e.Key)
}

// touchEndpoint makes caches load an endpoint again, and its lane read again what it has queued.
func (c *Change) touchEndpoint(ctx context.Context, key int64) error {
	if _, err := c.tx.exec(ctx, `UPDATE endpoints SET version = ? WHERE key = ?`, c.version, key); err != nil {
		return err
	}
	_, err := c.tx.exec(ctx, `UPDATE streams SET version = ? WHERE key = (SELECT stream FROM endpoints WHERE key = ?)`, c.version, key)
	return err
}

// EndpointState is an endpoint with how it is doing.
type EndpointState struct {
	*model.Endpoint
	Owner           client.Stream
	Status          string
	LastError       string
	Pending         int64
	OldestPendingAt time.Time
	DeadLetters     int64
}

// Endpoints lists endpoints with their state: all in scope, or the one with the given key.
func (s *Store) Endpoints(ctx context.Context, scope Scope, key int64, status string, page Page) (client.List[EndpointState], error) {
	w := scope.endpoints()
	w.addIf(key == 0, "NOT p.removed")
	w.addIf(status != "", endpointStatus+" = ?", status)
	w.addIf(key != 0, "p.key = ?", key)
	// The + keeps min from walking every finished delivery in the order of events.
	return list(ctx, s.reader, page, `SELECT `+endpointColumns+`, s.kind, s.id, `+endpointStatus+`, h.last_error,
			(SELECT count(*) FROM deliveries WHERE endpoint = p.key AND due IS NOT NULL),
			(SELECT coalesce(min(+event), 0) FROM deliveries WHERE endpoint = p.key AND due IS NOT NULL),
			(SELECT count(*) FROM deliveries WHERE endpoint = p.key AND status = 'FAILED')`+fromEndpoints+` JOIN health h ON h.endpoint = p.key`,
		w, "p.key", "", func(row scanner, at *position) (state EndpointState, err error) {
			var kind model.Kind
			var stream string
			var oldest int64
			state.Endpoint, err = s.scanEndpoint(row, &kind, &stream, &state.Status, &state.LastError, &state.Pending, &oldest, &state.DeadLetters)
			if err != nil {
				return state, err
			}
			if oldest != 0 {
				state.OldestPendingAt = model.AcceptedAt(oldest)
			}
			state.Owner, at[0] = kind.Ref(stream), state.Key
			return state, nil
		})
}

// One is the page for a list that was narrowed to one row.
var One = Page{limit: 1}
