package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// measureSync gives the median time to make one changed page durable, on the disk that holds the stores.
func measureSync() (time.Duration, error) {
	file, err := os.CreateTemp("", "bench-sync-")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	// A database overwrites a log that is already allocated, which spares the file system's journal.
	const pages, pageSize = 200, 4096
	if _, err := file.Write(make([]byte, pages*pageSize)); err != nil {
		return 0, err
	}
	if err := file.Sync(); err != nil {
		return 0, err
	}
	var times []time.Duration
	for page := range int64(pages) {
		if _, err := file.WriteAt([]byte("changed"), page*pageSize); err != nil {
			return 0, err
		}
		start := now()
		if err := syscall.Fdatasync(int(file.Fd())); err != nil {
			return 0, err
		}
		times = append(times, now()-start)
	}
	return percentile(times, 50), nil
}

// withSlowSyncs runs a command under strace, which holds up each of its syncs. A seccomp filter lets other calls pass,
// but only once a thread has made a traced one: hence sigaltstack, which each of Go's threads calls as it starts.
// With -D the command keeps its process id, so it is measured and signalled as usual.
func withSlowSyncs(cmd *exec.Cmd, delay time.Duration) *exec.Cmd {
	slow := exec.Command("strace", "-D", "-f", "--seccomp-bpf", "-o", os.DevNull, "-e", "trace=fsync,fdatasync,sigaltstack",
		"-e", fmt.Sprintf("inject=fsync,fdatasync:delay_exit=%d", delay.Microseconds()))
	slow.Args, slow.Env = append(slow.Args, cmd.Args...), cmd.Env
	return slow
}

// storeSize is the bytes of the database's tables and indexes. It leaves out the log, which does not grow with them.
func (g *gateway) storeSize() (float64, error) {
	cmd := exec.Command("sqlite3", "-init", os.DevNull, "-readonly", filepath.Join(g.dataFolder(0), "surehook.db"), "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
	if g.postgres != nil {
		cmd = g.postgres.command("psql", "-XAt", "-d", g.postgres.url(g.database), "-c", "SELECT pg_database_size(current_database())")
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("asking for the store's size: %w\n%s", err, output)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}

func folderSize(dir string) (bytes int64, err error) {
	err = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if errors.Is(err, os.ErrNotExist) {
			return nil // a temporary file of the running server
		}
		if err == nil && !info.IsDir() {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}
