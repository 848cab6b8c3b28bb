package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// A lead is an index that gives the events that a selection may match. A list follows
// one lead, looks up the rest by key, and stops when its page is full. No planner can
// choose the lead: it would have to know what is rare among the rows being paged through.
type lead struct {
	table, key string
	seek       where  // the part of the index to read
	sift       where  // what the index can tell of an entry
	types      []any  // if there are several, each has a part of its own
	backwards  string // the order that reads the index from its end, unless that is the order of events
	few        bool   // it has no more events than a page
}

func newLead(table, condition string, args ...any) lead {
	l := lead{table: table, key: "event"}
	if table == "events" {
		l.key = "key"
	}
	l.seek.addIf(condition != "", condition, args...)
	return l
}

// Partial indexes are matched by their conditions, word for word.
const (
	unusual    = `status <> 'PENDING' AND status <> 'COMPLETED'`
	withReason = `reason <> ''`
	ofStream   = `endpoint IN (SELECT key FROM endpoints WHERE stream = ?)`
)

// leads returns the indexes that each hold all that f selects, if its deliveries have the
// given status. With no filter to go by, that is the whole table.
func (f Selection) leads(table string, status client.Status) (leads []lead) {
	if f.EventID != "" {
		key := model.EventKey(f.EventID) // with =, PostgreSQL would forget that the lead is in order
		l := newLead("events", "key BETWEEN ? AND ?", key, key)
		l.few = true
		return []lead{l}
	} else if f.IdempotencyKey != "" {
		l := newLead("idempotency_keys", "idempotency_key = ?", f.IdempotencyKey)
		l.few = f.Stream != 0
		l.seek.addIf(l.few, "stream = ?", f.Stream)
		return []lead{l}
	}
	if f.Reason != "" {
		l := newLead("deliveries", withReason+" AND reason = ?", f.Reason)
		l.sift.addIf(status != "", "(status = ?) IS TRUE", status)
		leads = append(leads, l)
	} else if status != "" && status != client.Pending && status != client.Completed {
		leads = append(leads, newLead("deliveries", unusual+" AND status = ?", status))
	}
	for i := range leads { // IS TRUE keeps the planners from turning to another index
		leads[i].sift.addIf(f.Endpoint != 0, "(endpoint = ?) IS TRUE", f.Endpoint)
		leads[i].sift.addIf(f.Endpoint == 0 && f.Stream != 0, "("+ofStream+") IS TRUE", f.Stream)
	}
	if f.Type != "" {
		leads = append(leads, f.byType(f.Type))
	} else if len(f.Types) > 0 {
		leads = append(leads, f.byType(f.Types...))
	}
	switch {
	case status == client.Pending && f.Reason == "":
		leads = append(leads, f.unfinished())
	case f.Endpoint != 0 && status == client.Failed:
		leads = append(leads, newLead("deliveries", "status = 'FAILED' AND endpoint = ?", f.Endpoint))
	case f.Endpoint != 0:
		leads = append(leads, newLead("deliveries", "endpoint = ?", f.Endpoint))
	case f.Stream != 0:
		leads = append(leads, newLead("events", "stream = ?", f.Stream))
	case len(leads) == 0:
		leads = append(leads, newLead(table, ""))
	}
	return leads
}

func (f Selection) byType(types ...string) lead {
	l := newLead("events", "")
	if len(types) == 1 {
		l.seek.add("type = ?", types[0])
	} else {
		l.backwards = "type DESC, key DESC"
		for _, name := range types {
			l.types = append(l.types, name)
		}
	}
	l.sift.addIf(f.Endpoint != 0, "+stream = (SELECT stream FROM endpoints WHERE key = ?)", f.Endpoint)
	l.sift.addIf(f.Endpoint == 0 && f.Stream != 0, "+stream = ?", f.Stream)
	return l
}

// unfinished has to be read whole, since its index is in the order that lanes need.
func (f Selection) unfinished() lead {
	l := newLead("deliveries", "due IS NOT NULL")
	l.key, l.backwards = "+event", "endpoint DESC, line DESC"
	l.seek.addIf(f.Endpoint != 0, "endpoint = ?", f.Endpoint)
	l.seek.addIf(f.Endpoint == 0 && f.Stream != 0, ofStream, f.Stream)
	return l
}

// within keeps a lead to a range of keys, which 0 leaves open.
func (l lead) within(from, before int64) lead {
	l.seek = l.seek.after(nil)
	l.seek.addIf(from != 0, l.key+" >= ?", from)
	l.seek.addIf(before != 0, l.key+" < ?", before)
	return l
}

// entries is the end of a SELECT for the keys of a lead's events.
func (l lead) entries() (string, []any) {
	w := where{slices.Concat(l.seek.conditions, l.sift.conditions), slices.Concat(l.seek.args, l.sift.args)}
	w.addIf(l.types != nil, "type IN ("+marks("?", len(l.types))+")", l.types...)
	if l.backwards != "" { // or a planner would walk the table, to be spared the sorting
		l.key = "+ " + l.key
	}
	return l.key + " AS event FROM " + l.table + w.String(), w.args
}

// nth is an expression for the key of a lead's event that has n newer ones, or NULL.
func (l lead) nth(h handle, n int) (string, []any) {
	entries, args := l.entries()
	// SQLite picks the highest keys ten times as fast if they come first.
	if _, ok := h.dialect.(*sqlite); ok && l.backwards != "" {
		entries = `event FROM (SELECT ` + entries + ` ORDER BY ` + l.backwards + ` LIMIT -1)`
	}
	return `(SELECT ` + entries + ` ORDER BY 1 DESC LIMIT 1 OFFSET ` + strconv.Itoa(n) + `)`, args
}

func marks(mark string, n int) string { return strings.Join(slices.Repeat([]string{mark}, n), ", ") }

const (
	newestFirst = " DESC"
	oldestFirst = ""
)

// from starts a query with the lead as the table c. Its LIMIT keeps the planners from merging it into the join.
func (l lead) from(order string) (string, []any) {
	entries, args := l.entries()
	return ` FROM (SELECT DISTINCT ` + entries + ` ORDER BY 1` + order + ` LIMIT 9223372036854775807) c`, args
}

// A stretch of a lead takes a few milliseconds: it has this many entries to look up, and ten times as many to sift.
var stretch = 1000

// reach returns the key at which a lead's newest stretch within f ends, or 0 if it has no more than that.
func (l lead) reach(ctx context.Context, h handle, f Selection) (floor int64, err error) {
	if l.few {
		return 0, nil
	}
	if len(l.sift.conditions) > 0 || l.types != nil {
		part := lead{table: l.table, key: l.key, seek: l.seek}.within(f.From, f.Before)
		part.seek.addIf(l.types != nil, "type = types.column1")
		nth, args := part.nth(h, 10*stretch/max(len(l.types), 1))
		query := `SELECT coalesce(max(` + nth + `), 0)`
		if l.types != nil {
			query += ` FROM (VALUES ` + marks("(?)", len(l.types)) + `) types`
		}
		if floor, err = scanValue[int64](h.row(ctx, query, append(args, l.types...)...)); err != nil {
			return 0, err
		}
	}
	nth, args := l.within(max(f.From, floor), f.Before).nth(h, stretch)
	last, err := scanValue[int64](h.row(ctx, `SELECT coalesce(`+nth+`, 0)`, args...))
	return max(floor, last), err
}

// furthest chooses the lead whose newest stretch reaches furthest back, and returns that reach.
func (f Selection) furthest(ctx context.Context, h handle, leads []lead) (best lead, floor int64, err error) {
	for i, l := range leads {
		reach, err := l.reach(ctx, h, f)
		if err != nil || reach == 0 {
			return l, 0, err
		} else if i == 0 || reach < floor {
			best, floor = l, reach
		}
	}
	return best, floor, nil
}
