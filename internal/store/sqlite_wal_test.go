package store

import (
	"database/sql"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs"
)

// Transactions larger than the cache write to the log before they end. Some are rolled
// back, and another program, with plain files, commits and reads in between.
func TestGatheredWritesNeverOutliveTheirTransaction(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	ours, err := openSQLite(path)
	if err != nil {
		t.Fatal(err)
	}
	defer ours.close()
	other, err := driver.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	exec := func(db *sql.DB, query string, args ...any) {
		t.Helper()
		if _, err := db.Exec(query, args...); err != nil {
			t.Fatalf("%s: %v", query, err)
		}
	}
	exec(ours.writer, `PRAGMA cache_size = 10; CREATE TABLE t (body BLOB)`)

	random, want := rand.New(rand.NewPCG(1, 2)), 0
	for step := range 60 {
		db, size := []*sql.DB{ours.writer, other}[step%2], 1+random.IntN(300_000)
		if random.IntN(3) == 0 { // then a rollback has nothing to read from the log
			exec(db, `PRAGMA wal_checkpoint(TRUNCATE)`)
		}
		exec(db, `BEGIN`)
		exec(db, `INSERT INTO t VALUES (randomblob(?))`, size)
		if db == ours.writer && random.IntN(2) == 0 {
			exec(db, `ROLLBACK`)
			continue // a read would flush the log
		}
		exec(db, `COMMIT`)
		want += size
		for _, reader := range []*sql.DB{ours.writer, ours.readers, other} {
			var got int
			var verdict string
			err := reader.QueryRow(`SELECT (SELECT coalesce(sum(length(body)), 0) FROM t), integrity_check FROM pragma_integrity_check`).Scan(&got, &verdict)
			if err != nil || got != want || verdict != "ok" {
				t.Fatalf("step %d: %d bytes, want %d: %s %v", step, got, want, verdict, err)
			}
		}
	}
}

// fullOnce fails its next write.
type fullOnce struct {
	vfs.File
	failed bool
}

func (f *fullOnce) WriteAt(p []byte, offset int64) (int, error) {
	if !f.failed {
		f.failed = true
		return 0, sqlite3.FULL
	}
	return f.File.WriteAt(p, offset)
}

// A read flushes too, and when that fails SQLite undoes only the statement.
func TestATransactionThatLostWritesCannotCommit(t *testing.T) {
	d, err := openSQLite(filepath.Join(t.TempDir(), "a.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer d.close()
	conn, err := d.writer.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		c := raw.(driver.Conn).Raw()
		if err := c.Exec(`PRAGMA cache_size = 10; CREATE TABLE t (body BLOB); CREATE TABLE u (n UNIQUE); INSERT INTO u VALUES (1), (2);
			BEGIN; INSERT INTO t VALUES (randomblob(300000))`); err != nil {
			return err
		}
		file, _ := c.FileControl("main", sqlite3.FCNTL_JOURNAL_POINTER)
		log := file.(*gatheringLog)
		log.File = &fullOnce{File: log.File}
		if c.Exec(`UPDATE u SET n = n + 10`) == nil || c.Exec(`COMMIT`) == nil {
			t.Error("the transaction went on")
		}
		return c.Exec(`INSERT INTO t VALUES (randomblob(300000))`)
	})
	var verdict string
	if err := errors.Join(err, d.readers.QueryRow(`PRAGMA integrity_check`).Scan(&verdict)); err != nil || verdict != "ok" {
		t.Errorf("afterwards: %s %v", verdict, err)
	}
}
