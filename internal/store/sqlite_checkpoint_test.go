package store

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

func TestTheLogStartsAgainWhileCommitsGoOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	d, err := openSQLite(path)
	if err != nil {
		t.Fatal(err)
	}
	defer d.close()
	if _, err := d.writer.Exec(`CREATE TABLE t (body BLOB)`); err != nil {
		t.Fatal(err)
	}
	log, err := os.Open(path + "-wal")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	written := 0
	for restarts := make([]byte, 4); binary.BigEndian.Uint32(restarts) == 0; written++ {
		if _, err := d.writer.Exec(`INSERT INTO t VALUES (zeroblob(1 << 20))`); err != nil || written == 2000 {
			t.Fatalf("after %d MiB the log has not started again: %v", written, err)
		}
		if _, err := log.ReadAt(restarts, 12); err != nil { // where the log's header counts them
			t.Fatal(err)
		}
	}
	var rows int
	var verdict string
	if err := d.readers.QueryRow(`SELECT (SELECT count(*) FROM t), quick_check FROM pragma_quick_check`).Scan(&rows, &verdict); err != nil || rows != written || verdict != "ok" {
		t.Errorf("%d rows of %d: %s %v", rows, written, verdict, err)
	}
}
