package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// postgres is a throwaway server with the default, durable settings.
type postgres struct {
	*process
	bin, dir          string
	address, password string
	owner             *syscall.Credential // nil unless we are root, whom PostgreSQL refuses
}

// start may fail halfway; close cleans up either way.
func (p *postgres) start(ctx context.Context) (err error) {
	if p.bin, err = findPostgres(); err != nil {
		return err
	}
	if p.dir, err = os.MkdirTemp("", "bench-postgres-"); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if p.owner, err = unprivilegedUser(); err != nil {
			return err
		}
		if err := os.Chown(p.dir, int(p.owner.Uid), int(p.owner.Gid)); err != nil {
			return err
		}
	}
	p.password = rand.Text()
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(p.password), 0o644); err != nil {
		return err
	}
	if err := runToEnd(p.command("initdb", "-D", "data", "-U", "bench", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale")); err != nil {
		return err
	}
	if p.address, err = freeAddress(); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(p.address)
	if p.process, err = startProcess(p.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", ""), p.dir); err != nil {
		return err
	}
	return waitFor(ctx, "PostgreSQL", func() (bool, error) { return p.execute("SELECT 1") == nil, p.alive() })
}

func (p *postgres) close() (err error) {
	if p.process != nil {
		err = p.stop(syscall.SIGINT)
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

func (p *postgres) url(database string) string {
	return fmt.Sprintf("postgres://bench:%s@%s/%s?sslmode=disable", p.password, p.address, database)
}

func (p *postgres) execute(statement string) error {
	return runToEnd(p.command("psql", "-X", "-d", p.url("postgres"), "-c", statement))
}

// delayCommits makes PostgreSQL sleep before it flushes its log for a database's commit. It holds the log's lock meanwhile.
func (p *postgres) delayCommits(database string, delay time.Duration) error {
	if delay == 0 {
		return nil
	}
	return p.execute(fmt.Sprintf("ALTER DATABASE %s SET commit_delay = %d; ALTER DATABASE %[1]s SET commit_siblings = 0", database, delay.Microseconds()))
}

func (p *postgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir = p.dir
	cmd.Env = environmentWithout("PG")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

func findPostgres() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(paths) > 0 {
		return filepath.Dir(paths[len(paths)-1]), nil
	}
	return "", errors.New("--postgres needs initdb on PATH or in /usr/lib/postgresql/*/bin")
}

func unprivilegedUser() (*syscall.Credential, error) {
	account, err := user.Lookup("postgres")
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return nil, err
		}
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
