package store

import (
	"context"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// labelled gives a delivery what dead letters are counted by. Whatever makes one FAILED must set it.
const labelled = `(type, channels) = (SELECT e.type, e.channels FROM events e WHERE e.key = deliveries.event)`

var labelDead = newBulk(`UPDATE deliveries SET ` + labelled + ` WHERE event = @event::bigint AND endpoint = @endpoint::bigint`)

// deadLetterGroups returns the tables and conditions for the groups g of the selected dead
// letters, each with its endpoint p and stream s. One index has all that it takes to count them.
func (f Selection) deadLetterGroups() (from string, w where) {
	var dead where
	if f.EventID != "" {
		dead.add("(status = 'FAILED') IS TRUE AND event = ? AND (SELECT id FROM events WHERE key = event) = ?", model.EventKey(f.EventID), f.EventID)
	} else {
		dead.add("status = 'FAILED'")
	}
	dead.addIf(f.Endpoint != 0, "endpoint = ?", f.Endpoint)
	dead.addIf(f.Endpoint == 0 && f.Stream != 0, ofStream, f.Stream)
	dead.addIf(f.Reason != "", "(reason = ?) IS TRUE", f.Reason)
	dead.addIf(f.From != 0, "+event >= ?", f.From)
	dead.addIf(f.Before != 0, "+event < ?", f.Before)
	f.EventID = ""
	f.narrow(&dead)
	w = f.endpoints()
	w.add("p.key = g.endpoint AND s.key = +p.stream")
	return ` FROM (SELECT endpoint, reason, count(*) AS size, max(event) AS latest FROM deliveries e` + dead.String() + ` GROUP BY endpoint, reason) g
		CROSS JOIN endpoints p CROSS JOIN streams s`, w.after(dead.args)
}

// DeadLetterGroups counts dead letters by endpoint and reason, and returns the largest groups.
func (s *Store) DeadLetterGroups(ctx context.Context, f Selection, limit int) (groups []client.DeadLetterGroup, err error) {
	from, w := f.deadLetterGroups()
	err = s.dialect.steered(ctx, func(h handle) error {
		groups, err = collect(ctx, h, scanGroup, `SELECT kind, stream, id, reason, size, latest, coalesce(
				(SELECT error FROM attempts WHERE event = latest AND endpoint = largest.key ORDER BY number DESC LIMIT 1),
				(SELECT last_error FROM health WHERE endpoint = largest.key))
			FROM (SELECT s.kind, s.id AS stream, p.id, p.key, g.reason, g.size, g.latest`+from+w.String()+` ORDER BY size DESC, latest DESC, p.key LIMIT ?) largest
			ORDER BY size DESC, latest DESC, key`, append(w.args, limit)...)
		return err
	})
	return groups, err
}

func scanGroup(row scanner) (g client.DeadLetterGroup, err error) {
	var kind model.Kind
	var stream string
	var latest int64
	err = row.Scan(&kind, &stream, &g.EndpointID, &g.Reason, &g.Count, &latest, &g.LastError)
	g.Stream, g.LatestAt = kind.Ref(stream), model.AcceptedAt(latest)
	return g, err
}
