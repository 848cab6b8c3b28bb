package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// variation is one of the paths, as flags of `standard`. Its events keep two cores busy for a few seconds.
type variation struct{ name, title, flags string }

var variations = []variation{
	{"standard", "The standard run", "--events 30000"},
	{"https", "HTTPS on both sides", "--events 30000 --https"},
	{"100b", "Events of 100 B", "--events 40000 --size 100"},
	{"20kb", "Events of 20 KB", "--events 10000 --size 20000"},
	// With more connections, the tenant would pass its share of the bytes that may wait for a commit.
	{"1mib", "Events of 1 MiB", "--events 500 --size 1048576 --connections 16"},
	{"fanout20", "Fan-out to 20", "--events 3000 --fanout 20"},
	{"fanout1000", "Fan-out to 1,000", "--events 60 --fanout 1000"},
	{"tenants", "10,000 tenants", "--events 30000 --tenants 10000"},
	{"endpoints", "5,000 endpoints, of which one matches", "--events 30000 --idle 4999"},
	{"keys", "Random idempotency keys", "--events 25000 --keys"},
	{"batches", "Batches of 100", "--events 50000 --batch 100"},
	{"transform", "A filter and a transform", "--events 20000 --transform"},
	{"failures", "10% failures", "--events 30000 --failures 10"},
	{"stored", "5,000,000 events stored", "--events 30000 --stored 5000000"},
	{"commit", "5 ms more for each commit", "--events 18000 --commit-delay 5ms"},
	{"receive", "Receiving", "--events 25000 --receive"},
}

func (v variation) workload() (w workload, err error) {
	_, err = kong.Must(&w).Parse(strings.Fields(v.flags))
	return w, err
}

type pathsCmd struct {
	Lineup lineup   `embed:""`
	Only   []string `placeholder:"NAME" help:"Paths to run, such as https,20kb. By default all."`
	Rounds int      `default:"3" help:"Runs of each gateway on each path."`
	Scale  float64  `default:"1" help:"Multiply the events of each run by this."`
	Chart  string   `type:"path" placeholder:"FILE" help:"Also write the shares of the relay's rate as an SVG chart."`
}

// row is one Surehook's figures on one path.
type row struct {
	title string
	result
	share float64 // of the relay's rate
}

func (c *pathsCmd) Run(ctx context.Context) error {
	chosen, err := choose(c.Only)
	if err != nil {
		return err
	}
	if c.Scale <= 0 {
		return errors.New("--scale must be more than 0")
	}
	return c.Lineup.with(ctx, func(surehooks []contender) error {
		var rows []row
		for _, v := range chosen {
			more, err := c.measure(ctx, v, surehooks)
			if err != nil {
				fmt.Print(table(rows)) // they took minutes, and are still right
				return fmt.Errorf("%s: %w", v.name, err)
			}
			rows = append(rows, more...)
		}
		fmt.Print("Medians; every acknowledged event arrived\n", table(rows))
		if c.Chart == "" {
			return nil
		}
		return os.WriteFile(c.Chart, []byte(chart(rows, len(surehooks))), 0o644)
	})
}

func choose(only []string) (chosen []variation, err error) {
	if len(only) == 0 {
		return variations, nil
	}
	var names []string
	for _, v := range variations {
		names = append(names, v.name)
	}
	for _, name := range only {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("no path is called %q; there are %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, variations[i])
	}
	return chosen, nil
}

func (c *pathsCmd) measure(ctx context.Context, v variation, surehooks []contender) (rows []row, err error) {
	w, err := v.workload()
	if err != nil {
		return nil, err
	}
	w.Volume.Events = int(math.Ceil(c.Scale * float64(w.Volume.Events)))
	fmt.Printf("%s: standard %s\n", v.name, v.flags)
	all, err := w.againstRelay(ctx, surehooks, c.Rounds, func(ctx context.Context, g *gateway) (result, error) {
		before, errBefore := g.storeSize()
		r, err := w.rate(ctx, g)
		after, errAfter := g.storeSize()
		r.stored = (after - before) / float64(w.Volume.Events)
		return r, errors.Join(errBefore, err, errAfter)
	})
	if err != nil {
		return nil, err
	}
	for i, surehook := range surehooks {
		r := row{v.title, all.medians(1 + i), all.ratio(1+i, 0)}
		if len(surehooks) > 1 {
			r.title += " (" + strings.TrimPrefix(surehook.name, "surehook ") + ")"
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func table(rows []row) string {
	text := "\n| Path | Delivered a second | Of the relay | Peak memory | Bytes stored per event |\n| --- | ---: | ---: | ---: | ---: |\n"
	for _, r := range rows {
		text += fmt.Sprintf("| %s | %s | %.0f%% | %.0f MB | %s |\n", r.title, rounded(r.rate), 100*r.share, r.peakRSS, rounded(r.stored))
	}
	return text
}
