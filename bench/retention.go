package main

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"
)

const sizeInterval = 2 * time.Second

type retentionCmd struct {
	Lineup    lineup `embed:""`
	Volume    volume `embed:""`
	Rounds    int    `default:"1" help:"Pairs of runs."`
	Retention string `default:"2s" help:"The server's --retention, compared with its default."`
}

func (c *retentionCmd) Run(ctx context.Context) error {
	l, err := c.Volume.load()
	if err != nil {
		return err
	}
	return c.Lineup.each(ctx, func(surehook contender) error {
		short := surehook.named("retention " + c.Retention)
		short.flags = []string{"--retention", c.Retention}
		return compare(c.Rounds, surehook.named("default").side(ctx, l, sizedRun), short.side(ctx, l, sizedRun))
	})
}

func sizedRun(ctx context.Context, g *gateway) (result, error) {
	folder := g.dataFolder(0)
	if g.postgres != nil {
		folder = filepath.Join(g.postgres.dir, "data", "base")
	}
	var sizes []string
	r, err := runWith(ctx, g, standardRun, func(ctx context.Context) error {
		for {
			size, err := folderSize(folder)
			if err != nil {
				return err
			}
			sizes = append(sizes, fmt.Sprint(size/1e6))
			if err := sleep(ctx, sizeInterval); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return r, err
	}
	fmt.Printf("  MB on disk every %s: %s\n", sizeInterval, strings.Join(sizes, " "))
	// A good rate means little if the sweep fell behind. A dry run is the API's way to count.
	var kept struct{ Matched int }
	if err := g.api(ctx, http.MethodPost, "/deliveries/replay", `{"status":"COMPLETED","dryRun":true}`, &kept); err != nil {
		return r, err
	}
	fmt.Printf("  %d of %d still stored at the end, which is %.1f s of the run\n", kept.Matched, g.sink.events, float64(kept.Matched)/r.rate)
	return r, nil
}
