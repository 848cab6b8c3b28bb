package store

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs"
)

// logPages is how long the log grows. Rare checkpoints copy a page that every commit rewrites once, not many times.
const logPages = 8000

// checkpointer copies the log into the database beside the writer, whose commits would
// wait a tenth of a second for that. The log starts again only once all of it is
// copied, so the writer is left with what it wrote meanwhile.
type checkpointer struct {
	db      *sql.DB
	copying sync.Mutex
	done    atomic.Bool
}

// committed runs after each of the writer's commits. A checkpoint that fails is tried again after the next.
func (k *checkpointer) committed(writer *sqlite3.Conn, _ string, pages int) error {
	if k.done.Swap(false) {
		_, _, _ = writer.WALCheckpoint("main", sqlite3.CHECKPOINT_PASSIVE)
	} else if pages >= logPages && k.copying.TryLock() {
		go k.copy()
	}
	return nil
}

func (k *checkpointer) copy() {
	defer k.copying.Unlock()
	defer k.done.Store(true)
	conn, err := k.db.Conn(context.Background())
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.Raw(func(raw any) error {
		c := raw.(driver.Conn).Raw()
		if err := c.Exec(`PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
			return err
		}
		// SQLite leaves the sync to the checkpoint that reaches the end, which is the writer's.
		file, err := c.FileControl("main", sqlite3.FCNTL_FILE_POINTER)
		if err != nil {
			return err
		}
		return file.(vfs.File).Sync(vfs.SYNC_NORMAL)
	})
}

func (k *checkpointer) close() error {
	k.copying.Lock()
	defer k.copying.Unlock()
	return k.db.Close()
}
