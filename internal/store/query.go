package store

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// handle is a pool or a transaction. Queries mark their parameters with ?.
type handle struct {
	db interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	dialect dialect
}

// scanner is the current row of a result.
type scanner interface{ Scan(...any) error }

// exec returns how many rows were changed.
func (h handle) exec(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := h.db.ExecContext(ctx, h.dialect.bind(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (h handle) row(ctx context.Context, query string, args ...any) *sql.Row {
	return h.db.QueryRowContext(ctx, h.dialect.bind(query), args...)
}

func (h handle) each(ctx context.Context, scan func(scanner) error, query string, args ...any) error {
	rows, err := h.db.QueryContext(ctx, h.dialect.bind(query), args...)
	if err != nil {
		return err
	}
	return scanAll(rows, scan)
}

func scanAll(rows *sql.Rows, scan func(scanner) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect runs a query and reads each row into a value.
func collect[T any](ctx context.Context, h handle, scan func(scanner) (T, error), query string, args ...any) (all []T, err error) {
	err = h.each(ctx, func(row scanner) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

func scanValue[T any](row scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// orNotFound tells a row that is not there from a store that did not answer.
func orNotFound(err error, noun, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return model.NotFound(noun, id)
	}
	return err
}

// where gathers conditions. Users' values only ever go into args.
type where struct {
	conditions []string
	args       []any
}

func (w *where) add(condition string, args ...any) {
	w.conditions = append(w.conditions, condition)
	w.args = append(w.args, args...)
}

func (w *where) addIf(wanted bool, condition string, args ...any) {
	if wanted {
		w.add(condition, args...)
	}
}

// after returns the conditions for a query that has other arguments before them.
func (w *where) after(args []any) where {
	return where{slices.Clone(w.conditions), slices.Concat(args, w.args)}
}

// addAny adds that a condition holds for one of the values, if there are any.
func (w *where) addAny(condition string, values []string) {
	var either where
	for _, value := range values {
		either.add(condition, value)
	}
	w.addIf(len(values) > 0, "("+strings.Join(either.conditions, " OR ")+")", either.args...)
}

func (w *where) String() string {
	if len(w.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

// Page is a checked client.Page. A cursor is the key of the last row shown or searched, which
// for a delivery has two parts.
type Page struct {
	limit  int
	before position // zero on the first page
}

type position [2]int64

func (p position) cursor() string {
	return strconv.FormatInt(p[0], 36) + "-" + strconv.FormatInt(p[1], 36)
}

// ParsePage checks a limit and a cursor.
func ParsePage(p client.Page) (Page, error) {
	page := Page{limit: 50}
	if p.Limit != nil {
		page.limit = *p.Limit
	}
	if p.Cursor != "" {
		first, second, _ := strings.Cut(p.Cursor, "-")
		a, errA := strconv.ParseInt(first, 36, 64)
		b, errB := strconv.ParseInt(second, 36, 64)
		if errA != nil || errB != nil || a == 0 {
			return page, model.Refuse(http.StatusUnprocessableEntity, "cursor", "is not one of ours; pass the nextCursor of the page before")
		}
		page.before = position{a, b}
	}
	return page, model.CheckRange("limit", p.Limit, 1, 250)
}

// list reads a page, ordered by the key column, newest first. If the key has
// two columns, the second is tie.
func list[T any](ctx context.Context, h handle, p Page, query string, w where, key, tie string, scan func(scanner, *position) (T, error)) (client.List[T], error) {
	order := " ORDER BY " + key + " DESC"
	if tie == "" {
		w.addIf(p.before[0] != 0, key+" < ?", p.before[0])
	} else {
		w.addIf(p.before[0] != 0, key+" <= ? AND ("+key+" < ? OR "+tie+" < ?)", p.before[0], p.before[0], p.before[1])
		order += ", " + tie + " DESC"
	}
	page := client.List[T]{Items: []T{}}
	var last position
	err := h.each(ctx, func(row scanner) error {
		if len(page.Items) == p.limit {
			page.NextCursor = last.cursor()
			return nil
		}
		item, err := scan(row, &last)
		page.Items = append(page.Items, item)
		return err
	}, query+w.String()+order+" LIMIT "+strconv.Itoa(p.limit+1), w.args...)
	if err != nil {
		return client.List[T]{}, err
	}
	return page, nil
}

// millis scans Unix milliseconds into a time. NULL and 0 are the zero time.
type millis struct{ t *time.Time }

func (m millis) Scan(value any) error {
	if ms, _ := value.(int64); ms != 0 {
		*m.t = time.UnixMilli(ms)
	}
	return nil
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
