package store

import (
	"database/sql"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3/driver"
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
