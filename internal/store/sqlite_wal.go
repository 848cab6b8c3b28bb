package store

import (
	"cmp"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
)

// gatheringVFS names the operating system's files, but with a gatheringLog for the write-ahead log.
const gatheringVFS = "gathering"

func init() { vfs.Register(gatheringVFS, gathering{vfs.Find("")}) }

type gathering struct{ vfs.VFS }

func (g gathering) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, opened, err := vfsutil.WrapOpenFilename(g.VFS, name, flags)
	if err == nil && flags&vfs.OPEN_WAL != 0 {
		file = &gatheringLog{File: file}
	}
	return file, opened, err
}

// gatheringLog makes one system call of a commit's writes, where SQLite makes two for each page.
// It needs synchronous = FULL and psow: SQLite then syncs all of a commit before anyone may read it.
type gatheringLog struct {
	vfs.File
	pending []byte
	offset  int64
	lost    error // SQLite believes that what a failed flush held is written, so nothing more of its transaction may succeed
}

const maxGathered = 1 << 20

// forgetOnRollback drops what a transaction wrote and did not commit. Flushed
// later, it could land on what another process has committed since.
func forgetOnRollback(c *sqlite3.Conn) {
	c.RollbackHook(func() {
		file, _ := c.FileControl("main", sqlite3.FCNTL_JOURNAL_POINTER) // nil if there is no log
		if log, ok := file.(*gatheringLog); ok {
			log.pending, log.lost = log.pending[:0], nil
		}
	})
}

func (l *gatheringLog) WriteAt(p []byte, offset int64) (int, error) {
	if offset != l.offset+int64(len(l.pending)) || len(l.pending) >= maxGathered {
		if err := l.flush(); err != nil {
			return 0, err
		}
		l.offset = offset
	}
	l.pending = append(l.pending, p...)
	return len(p), nil
}

func (l *gatheringLog) flush() error {
	if len(l.pending) > 0 && l.lost == nil {
		_, l.lost = l.File.WriteAt(l.pending, l.offset)
		l.offset, l.pending = l.offset+int64(len(l.pending)), l.pending[:0]
	}
	return l.lost
}

func (l *gatheringLog) Sync(flags vfs.SyncFlag) error {
	if err := l.flush(); err != nil {
		return err
	}
	return l.File.Sync(flags)
}

func (l *gatheringLog) ReadAt(p []byte, offset int64) (int, error) {
	if err := l.flush(); err != nil {
		return 0, err
	}
	return l.File.ReadAt(p, offset)
}

func (l *gatheringLog) Size() (int64, error) {
	if err := l.flush(); err != nil {
		return 0, err
	}
	return l.File.Size()
}

func (l *gatheringLog) Truncate(size int64) error {
	return cmp.Or(l.flush(), l.File.Truncate(size))
}
