package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/seal"
	"github.com/surehook/surehook/internal/store"
)

// What is here works on the database itself, with no token. Whoever can read that and its key is the operator.

func databaseIn(dir string) (string, error) {
	path := filepath.Join(dir, DatabaseFile)
	if !exists(path) {
		return "", fmt.Errorf("there is no %s; give the data folder of the server, such as ./surehook-data", path)
	}
	return path, nil
}

// Move copies the installation in a data folder to PostgreSQL. No server may be using it.
func Move(ctx context.Context, dir, databaseURL string, progress func(done, total int64)) ([]store.Table, error) {
	path, err := databaseIn(dir)
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	tables, err := store.Move(ctx, path, databaseURL, progress)
	if err != nil {
		return nil, err
	}
	return tables, writeSecret(filepath.Join(dir, movedFile), "Surehook does not serve "+DatabaseFile+" while this file is here.")
}

// Backup copies the database of a data folder, which may be in use, to a file.
func Backup(ctx context.Context, dir, file string) error {
	path, err := databaseIn(dir)
	if err != nil {
		return err
	}
	folder, _ := os.Stat(dir)
	if parent, err := os.Stat(filepath.Dir(file)); err == nil && os.SameFile(folder, parent) {
		return errors.New("put the backup outside the data folder, away from the database and its key")
	}
	return store.Snapshot(ctx, path, file, func() error { return nil })
}

// Restore makes a backup the database of a data folder, in place of any that it has. No server may be using it.
func Restore(ctx context.Context, dir, file string) error {
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	path := filepath.Join(dir, DatabaseFile)
	return store.Snapshot(ctx, file, path, func() error {
		// The old database's log would be played over the new one.
		for _, suffix := range []string{"-wal", "-shm"} {
			if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

// maintain makes one audited change beside any running servers.
func (c Config) maintain(ctx context.Context, action, subject string, do func(*store.Change, seal.Key) error) error {
	if _, err := databaseIn(c.Data); err != nil && c.Database == "" {
		return err
	}
	db, key, err := c.openStore(ctx, store.Options{Existing: true, Log: slog.New(slog.DiscardHandler), Timed: func(time.Duration, error) {}})
	if err != nil {
		return err
	}
	err = db.Change(ctx, func(change *store.Change) error {
		return errors.Join(do(change, key), change.Audit(ctx, client.AuditEntry{At: time.Now(), Token: "local", Action: action, Subject: subject}))
	})
	db.Scrub(ctx)
	return errors.Join(err, db.Close())
}

// RecoverToken makes a new admin token, which running servers accept at once.
func (c Config) RecoverToken(ctx context.Context) (client.Token, error) {
	token := client.Token{ID: model.NewID("tok"), TokenSpec: client.TokenSpec{Name: "recovered", Role: client.RoleAdmin}, CreatedAt: time.Now(), Token: model.NewToken()}
	return token, c.maintain(ctx, "token.created", token.ID, func(change *store.Change, _ seal.Key) error { return change.AddToken(ctx, token, 0, 0) })
}

// AddKey lets a new encryption key open the database, beside the one in use.
func (c Config) AddKey(ctx context.Context, next seal.Key) error {
	return c.maintain(ctx, "key.added", "encryption key", func(change *store.Change, key seal.Key) error { return change.SetKeys(ctx, key, next) })
}

// RetireKeys lets only the encryption key in use open the database.
func (c Config) RetireKeys(ctx context.Context) error {
	return c.maintain(ctx, "key.retired", "encryption key", func(change *store.Change, key seal.Key) error { return change.SetKeys(ctx, key) })
}

// RotateKeyFile replaces the key in the data folder. At every moment, the one in the file opens
// the database. It returns where it has put the old key, without which earlier backups are useless.
func (c Config) RotateKeyFile(ctx context.Context, next seal.Key) (kept string, err error) {
	if err := c.AddKey(ctx, next); err != nil {
		return "", err
	}
	old, err := c.encryptionKey()
	if err != nil {
		return "", err
	}
	path := filepath.Join(c.Data, KeyFile)
	kept = path + ".until-" + time.Now().UTC().Format("20060102T150405.000Z")
	if err := writeSecret(kept, old.Encode()); err != nil {
		return "", err
	}
	if err := writeSecret(path, next.Encode()); err != nil {
		return "", err
	}
	return kept, c.RetireKeys(ctx)
}
