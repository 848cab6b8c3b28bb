package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/surehook/surehook/internal/server"
)

type migrateCommand struct {
	From string `required:"" placeholder:"DATA" help:"Data folder of a stopped server. Its database is left as it is."`
	To   string `required:"" env:"SUREHOOK_DATABASE" placeholder:"URL" help:"An empty PostgreSQL database: postgres://user:password@host/name."`
	JSON bool   `help:"Print the counts as JSON."`
}

func (c *migrateCommand) Run(ctx context.Context, out io.Writer) error {
	bar := newProgressBar("Copying rows")
	tables, err := server.Move(ctx, c.From, c.To, bar.update)
	bar.stop()
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(out, map[string]any{"tables": tables})
	}
	for _, table := range tables {
		if table.Rows > 0 {
			fmt.Fprintf(out, "%12d %s\n", table.Rows, table.Name)
		}
	}
	fmt.Fprintf(out, `
Everything was copied, and the counts match. Start each node with --database, and with the
same encryption key and admin token as before. If those are in the data folder:

  export SUREHOOK_ENCRYPTION_KEY_FILE=%s
  export SUREHOOK_ADMIN_TOKEN_FILE=%s
`, shellQuote(filepath.Join(c.From, server.KeyFile)), shellQuote(filepath.Join(c.From, server.TokenFile)))
	return nil
}
