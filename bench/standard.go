package main

import (
	"context"
	"fmt"
	"time"
)

type standardCmd struct {
	Lineup   lineup   `embed:""`
	Workload workload `embed:""`
	Rounds   int      `default:"3" help:"Runs of each gateway."`
}

// result is one run's figures. CPU is in µs an event, which is also ms for 1,000 events.
type result struct {
	rate, peakRSS, cpu, postgresCPU float64
	stored                          float64 // bytes an event, where that is measured
}

func (c *standardCmd) Run(ctx context.Context) error {
	if _, err := c.Workload.load(); err != nil {
		return err // before the wait for a build
	}
	return c.Lineup.with(ctx, func(surehooks []contender) error {
		all, err := c.Workload.againstRelay(ctx, surehooks, c.Rounds, c.Workload.rate)
		if err != nil {
			return err
		}
		fmt.Println("Medians; every acknowledged event arrived")
		for i, contender := range append([]contender{theRelay}, surehooks...) {
			fmt.Printf("%s  %5.1f%% of the relay\n", all.medians(i).describe(contender), 100*all.ratio(i, 0))
		}
		return nil
	})
}

func measureRate(ctx context.Context, c contender, l load, keys bool) (result, error) {
	return c.side(ctx, l, workload{Keys: keys}.rate).run()
}

// measure takes one run's figures on a fresh gateway.
func (c contender) measure(ctx context.Context, l load, run func(*gateway) (result, error)) (r result, err error) {
	err = c.with(ctx, l, func(g *gateway) error {
		r, err = run(g)
		return err
	})
	return r, err
}

// rate publishes the load, waits for all of it and prints the figures.
func (g *gateway) rate(ctx context.Context, keys bool) (result, error) {
	nodesBefore, postgresBefore := g.cpu()
	sent, err := g.publish(ctx, keys)
	if err != nil {
		return result{}, err
	}
	if err := g.sink.awaitAll(ctx); err != nil {
		return result{}, err
	}
	return g.report(sent.start, nodesBefore, postgresBefore, sent.refusals.Load()), nil
}

// report prints the figures of a run that has just ended, given the time and the CPU used at its start.
func (g *gateway) report(start, nodesBefore, postgresBefore time.Duration, refusals int64) result {
	nodes, postgres := g.cpu()
	arrivals, thousands := g.sink.timeline(start), float64(g.sink.events)/1000
	r := result{rate: arrivals.rate(), peakRSS: g.peakRSS(), cpu: milliseconds(nodes-nodesBefore) / thousands, postgresCPU: milliseconds(postgres-postgresBefore) / thousands}
	fmt.Printf("%s  %d duplicates  %d refusals\n", r.describe(g.contender), g.sink.duplicates.Load(), refusals)
	arrivals.printTenths()
	return r
}

func (r result) describe(c contender) string {
	text := fmt.Sprintf("%-26s %6.0f delivered/s  %4.0f MB peak RSS  %5.1f µs CPU/event", c.name, r.rate, r.peakRSS, r.cpu)
	if c.postgres != nil {
		text += fmt.Sprintf("  PostgreSQL %.1f ms CPU/1,000 events", r.postgresCPU)
	}
	return text
}
