package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/seal"
)

// The files of a data folder.
const (
	DatabaseFile = "surehook.db"
	KeyFile      = "encryption.key"
	TokenFile    = "admin.token"
	movedFile    = "moved-to-postgresql"
)

// lockFolder creates the data folder if need be, and keeps other servers out of it.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w; choose another with --data", err)
	}
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		_ = os.Chmod(dir, 0o700) // a volume may not be ours to change; the files are private anyway
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if free, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w; choose another with --data", err)
	} else if !free {
		return nil, fmt.Errorf("another Surehook is using %s; stop it, or choose another folder with --data", dir)
	}
	return lock, nil
}

// encryptionKey is the configured key, or else the folder's, which is made along with the database.
func (c Config) encryptionKey() (seal.Key, error) {
	if c.EncryptionKey != "" {
		return seal.ParseKey(c.EncryptionKey)
	}
	path := filepath.Join(c.Data, KeyFile)
	if c.Database != "" && !exists(path) {
		return seal.Key{}, errors.New("on PostgreSQL every node needs the same encryption key; set SUREHOOK_ENCRYPTION_KEY, and make the first one with `openssl rand -base64 32`")
	}
	if exists(filepath.Join(c.Data, DatabaseFile)) && !exists(path) {
		return seal.Key{}, fmt.Errorf("%s is missing, and the database needs its encryption key; put the file back, or set SUREHOOK_ENCRYPTION_KEY", path)
	}
	text, err := readOrCreate(path, seal.NewKey().Encode())
	if err != nil {
		return seal.Key{}, err
	}
	key, err := seal.ParseKey(text)
	if err != nil {
		return key, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// adminToken is the configured token, or else the folder's.
func (c Config) adminToken() (token string, err error) {
	source := "SUREHOOK_ADMIN_TOKEN"
	if token = c.AdminToken; token == "" {
		source = filepath.Join(c.Data, TokenFile)
		token, err = readOrCreate(source, model.NewToken())
	}
	if err == nil && len(token) < 16 {
		err = fmt.Errorf("%s is too short to be safe; use at least 16 random characters, or remove it to have a token made", source)
	}
	return token, err
}

// ParseSecret reads a file with one value in it, however an editor has framed that.
func ParseSecret(path string, content []byte) (string, error) {
	text := strings.Trim(string(content), "\ufeff \t\r\n")
	switch {
	case text == "":
		return "", fmt.Errorf("%s is empty", path)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	case strings.ContainsAny(text, "\r\n") && !strings.HasPrefix(text, "-----BEGIN"):
		return "", fmt.Errorf("%s has several lines; keep only the secret in it", path)
	}
	return text, nil
}

func readOrCreate(path, fresh string) (string, error) {
	if content, err := os.ReadFile(path); err == nil {
		return ParseSecret(path, content)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return fresh, writeSecret(path, fresh)
}

// writeSecret has the file whole and on disk before anything depends on it: a lost key loses every secret.
func writeSecret(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
