package main

import (
	"context"
	"errors"
	"fmt"
)

type backlogCmd struct {
	Surehook []string `type:"existingfile" placeholder:"PATH" help:"Binary to measure; may repeat. By default ../cmd/surehook is built."`
	Events   int      `default:"1000000" help:"Deliveries to queue."`
	Size     int      `default:"1024" help:"Bytes of data in an event."`
}

func (c *backlogCmd) Run(ctx context.Context) error {
	l, err := volume{Events: c.Events, Size: c.Size, Connections: 2}.load()
	if err != nil {
		return err
	}
	l.batch = fullBatch(c.Size)
	return lineup{Surehook: c.Surehook, Nodes: []int{1}}.each(ctx, func(surehook contender) error {
		fmt.Println(surehook.name)
		return surehook.with(ctx, l, func(g *gateway) error {
			if err := queueBacklog(ctx, g); err != nil {
				return err
			}
			if err := resumeAndKill(ctx, g); err != nil {
				return err
			}
			return restartAndDrain(ctx, g)
		})
	})
}

func queueBacklog(ctx context.Context, g *gateway) error {
	if err := g.tellEndpoint(ctx, "pause"); err != nil {
		return err
	}
	sent, err := g.publish(ctx, false)
	if err != nil {
		return err
	}
	rate := float64(sent.events) / (now() - sent.start).Seconds()
	if n := g.sink.arrived.Load(); n > 0 {
		return fmt.Errorf("the paused endpoint got %d deliveries", n)
	}
	size, err := folderSize(g.dataFolder(0))
	if err != nil {
		return err
	}
	fmt.Printf("queued     %d events at %.0f/s  %.0f MB peak RSS  %d bytes on disk/event  %d refusals\n",
		sent.events, rate, g.peakRSS(), size/int64(sent.events), sent.refusals.Load())
	return nil
}

func resumeAndKill(ctx context.Context, g *gateway) error {
	server := g.running[0]
	if err := server.resetPeakRSS(); err != nil {
		return err
	}
	if err := g.tellEndpoint(ctx, "resume"); err != nil {
		return err
	}
	if err := g.sink.await(ctx, 1+g.sink.events/100); err != nil {
		return err
	}
	peak := server.peakRSS()
	server.kill()
	g.running = nil
	// What the dead process had already sent must not count as the next one's first arrival.
	if err := waitFor(ctx, "the sink's connections to close", func() (bool, error) { return g.sink.open.Load() == 0, nil }); err != nil {
		return err
	}
	arrived := int(g.sink.arrived.Load())
	if arrived == g.sink.events {
		return errors.New("the backlog drained before the kill: raise --events")
	}
	fmt.Printf("killed     after %d arrivals  %.0f MB peak RSS\n", arrived, peak)
	return nil
}

func restartAndDrain(ctx context.Context, g *gateway) error {
	start := now()
	if err := g.startNode(ctx); err != nil {
		return err
	}
	if err := g.sink.awaitAll(ctx); err != nil {
		return err
	}
	size, err := folderSize(g.dataFolder(0))
	if err != nil {
		return err
	}
	arrivals := g.sink.timeline(start)
	fmt.Printf("restarted  first new arrival after %.0f ms\n", milliseconds(arrivals[0]))
	fmt.Printf("drained    %d events at %.0f/s  %.0f MB peak RSS  %d bytes on disk/event  %d duplicates\n",
		len(arrivals), arrivals.rate(), g.peakRSS(), size/int64(g.sink.events), g.sink.duplicates.Load())
	arrivals.printTenths()
	fmt.Println("Every acknowledged event arrived")
	return nil
}
