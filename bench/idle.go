package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

type idleCmd struct {
	Lineup    lineup        `embed:""`
	Volume    volume        `embed:""`
	Rounds    int           `default:"3" help:"Pairs of runs."`
	Endpoints int           `default:"100000" help:"Endpoints that get no events."`
	Tenants   int           `default:"1000" help:"Tenants to spread them over. The first is the one that publishes."`
	Settle    time.Duration `default:"3s" help:"How long to wait after making them."`
	Duration  time.Duration `default:"15s" help:"How long to measure idle CPU."`
}

func (c *idleCmd) Run(ctx context.Context) error {
	l, err := c.Volume.load()
	if err != nil {
		return err
	}
	if min(c.Endpoints, c.Tenants) < 1 || c.Duration < time.Second {
		return errors.New("--endpoints and --tenants must be at least 1, and --duration at least 1s")
	}
	return c.Lineup.each(ctx, func(surehook contender) error {
		return surehook.named("idle endpoints").with(ctx, l, func(crowded *gateway) error {
			if err := c.populate(ctx, crowded); err != nil {
				return err
			}
			if err := c.measureIdle(ctx, crowded); err != nil {
				return err
			}
			// Making the endpoints takes longer than a run, so both servers stay up for all the rounds.
			return surehook.named("none").with(ctx, l, func(empty *gateway) error {
				return compare(c.Rounds, empty.again(ctx, standardRun), crowded.again(ctx, standardRun))
			})
		})
	})
}

func (c *idleCmd) populate(ctx context.Context, g *gateway) error {
	start := now()
	if err := g.createIdle(ctx, c.Endpoints, c.Tenants); err != nil {
		return err
	}
	fmt.Printf("made %d endpoints in %d tenants in %.1f s\n", c.Endpoints, c.Tenants, (now() - start).Seconds())
	return sleep(ctx, c.Settle)
}

func (c *idleCmd) measureIdle(ctx context.Context, g *gateway) error {
	nodesBefore, postgresBefore := g.cpu()
	if err := sleep(ctx, c.Duration); err != nil {
		return err
	}
	nodes, postgres := g.cpu()
	percent := func(used time.Duration) float64 { return 100 * used.Seconds() / c.Duration.Seconds() }
	fmt.Printf("%s: %.2f%% of a core  %.0f MB peak RSS", g.name, percent(nodes-nodesBefore), g.peakRSS())
	if g.postgres != nil {
		fmt.Printf("  PostgreSQL %.2f%% of a core", percent(postgres-postgresBefore))
	}
	fmt.Println()
	return nil
}
