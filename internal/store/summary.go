package store

import (
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// endpointStatus is that of the endpoint p with the health h.
const endpointStatus = `CASE WHEN p.disabled THEN 'disabled' WHEN p.paused THEN 'paused' WHEN h.degraded THEN 'degraded' ELSE 'active' END`

// Summary counts what is unfinished, dead or unhealthy, in every stream. What a person has paused is not overdue.
func (s *Store) Summary(ctx context.Context) (sum client.Summary, err error) {
	var oldest int64
	err = s.reader.row(ctx, `SELECT CAST(coalesce(sum(size), 0) AS BIGINT), coalesce(min(oldest), 0),
			min(earliest) FILTER (WHERE NOT (SELECT paused FROM endpoints WHERE key = endpoint)), (SELECT count(*) FROM deliveries WHERE status = 'FAILED')
		FROM (SELECT endpoint, count(*) AS size, min(+event) AS oldest, min(+due) AS earliest FROM deliveries WHERE due IS NOT NULL GROUP BY endpoint) backlog`).Scan(&sum.Pending, &oldest, millis{&sum.OverdueSince}, &sum.DeadLetters)
	if err != nil {
		return sum, err
	}
	if oldest != 0 {
		sum.OldestPendingAt = model.AcceptedAt(oldest)
	}
	if sum.OverdueSince.After(time.Now()) {
		sum.OverdueSince = time.Time{}
	}
	sum.Endpoints = map[string]int64{"active": 0, "degraded": 0, "paused": 0, "disabled": 0}
	return sum, s.reader.each(ctx, func(row scanner) error {
		var status string
		var count int64
		err := row.Scan(&status, &count)
		sum.Endpoints[status] = count
		return err
	}, `SELECT `+endpointStatus+`, count(*) FROM endpoints p JOIN health h ON h.endpoint = p.key WHERE NOT p.removed GROUP BY 1`)
}
