package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/pressly/goose/v3"
)

// dialect is all that differs between databases.
type dialect interface {
	// migrate creates the schema or brings it up to date, and calls then before any other node can.
	migrate(ctx context.Context, then func() error) error
	// begin starts a transaction whose commit is durable, for the node with this lease.
	begin(ctx context.Context, lease int64) (*sql.Tx, error)
	// run makes such a transaction of the steps, if each touches the rows that it should.
	run(ctx context.Context, lease int64, steps []step) error
	// steered runs reads whose tables are joined in the order of their CROSS JOINs, each by an index.
	steered(ctx context.Context, read func(handle) error) error
	// bind rewrites the ? parameters of a query.
	bind(query string) string
	// execBulk runs a statement for each row, and returns how many rows changed.
	execBulk(ctx context.Context, tx handle, b *bulk, rows [][]any) (int64, error)
	// queryBulk runs a query for each row, in order, outside any transaction of the caller's.
	queryBulk(ctx context.Context, pool handle, b *bulk, rows [][]any, scan func(scanner) error) error
	// overwriting has what erase deletes overwritten in the file, if the database can do that.
	overwriting(ctx context.Context, tx handle, erase func() error) error
	// blamesData reports whether an error comes from what was written, not from the store.
	blamesData(err error) bool
	close() error
}

// bulk is a statement that is written for one row and run for many. Its parameters
// are @name, and its first use of each gives the type, as in @event::bigint.
// An insert has the form INSERT … VALUES (…), which ON CONFLICT may follow.
type bulk struct {
	sql   string // without the types
	names []string
	types []string
}

var (
	bulks     []*bulk
	parameter = regexp.MustCompile(`@(\w+)(?:::(\w+))?`)
)

// newBulk declares a statement. A row holds its parameters in the order of their first use.
func newBulk(query string) *bulk {
	b := &bulk{sql: parameter.ReplaceAllString(query, "@$1")}
	for _, match := range parameter.FindAllStringSubmatch(query, -1) {
		if !slices.Contains(b.names, match[1]) {
			b.names, b.types = append(b.names, match[1]), append(b.types, match[2])
		}
	}
	bulks = append(bulks, b)
	return b
}

func (b *bulk) exec(ctx context.Context, tx handle, rows [][]any) (int64, error) {
	if len(rows) == 0 {
		return 0, nil
	}
	return tx.dialect.execBulk(ctx, tx, b, rows)
}

func (b *bulk) query(ctx context.Context, h handle, rows [][]any, scan func(scanner) error) error {
	if len(rows) == 0 {
		return nil
	}
	return h.dialect.queryBulk(ctx, h, b, rows, scan)
}

const migrationsTable = "surehook_migrations"

//go:embed migrations/*.sql
var migrations embed.FS

// runMigrations fills in the dialect's words, and applies what the database lacks.
func runMigrations(ctx context.Context, db *sql.DB, name goose.Dialect, words *strings.Replacer) error {
	files := fstest.MapFS{}
	entries, _ := fs.ReadDir(migrations, "migrations") // embedded, so always there
	for _, entry := range entries {
		text, _ := migrations.ReadFile("migrations/" + entry.Name())
		files[entry.Name()] = &fstest.MapFile{Data: []byte(words.Replace(string(text)))}
	}
	provider, err := goose.NewProvider(name, db, files, goose.WithTableName(migrationsTable))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the database has schema version %d, and this binary knows only up to %d; run a newer Surehook", stored, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the schema: %w", err)
	}
	return nil
}
