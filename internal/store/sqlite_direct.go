package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

// direct is a connection without database/sql, which would add a third to the cost of each row. It keeps its statements.
type direct struct {
	*sqlite3.Conn
	statements map[*bulk]*sqlite3.Stmt
}

var beginWriting, beginReading, commit = &bulk{sql: `BEGIN IMMEDIATE`}, &bulk{sql: `BEGIN`}, &bulk{sql: `COMMIT`}

func (d *sqlite) run(ctx context.Context, _ int64, steps []step) error {
	return d.transact(ctx, d.writer, beginWriting, func(c direct) error {
		for _, s := range steps {
			if err := s.check(c.each(s.bulk, s.rows, nil)); err != nil {
				return err
			}
		}
		return nil
	})
}

// In no transaction, each row's query would take the locks, and drop the page cache after every commit.
func (d *sqlite) queryBulk(ctx context.Context, pool handle, b *bulk, rows [][]any, scan func(scanner) error) error {
	return d.transact(ctx, pool.db.(*sql.DB), beginReading, func(c direct) error {
		defer c.SetInterrupt(c.SetInterrupt(ctx))
		_, err := c.each(b, rows, scan)
		return cmp.Or(ctx.Err(), err)
	})
}

func (d *sqlite) transact(ctx context.Context, pool *sql.DB, begin *bulk, do func(direct) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		known, _ := d.direct.Load(raw.(driver.Conn).Raw())
		c, once := known.(direct), [][]any{nil}
		defer func() {
			if !c.GetAutocommit() {
				_ = c.Exec(`ROLLBACK`)
			}
		}()
		if _, err := c.each(begin, once, nil); err != nil {
			return err
		}
		if err := do(c); err != nil {
			return err
		}
		_, err := c.each(commit, once, nil)
		return err
	})
}

// each runs a statement for each row, and hands what it finds to scan.
func (c direct) each(b *bulk, rows [][]any, scan func(scanner) error) (changed int64, err error) {
	statement := c.statements[b]
	if statement == nil {
		if statement, _, err = c.Prepare(numbered(b)); err != nil {
			return 0, err
		}
		c.statements[b] = statement
	}
	for n, row := range rows {
		for i, value := range row {
			// A parameter keeps its value, and most are the same from row to row.
			if _, isBytes := value.([]byte); n == 0 || isBytes || value != rows[n-1][i] {
				err = cmp.Or(err, bindValue(statement, i+1, value))
			}
		}
		for err == nil && statement.Step() {
			err = scan(result{statement})
		}
		if err = cmp.Or(err, statement.Err(), statement.Reset()); err != nil {
			return 0, err
		}
		changed += c.Changes()
	}
	return changed, statement.ClearBindings()
}

func bindValue(statement *sqlite3.Stmt, number int, value any) error {
	switch value := value.(type) {
	case int64:
		return statement.BindInt64(number, value)
	case int:
		return statement.BindInt(number, value)
	case bool:
		return statement.BindBool(number, value)
	case string:
		return statement.BindText(number, value)
	case []byte:
		return statement.BindBlob(number, value)
	}
	return fmt.Errorf("cannot bind a %T", value)
}

// result is the row that a statement has come to.
type result struct{ *sqlite3.Stmt }

func (r result) Scan(targets ...any) error {
	for i, target := range targets {
		switch target := target.(type) {
		case *int64:
			*target = r.ColumnInt64(i)
		case *int:
			*target = r.ColumnInt(i)
		case *bool:
			*target = r.ColumnBool(i)
		case *string:
			*target = r.ColumnText(i)
		case *[]byte:
			if *target = nil; r.ColumnType(i) != sqlite3.NULL {
				*target = r.ColumnBlob(i, []byte{})
			}
		case millis:
			_ = target.Scan(r.ColumnInt64(i)) // takes any number
		default:
			return fmt.Errorf("cannot scan into a %T", target)
		}
	}
	return r.Err()
}

func (d *sqlite) opened(c *sqlite3.Conn) { d.direct.Store(c, direct{c, map[*bulk]*sqlite3.Stmt{}}) }

// closing ends a connection's statements, which would keep it open.
func (d *sqlite) closing(c *sqlite3.Conn) error {
	d.direct.Delete(c)
	for _, statement := range slices.Collect(c.Stmts()) {
		_ = statement.Close() // it only repeats the statement's last error
	}
	return nil
}
