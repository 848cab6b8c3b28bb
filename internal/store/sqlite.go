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
	"sync"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"
)

// sqlite writes through one connection and reads through pools.
type sqlite struct {
	writer, readers, urgent *sql.DB
	checkpoints             checkpointer
	direct                  sync.Map // by connection
}

func openSQLite(path string) (*sqlite, error) {
	// SQLite would create these for all to read.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if file, err := os.OpenFile(path+suffix, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			file.Close()
		}
	}
	d := &sqlite{}
	var failed error
	open := func(connections int, pragmas string) *sql.DB {
		db, err := driver.Open(fileURI(path, "psow=1&vfs="+gatheringVFS), func(c *sqlite3.Conn) error {
			d.opened(c)
			forgetOnRollback(c)
			c.WALHook(d.checkpoints.committed)
			// Without this, a statement whose plan could depend on a parameter is compiled again for every row.
			_, err := c.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
			return cmp.Or(err, c.Exec(`PRAGMA busy_timeout = 5000;`+pragmas))
		}, d.closing)
		if failed = cmp.Or(failed, err); err == nil {
			db.SetMaxOpenConns(connections)
			db.SetMaxIdleConns(connections)
		}
		return db
	}
	const durable = `PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;`
	// Larger pages halve the writes for bodies.
	d.writer = open(1, `PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;`+durable+` PRAGMA temp_store = MEMORY;
		PRAGMA journal_size_limit = 134217728; PRAGMA cache_size = -8000; PRAGMA secure_delete = FAST`)
	d.checkpoints.db = open(1, durable)
	d.readers, d.urgent = open(6, `PRAGMA query_only = ON`), open(2, `PRAGMA query_only = ON`)
	return d, failed // no connection is open yet
}

func (d *sqlite) migrate(ctx context.Context, then func() error) error {
	err := runMigrations(ctx, d.writer, goose.DialectSQLite3, strings.NewReplacer(
		"{identity}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{integer}", "INTEGER", "{bytes}", "BLOB", "{clustered}", "WITHOUT ROWID", "{tuning}", ""))
	if err != nil {
		return err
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

func (*sqlite) execBulk(ctx context.Context, tx handle, b *bulk, rows [][]any) (changed int64, err error) {
	statement, err := tx.db.(*sql.Tx).PrepareContext(ctx, numbered(b))
	if err != nil {
		return 0, err
	}
	defer statement.Close()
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
	return errors.Join(d.readers.Close(), d.urgent.Close(), d.checkpoints.close(), d.writer.Close())
}

// numbered rewrites a statement's parameters as ?1, ?2 and so on.
func numbered(b *bulk) string {
	return parameter.ReplaceAllStringFunc(b.sql, func(name string) string {
		return "?" + strconv.Itoa(1+slices.Index(b.names, name[1:]))
	})
}
