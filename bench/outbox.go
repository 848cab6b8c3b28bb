package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

type outboxCmd struct {
	Drain   outboxDrainCmd   `cmd:"" default:"withargs" set:"events=1000000" help:"Drain waiting rows, against the standard run."`
	Latency outboxLatencyCmd `cmd:"" help:"Time from commit to arrival at 100 rows a second."`
}

type outboxDrainCmd struct {
	Lineup lineup `embed:""`
	Volume volume `embed:""`
	Rounds int    `default:"1" help:"Pairs of runs."`
}

func (c *outboxDrainCmd) Run(ctx context.Context) error {
	l, err := c.Volume.load()
	if err != nil {
		return err
	}
	return c.Lineup.each(ctx, func(surehook contender) error {
		return compare(c.Rounds, surehook.named("standard").side(ctx, l, standardRun), surehook.named("outbox").side(ctx, l, drainRun))
	})
}

func drainRun(ctx context.Context, g *gateway) (r result, err error) {
	err = g.withOutbox(ctx, func(app *postgres) error {
		err := app.session(func(sql *bufio.Writer) error {
			fmt.Fprintln(sql, `COPY surehook_outbox (type, data) FROM STDIN;`)
			rows := newEvents("order.created\t{data}\n", g.sink.size, 1)
			for seq := 0; seq < g.sink.events && ctx.Err() == nil; seq++ {
				if _, err := sql.Write(rows.append(sql.AvailableBuffer(), seq)); err != nil {
					return err
				}
			}
			fmt.Fprintln(sql, "\\.\nCHECKPOINT;") // so that the run does not pay for the loading
			return context.Cause(ctx)
		})
		if err != nil {
			return err
		}
		start := now()
		_, postgresBefore := g.cpu()
		if err := g.startDraining(ctx, app); err != nil {
			return err
		}
		if err := g.sink.awaitAll(ctx); err != nil {
			return err
		}
		r = g.report(start, 0, postgresBefore, 0)
		return nil
	})
	return r, err
}

type outboxLatencyCmd latencyCmd

func (c *outboxLatencyCmd) Run(ctx context.Context) error {
	if c.Duration < time.Second {
		return errors.New("--duration must be at least 1s")
	}
	return c.Lineup.each(ctx, func(surehook contender) error {
		return surehook.with(ctx, latencyLoad(c.Duration, c.Size), func(g *gateway) error {
			return g.withOutbox(ctx, func(app *postgres) error { return measureOutboxLatency(ctx, g, app) })
		})
	})
}

func measureOutboxLatency(ctx context.Context, g *gateway, app *postgres) error {
	if err := g.startDraining(ctx, app); err != nil {
		return err
	}
	sent := make([]time.Duration, g.sink.events)
	err := app.session(func(sql *bufio.Writer) error {
		inserts, start := newEvents("INSERT INTO surehook_outbox (type, data) VALUES ('order.created', '{data}');\n", g.sink.size, 1), now()
		for seq := range sent {
			// Spread over the interval, or the rows would keep step with the drain's polls.
			if err := sleep(ctx, start+time.Duration(seq)*latencyInterval+rand.N(latencyInterval)-now()); err != nil {
				return err
			}
			sent[seq] = now()
			_, _ = sql.Write(inserts.append(nil, seq)) // Flush reports it
			if err := sql.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := g.sink.awaitAll(ctx); err != nil {
		return err
	}
	var times []time.Duration
	for seq := warmUpEvents; seq < len(sent); seq++ {
		times = append(times, time.Duration(g.sink.arrivals[seq].Load())-sent[seq])
	}
	fmt.Printf("%-26s p50 %.2f ms  p99 %.2f ms  (%d rows)  %d duplicates\n",
		g.name, milliseconds(percentile(times, 50)), milliseconds(percentile(times, 99)), len(times), g.sink.duplicates.Load())
	return nil
}

// withOutbox stops the gateway, and gives run an application's PostgreSQL with an empty outbox.
func (g *gateway) withOutbox(ctx context.Context, run func(app *postgres) error) (err error) {
	for _, n := range g.running {
		err = errors.Join(err, n.stop(syscall.SIGTERM))
	}
	if g.running = nil; err != nil {
		return err
	}
	schema, err := exec.Command(g.binary, "outbox", "schema", "postgres").Output()
	if err != nil {
		return fmt.Errorf("printing the outbox's schema: %w", err)
	}
	app := &postgres{}
	defer func() { err = errors.Join(err, app.close()) }()
	if err := app.start(ctx); err != nil {
		return err
	}
	if err := app.execute(string(schema)); err != nil {
		return err
	}
	return run(app)
}

func (g *gateway) startDraining(ctx context.Context, app *postgres) error {
	g.flags = []string{"--outbox", app.url("postgres")}
	for range g.nodes {
		if err := g.startNode(ctx); err != nil {
			return err
		}
	}
	return nil
}

// session has one psql run what write sends it, as it comes.
func (p *postgres) session(write func(*bufio.Writer) error) error {
	cmd := p.command("psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-d", p.url("postgres"))
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = io.Discard, &output
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	sql := bufio.NewWriterSize(input, 64<<10)
	if err := errors.Join(write(sql), sql.Flush(), input.Close(), cmd.Wait()); err != nil {
		return fmt.Errorf("psql: %w\n%s", err, output.String())
	}
	return nil
}
