package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// side is one of the things that a scenario compares.
type side struct {
	name string
	run  func() (result, error)
}

// results are by round, then by side.
type results [][]result

func interleave(rounds int, sides []side) (results, error) {
	if rounds < 1 {
		return nil, errors.New("--rounds must be at least 1")
	}
	all := make(results, rounds)
	for round := range all {
		fmt.Printf("Round %d\n", round+1)
		for _, s := range sides {
			r, err := s.run()
			if err != nil {
				return nil, err
			}
			all[round] = append(all[round], r)
		}
	}
	return all, nil
}

// ratio compares two sides' rates within each round, so that a machine that drifts between rounds does not move it.
func (all results) ratio(side, base int) float64 {
	return median(all, func(round []result) float64 { return round[side].rate / round[base].rate })
}

func (all results) medians(side int) result {
	return result{
		rate:        median(all, func(round []result) float64 { return round[side].rate }),
		peakRSS:     median(all, func(round []result) float64 { return round[side].peakRSS }),
		cpu:         median(all, func(round []result) float64 { return round[side].cpu }),
		postgresCPU: median(all, func(round []result) float64 { return round[side].postgresCPU }),
		stored:      median(all, func(round []result) float64 { return round[side].stored }),
	}
}

// compare runs the sides in turn, and gives each one's rate as a share of the one before it.
func compare(rounds int, sides ...side) error {
	all, err := interleave(rounds, sides)
	if err != nil {
		return err
	}
	for i := 1; i < len(sides); i++ {
		peak := 0.0
		for _, round := range all {
			peak = max(peak, round[i].peakRSS)
		}
		fmt.Printf("%s: %.1f%% of the rate of %s (median of %d pairs)  %.0f MB peak RSS\n", sides[i].name, 100*all.ratio(i, i-1), sides[i-1].name, rounds, peak)
	}
	fmt.Println("Every acknowledged event of the measured runs arrived")
	return nil
}

// measurement takes figures on a gateway that is running.
type measurement func(context.Context, *gateway) (result, error)

// side runs a load on a fresh gateway each time.
func (c contender) side(ctx context.Context, l load, run measurement) side {
	return side{c.name, func() (result, error) {
		return c.measure(ctx, l, func(g *gateway) (result, error) { return run(ctx, g) })
	}}
}

// again runs its load on the same gateway each time, for one that takes long to prepare.
func (g *gateway) again(ctx context.Context, run measurement) side {
	return side{g.name, func() (result, error) {
		g.sink.reset(g.sink.load)
		return run(ctx, g)
	}}
}

func standardRun(ctx context.Context, g *gateway) (result, error) { return g.rate(ctx, false) }

// runWith keeps background going for as long as the run. If it fails before that, so does the run.
func runWith(ctx context.Context, g *gateway, run measurement, background func(context.Context) error) (result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop(nil)
	running.Go(func() { stop(background(ctx)) })
	return run(ctx, g)
}
