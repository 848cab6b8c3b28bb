package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	memoryCap = 512             // MB
	quick     = 2 * time.Second // for 99 refusals in 100, and for any reply to a bystander
)

type overloadCmd struct {
	Surehook []string      `type:"existingfile" placeholder:"PATH" help:"Binary to try; may repeat. By default ../cmd/surehook is built."`
	Postgres bool          `help:"Store in a throwaway PostgreSQL instead of SQLite."`
	Length   time.Duration `default:"3s" help:"Of each flood, and how long each crowd stays."`
	Clients  int           `default:"5000" help:"In the largest crowds. Each needs an open file."`
	Hanging  int           `help:"Endpoints that never answer, with a backlog, all the while."`
	Only     []string      `placeholder:"TRIAL" help:"Run only these trials, by the names that are printed."`
}

// overload is one run: one server suffers every trial in turn.
type overload struct {
	overloadCmd
	*gateway
	*ledger
}

// trial returns its figures, and an error if the server did badly.
type trial struct {
	name string
	run  func(context.Context) (string, error)
}

func (c *overloadCmd) Run(ctx context.Context) error {
	if c.Length <= 0 || c.Clients < 100 {
		return errors.New("--length must be positive, and --clients at least 100")
	}
	// The server would take this from a container's limit. A setting of the user's own stands.
	if err := os.Setenv("GOMEMLIMIT", cmp.Or(os.Getenv("GOMEMLIMIT"), fmt.Sprint(memoryCap*1_000_000*80/100))); err != nil {
		return err
	}
	fmt.Printf("No cgroup caps the server: it has GOMEMLIMIT=%s, and fails if its peak RSS passes %d MB\n", os.Getenv("GOMEMLIMIT"), memoryCap)
	return lineup{Surehook: c.Surehook, Postgres: c.Postgres, Nodes: []int{1}}.each(ctx, func(surehook contender) error {
		surehook.endpoint = onlyMeasured
		l := load{events: ledgerSize, size: 1024, tenants: 1, fanout: 1}
		return surehook.with(ctx, l, func(g *gateway) error { return (&overload{*c, g, newLedger(g.sink)}).run(ctx) })
	})
}

func (o *overload) run(ctx context.Context) error {
	release, err := o.hang(ctx)
	if err != nil {
		return err
	}
	defer release()
	crowds, err := o.crowds(ctx)
	if err != nil {
		return err
	}
	before, err := o.capacity(ctx, 0)
	if err != nil {
		return err
	}
	trials := slices.Concat([]trial{{"flood", o.flood(0)}, {"batch-flood", o.flood(100)}, {"large-batches", o.largeBatches}}, crowds, []trial{{"limits", o.pastLimits}})
	var failures error
	for _, name := range o.Only {
		if !slices.ContainsFunc(trials, func(t trial) bool { return t.name == name }) {
			return fmt.Errorf("--only: no trial is called %q", name)
		}
	}
	for _, t := range trials {
		if len(o.Only) == 0 || slices.Contains(o.Only, t.name) {
			failures = errors.Join(failures, o.try(ctx, t))
		}
		if err := errors.Join(o.running[0].alive(), context.Cause(ctx)); err != nil {
			return errors.Join(failures, err)
		}
	}
	after, err := o.capacity(ctx, 0)
	if err != nil {
		return errors.Join(failures, err)
	}
	fmt.Printf("%.0f events/s before, %.0f after; all %d acknowledged events arrived\n", before, after, o.acknowledged.Load())
	if after < before/2 {
		failures = errors.Join(failures, errors.New("the rate did not recover"))
	}
	return failures
}

func (o *overload) try(ctx context.Context, t trial) error {
	if err := o.running[0].resetPeakRSS(); err != nil {
		return err
	}
	before, _ := o.cpu()
	figures, err := t.run(ctx)
	_, lastErr := o.newOffers(0, 1024).publishOne(ctx) // a new connection comes behind all that the trial left queued
	err = errors.Join(err, lastErr, o.settle(ctx))
	peak := o.peakRSS()
	after, _ := o.cpu()
	fmt.Printf("%-16s %4.0f MB peak RSS  %4.1f s CPU  %s\n", t.name, peak, (after - before).Seconds(), figures)
	if peak > memoryCap {
		err = errors.Join(err, fmt.Errorf("the peak RSS passed %d MB", memoryCap))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.name, err)
	}
	return nil
}
