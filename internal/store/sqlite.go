package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"
)

// sqlite writes through one connection and reads through pools.
type sqlite struct {
	writer, readers, urgent *sql.DB
	statements              map[*sql.DB]map[*bulk]*sql.Stmt
	direct                  direct
}

func openSQLite(path string) (*sqlite, error) {
	// SQLite would create these for all to read.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if file, err := os.OpenFile(path+suffix, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			file.Close()
		}
	}
	d := &sqlite{statements: map[*sql.DB]map[*bulk]*sql.Stmt{}}
	var failed error
	open := func(connections int, pragmas string) *sql.DB {
		db, err := driver.Open(fileURI(path, "psow=1&vfs="+gatheringVFS), func(c *sqlite3.Conn) error {
			forgetOnRollback(c)
			// Without this, a statement whose plan could depend on a parameter is compiled again for every row.
			_, err := c.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
			return cmp.Or(err, c.Exec(`PRAGMA busy_timeout = 5000;`+pragmas))
		}, closeStatements)
		if failed = cmp.Or(failed, err); err == nil {
			db.SetMaxOpenConns(connections)
			db.SetMaxIdleConns(connections)
			d.statements[db] = map[*bulk]*sql.Stmt{}
		}
		return db
	}
	// Rare checkpoints copy a page that every commit rewrites once, not many times. Larger pages halve the writes for bodies.
	d.writer = open(1, `PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 134217728; PRAGMA cache_size = -8000; PRAGMA secure_delete = FAST`)
	d.readers, d.urgent = open(6, `PRAGMA query_only = ON`), open(2, `PRAGMA query_only = ON`)
	return d, failed // no connection is open yet
}

func (d *sqlite) migrate(ctx context.Context, then func() error) error {
	err := runMigrations(ctx, d.writer, goose.DialectSQLite3, strings.NewReplacer(
		"{identity}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{integer}", "INTEGER", "{bytes}", "BLOB", "{clustered}", "WITHOUT ROWID", "{tuning}", ""))
	if err != nil {
		return err
	}
	for _, b := range bulks {
		for db, statements := range d.statements {
			if statements[b], err = db.PrepareContext(ctx, numbered(b)); err != nil {
				return err
			}
		}
	}
	return then()
}

func (d *sqlite) begin(ctx context.Context, _ int64) (*sql.Tx, error) {
	return d.writer.BeginTx(ctx, nil)
}

func (d *sqlite) steered(_ context.Context, read func(handle) error) error {
	return read(handle{d.readers, d})
}

func (*sqlite) bind(query string) string { return query }

func (d *sqlite) statement(ctx context.Context, h handle, b *bulk) *sql.Stmt {
	if tx, ok := h.db.(*sql.Tx); ok {
		return tx.StmtContext(ctx, d.statements[d.writer][b])
	}
	return d.statements[h.db.(*sql.DB)][b]
}

func (d *sqlite) execBulk(ctx context.Context, tx handle, b *bulk, rows [][]any) (changed int64, err error) {
	statement := d.statement(ctx, tx, b)
	for _, row := range rows {
		result, err := statement.ExecContext(ctx, row...)
		if err != nil {
			return 0, err
		}
		count, _ := result.RowsAffected() // this driver always knows
		changed += count
	}
	return changed, nil
}

func (d *sqlite) queryBulk(ctx context.Context, h handle, b *bulk, rows [][]any, scan func(scanner) error) error {
	statement := d.statement(ctx, h, b)
	// Each query alone would take the locks, and drop the page cache after every commit.
	if db, ok := h.db.(*sql.DB); ok && len(rows) > 1 {
		tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		statement, ctx = tx.StmtContext(ctx, statement), context.Background() // the transaction watches ctx
	}
	for _, row := range rows {
		found, err := statement.QueryContext(ctx, row...)
		if err != nil {
			return err
		}
		if err := scanAll(found, scan); err != nil {
			return err
		}
	}
	return nil
}

// Overwriting every page that is freed would double the writes of retention.
func (*sqlite) overwriting(ctx context.Context, tx handle, erase func() error) error {
	if _, err := tx.exec(ctx, `PRAGMA secure_delete = ON`); err != nil {
		return err
	}
	err := erase()
	_, undo := tx.exec(ctx, `PRAGMA secure_delete = FAST`)
	return cmp.Or(err, undo)
}

// fileURI names a file with SQLite's parameters.
func fileURI(path, query string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: query}).String()
}

func (*sqlite) blamesData(err error) bool {
	return errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.TOOBIG)
}

// The writer goes last, since the last connection folds the WAL into the file.
func (d *sqlite) close() error {
	return errors.Join(d.readers.Close(), d.urgent.Close(), d.writer.Close())
}

// numbered rewrites a statement's parameters as ?1, ?2 and so on.
func numbered(b *bulk) string {
	return parameter.ReplaceAllStringFunc(b.sql, func(name string) string {
		return "?" + strconv.Itoa(1+slices.Index(b.names, name[1:]))
	})
}
