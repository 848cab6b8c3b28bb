//go:build linux

package promises

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

// database is the test's own way into the store, through which it makes trouble.
type database struct {
	t      *testing.T
	config server.Config
	db     *sql.DB
}

func openDatabase(t *testing.T, config server.Config) *database {
	d := &database{t: t, config: config}
	driver, source := "sqlite3", d.file()
	if d.postgres() {
		driver, source = "pgx", config.Database+"&application_name=test&synchronous_commit=on"
	}
	var err error
	d.db, err = sql.Open(driver, source)
	must(t, err)
	if !d.postgres() {
		d.db.SetMaxIdleConns(0) // an open one would spare SQLite its recovery after a kill
	}
	t.Cleanup(func() { _ = d.db.Close() })
	return d
}

func (d *database) postgres() bool { return d.config.Database != "" }

func (d *database) file() string { return filepath.Join(d.config.Data, server.DatabaseFile) }

// exec tries again after a lost connection or a deadlock, so its statement must bear repeating.
func (d *database) exec(query string, args ...any) {
	d.t.Helper()
	var err error
	if !patiently(func() bool { _, err = d.db.Exec(query, args...); return err == nil }) {
		d.t.Fatalf("%s: %v", query, err)
	}
}

// holds answers a question. An error is a no.
func (d *database) holds(question string, args ...any) (yes bool) {
	return d.db.QueryRow(question, args...).Scan(&yes) == nil && yes
}

// refuse fails every transaction that does this to the table. PostgreSQL lets it run, and fails its commit.
func (d *database) refuse(write, table string) (mend func()) {
	if !d.postgres() {
		d.exec(fmt.Sprintf(`CREATE TRIGGER refuse BEFORE %s ON %s BEGIN SELECT RAISE(ABORT, 'refused by the test'); END`, write, table))
		return func() { d.exec(`DROP TRIGGER refuse`) }
	}
	d.exec(fmt.Sprintf(`CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused by the test'; END $$;
		DROP TRIGGER IF EXISTS refuse ON %[2]s;
		CREATE CONSTRAINT TRIGGER refuse AFTER %[1]s ON %[2]s INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`, write, table))
	return func() { d.exec(`DROP FUNCTION IF EXISTS refuse CASCADE`) }
}

// contents is what a thief would get: SQLite's file and its log, or a dump that loads without psql.
func (d *database) contents() []byte {
	if !d.postgres() {
		file, err := os.ReadFile(d.file())
		must(d.t, err)
		log, _ := os.ReadFile(d.file() + "-wal") // a clean stop leaves none
		return append(file, log...)
	}
	testbed.Need(d.t, "pg_dump")
	dump, err := testbed.Unprivileged("/", "pg_dump", "--inserts", "--no-owner", "--no-privileges", d.config.Database).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		d.t.Fatalf("pg_dump: %s", failure.Stderr)
	}
	must(d.t, err)
	return dump
}
