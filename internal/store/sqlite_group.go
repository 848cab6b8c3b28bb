package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

// direct is the writing connection without database/sql, which would add a third to the cost of a row.
type direct struct {
	conn       *sqlite3.Conn
	statements map[*bulk]*sqlite3.Stmt
}

var beginGroup, commitGroup = &bulk{sql: `BEGIN IMMEDIATE`}, &bulk{sql: `COMMIT`}

func (d *sqlite) run(ctx context.Context, _ int64, steps []step) error {
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		if c := raw.(driver.Conn).Raw(); c != d.direct.conn {
			d.direct = direct{c, map[*bulk]*sqlite3.Stmt{}}
		}
		return d.direct.run(steps)
	})
}

func (d direct) run(steps []step) error {
	defer func() {
		if !d.conn.GetAutocommit() {
			_ = d.conn.Exec(`ROLLBACK`)
		}
	}()
	if _, err := d.exec(beginGroup, nil); err != nil {
		return err
	}
	for _, s := range steps {
		if err := s.check(d.exec(s.bulk, s.rows...)); err != nil {
			return err
		}
	}
	_, err := d.exec(commitGroup, nil)
	return err
}

func (d direct) exec(b *bulk, rows ...[]any) (changed int64, err error) {
	statement := d.statements[b]
	if statement == nil {
		if statement, _, err = d.conn.Prepare(numbered(b)); err != nil {
			return 0, err
		}
		d.statements[b] = statement
	}
	for _, row := range rows {
		for i, value := range row {
			if err := bindValue(statement, i+1, value); err != nil {
				return 0, err
			}
		}
		if err := statement.Exec(); err != nil {
			return 0, err
		}
		changed += d.conn.Changes()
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

// closeStatements lets a connection close.
func closeStatements(c *sqlite3.Conn) error {
	for _, statement := range slices.Collect(c.Stmts()) {
		_ = statement.Close() // it only repeats the statement's last error
	}
	return nil
}
