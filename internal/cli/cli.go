// Package cli is the surehook command line.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Demo    demoCommand    `cmd:"" help:"Show a webhook signed, retried, dead-lettered and replayed, with no set-up. In a terminal it stays up, with a dashboard." examples:""`
	Serve   serveCommand   `cmd:"" help:"Run the server." examples:"| --data /var/lib/surehook --retention 7d"`
	Migrate migrateCommand `cmd:"" help:"Move a stopped SQLite installation to PostgreSQL." examples:"--from surehook-data --to postgres://surehook@localhost/surehook"`
	Apply   applyCommand   `cmd:"" help:"Make sources, tenants, endpoints, event types and settings match a YAML file."`
	Export  exportCommand  `cmd:"" help:"Print the configuration as YAML for apply, with no secrets."`
	Backup  backupCommand  `cmd:"" help:"Copy the SQLite database to a file, while it serves."`
	Restore restoreCommand `cmd:"" help:"Make a backup the database of a data folder."`
	Key     keyCommands    `cmd:"" help:"Rotate the encryption key."`
	Recover recoverCommand `cmd:"" help:"Make a new admin token, when the others are lost."`
	Outbox  outboxCommands `cmd:"" help:"Print the table that serve --outbox drains."`
	Version versionCommand `cmd:"" help:"Print the version of this program." examples:"| --json"`

	apiCommands `group:"With a running server:"`

	Sign    signCommand    `cmd:"" group:"Tools for whoever writes a handler:" help:"Print the headers that sign a body, or a curl command that sends it."`
	Verify  verifyCommand  `cmd:"" group:"Tools for whoever writes a handler:" help:"Check a signature, and explain a mismatch."`
	Trigger triggerCommand `cmd:"" group:"Tools for whoever writes a handler:" help:"Send a provider's sample event, signed."`
	Mock    mockCommand    `cmd:"" group:"Tools for whoever writes a handler:" help:"Run a receiver that verifies and prints."`
	Listen  listenCommand  `cmd:"" group:"Tools for whoever writes a handler:" help:"Bring a server's events to a handler on this machine."`

	completionCommands
}

// Run runs a command and returns its exit code.
func Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := newParser(ctx).Parse(args)
	if err != nil {
		return reportMistyped(err)
	}
	return report(command.Run())
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&commands{}, kong.Name("surehook"), kong.Description("Surehook sends and receives webhooks, durably."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}), kong.PostBuild(addExamples),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.BindTo(os.Stdout, (*io.Writer)(nil)), kong.BindToProvider(newRemote))
}
