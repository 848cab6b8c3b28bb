package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

type pullCmd struct {
	Lineup  lineup `embed:""`
	Volume  volume `embed:""`
	Rounds  int    `default:"3" help:"Pairs of runs."`
	Max     int    `default:"100" help:"Deliveries to ask for in a pull."`
	Workers int    `default:"4" help:"Workers that pull, each waiting for its ack."`
	Backlog bool   `help:"Queue the events first, so that batches are full and publishing sets no limit."`
}

func (c *pullCmd) Run(ctx context.Context) error {
	l, err := c.Volume.load()
	if err != nil {
		return err
	}
	if min(c.Max, c.Workers) < 1 {
		return errors.New("--max and --workers must be at least 1")
	}
	if c.Backlog {
		l.batch = fullBatch(l.size)
	}
	return c.Lineup.each(ctx, func(surehook contender) error {
		pulled := surehook.named("pull")
		pulled.pull = true
		return compare(c.Rounds, surehook.named("push").side(ctx, l, c.run), pulled.side(ctx, l, c.pulledRun))
	})
}

func (c *pullCmd) run(ctx context.Context, g *gateway) (result, error) {
	if !c.Backlog {
		return standardRun(ctx, g)
	}
	if err := g.tellEndpoint(ctx, "pause"); err != nil {
		return result{}, err
	} else if _, err := g.publish(ctx, false); err != nil {
		return result{}, err
	}
	nodes, postgres := g.cpu()
	start := now()
	if err := g.tellEndpoint(ctx, "resume"); err != nil {
		return result{}, err
	} else if err := g.sink.awaitAll(ctx); err != nil {
		return result{}, err
	}
	return g.report(start, nodes, postgres, 0), nil
}

func (c *pullCmd) pulledRun(ctx context.Context, g *gateway) (result, error) {
	var made struct{ Token string }
	if err := g.api(ctx, http.MethodPost, "/tokens", fmt.Sprintf(`{"name":"worker","role":"pull","endpoint":%q}`, g.endpoints[0]), &made); err != nil {
		return result{}, err
	}
	worker := *g
	worker.token = made.Token
	return runWith(ctx, g, c.run, func(ctx context.Context) error {
		return inParallel(ctx, c.Workers, func(ctx context.Context, _ int) error {
			for {
				if err := c.pullAndAck(ctx, &worker); err != nil {
					return err
				}
			}
		})
	})
}

// pullAndAck counts a delivery as arrived once it is acked, so that the rate covers both calls.
func (c *pullCmd) pullAndAck(ctx context.Context, g *gateway) error {
	path := "/endpoints/" + g.endpoints[0]
	var pulled string
	if err := g.api(ctx, http.MethodPost, path+"/pull", fmt.Sprintf(`{"max":%d,"wait":"1s"}`, c.Max), &pulled); err != nil {
		return err
	}
	// Like the sink, this takes as little as it can of the cores that it shares with the server.
	items := gjson.Get(pulled, "items").Array()
	if len(items) == 0 {
		return nil
	}
	var receipts []string
	for _, item := range items {
		receipts = append(receipts, item.Get("receipt").Str)
	}
	ack, err := json.Marshal(map[string][]string{"receipts": receipts})
	if err != nil {
		return err
	}
	var reply struct{ Settled int }
	if err := g.api(ctx, http.MethodPost, path+"/ack", string(ack), &reply); err != nil {
		return err
	}
	if reply.Settled != len(receipts) {
		return fmt.Errorf("an ack settled %d of %d deliveries", reply.Settled, len(receipts))
	}
	for _, item := range items {
		body, err := base64.StdEncoding.DecodeString(item.Get("bodyBase64").Str)
		if err != nil {
			return err
		}
		g.sink.note(0, body)
	}
	return nil
}
