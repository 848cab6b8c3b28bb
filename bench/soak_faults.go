package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// fault begins, and returns what ends it.
type fault func(context.Context) (end func() error, err error)

// limitFiles sets how large a process may make a file. At one byte every write fails, as on a full disk.
func limitFiles(pid int, owner *syscall.Credential, size string) error {
	cmd := exec.Command("prlimit", "--pid", strconv.Itoa(pid), "--fsize="+size+":")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
	return runToEnd(cmd)
}

func (g *gateway) fillDisk(context.Context) (func() error, error) {
	pid := g.running[0].cmd.Process.Pid
	return func() error { return limitFiles(pid, nil, "unlimited") }, limitFiles(pid, nil, "1")
}

// fillPostgresDisk ends with a restart, since PostgreSQL gives up when it cannot write its log.
func (g *gateway) fillPostgresDisk(ctx context.Context) (func() error, error) {
	p := g.postgres
	end := func() (err error) {
		_ = p.stop(syscall.SIGQUIT) // it has most likely ended, and badly
		restarted, err := startProcess(p.command("postgres", p.cmd.Args[1:]...), p.dir)
		if err != nil {
			return err
		}
		p.process = restarted
		return waitFor(ctx, "PostgreSQL to recover", func() (bool, error) { return p.execute("SELECT 1") == nil, p.alive() })
	}
	return end, p.withChildren(func(pid int) error { return limitFiles(pid, p.owner, "1") })
}

// lockSQLite holds the write lock, as another program's open transaction would. In WAL mode that is one byte of the -shm file.
func (g *gateway) lockSQLite(context.Context) (func() error, error) {
	const writeLock = 120
	file, err := os.OpenFile(filepath.Join(g.dataFolder(0), "surehook.db-shm"), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_SETLKW, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: writeLock, Len: 1}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file.Close, nil
}

func (g *gateway) freezePostgres(context.Context) (func() error, error) {
	signal := func(signal syscall.Signal) error {
		return g.postgres.withChildren(func(pid int) error { return syscall.Kill(pid, signal) })
	}
	return func() error { return signal(syscall.SIGCONT) }, signal(syscall.SIGSTOP)
}

// withChildren does something to a process, and then to those of its children that do not end meanwhile.
func (p *process) withChildren(do func(pid int) error) error {
	if err := do(p.cmd.Process.Pid); err != nil {
		return err
	}
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		if readStat(path).parent == strconv.Itoa(p.cmd.Process.Pid) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			if failure := do(pid); readStat(path).parent != "" {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
