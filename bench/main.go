// Command bench measures webhook gateways from the outside, and checks that they lose nothing.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type cli struct {
	Timeout time.Duration `default:"30m" help:"Give up on the whole scenario after this long."`

	Standard   standardCmd   `cmd:"" help:"Delivery rate of Surehook and the relay, interleaved."`
	Paths      pathsCmd      `cmd:"" help:"The standard run and each variation of it, as a table and a chart."`
	Latency    latencyCmd    `cmd:"" help:"Time from publish to arrival at 100 events a second."`
	Backlog    backlogCmd    `cmd:"" help:"Queue a backlog, kill the server, and drain after a restart."`
	Large      largeCmd      `cmd:"" help:"Memory that it takes to receive and forward one 25 MB request."`
	Neighbours neighboursCmd `cmd:"" set:"events=50000" help:"A healthy endpoint's rate and latency beside endpoints that never answer."`
	Idle       idleCmd       `cmd:"" set:"events=30000" help:"What idle endpoints cost in CPU and in rate."`
	Ordered    orderedCmd    `cmd:"" set:"events=50000" help:"Ordered delivery against unordered, and with one key blocked."`
	Slow       slowCmd       `cmd:"" help:"Delivery rate to many endpoints that take their time."`
	Pull       pullCmd       `cmd:"" set:"events=50000" help:"Pull and ack against push."`
	Retention  retentionCmd  `cmd:"" set:"events=300000" help:"Rate and database size while retention removes as much as arrives."`
	Replay     replayCmd     `cmd:"" help:"Replay many dead letters at once."`
	Lists      listsCmd      `cmd:"" help:"Time every list and filter on a store with millions of events."`
	Soak       soakCmd       `cmd:"" help:"Mixed traffic through kills, a full disk and a stalled database."`
	Overload   overloadCmd   `cmd:"" help:"Floods, crowds of slow clients and inputs past the limits, within 512 MB."`
	Outbox     outboxCmd     `cmd:"" help:"Rate and latency of draining an outbox in PostgreSQL."`
	External   externalCmd   `cmd:"" help:"Delivery rate of any gateway that is already running on loopback."`
	Relay      relayCmd      `cmd:"" help:"Run the relay, which signs and forwards but stores nothing."`
}

func main() {
	var args cli
	command := kong.Parse(&args, kong.Name("bench"), kong.Description("Black-box benchmarks for webhook gateways."))
	command.FatalIfErrorf(execute(command, args.Timeout))
}

func execute(command *kong.Context, timeout time.Duration) error {
	signal.Ignore(syscall.SIGPIPE) // so that `bench | head` still cleans up
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("not finished within --timeout %s", timeout))
	defer cancel()
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run()
}
