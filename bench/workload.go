package main

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"
)

// volume holds the flags of a run that publishes flat out.
type volume struct {
	Events      int `default:"${events=100000}" help:"Events in a run."`
	Size        int `default:"1024" help:"Bytes of data in an event, about 80 at least."`
	Connections int `default:"64" help:"Publishing connections."`
}

func (v volume) load() (load, error) {
	if min(v.Events, v.Size, v.Connections) < 1 {
		return load{}, errors.New("--events, --size and --connections must be at least 1")
	}
	return load{events: v.Events, size: v.Size, connections: v.Connections, tenants: 1, fanout: 1}, nil
}

// workload holds the flags that vary the standard run.
type workload struct {
	Volume      volume        `embed:""`
	Fanout      int           `default:"1" help:"Endpoints that get each event."`
	Tenants     int           `default:"1" help:"Tenants to spread the events over, each with its own endpoints."`
	Idle        int           `placeholder:"N" help:"Give the tenant this many more endpoints, which take another type."`
	Batch       int           `placeholder:"N" help:"Publish in batches of this many events."`
	Keys        bool          `help:"Give each event a random idempotency key."`
	Receive     bool          `help:"Send signed Stripe-style webhooks to a source, in place of publishing."`
	Svix        bool          `help:"Publish through Svix's API, and deliver in its format. Its SDKs always send --keys."`
	HTTPS       bool          `name:"https" help:"Publish and deliver over TLS."`
	Transform   bool          `help:"Give the endpoints a filter and a transform."`
	Failures    int           `placeholder:"PERCENT" help:"Answer this share of first attempts with a 500."`
	Stored      int           `placeholder:"N" help:"Start from a store with this many events. Needs sqlite3 or --postgres."`
	CommitDelay time.Duration `placeholder:"5ms" help:"Add this to every commit. Needs strace or --postgres."`
}

func (w workload) load() (load, error) {
	l, err := w.Volume.load()
	switch {
	case min(w.Fanout, w.Tenants) < 1 || min(w.Idle, w.Batch, w.Stored) < 0:
		err = errors.New("--fanout, --tenants, --idle, --batch and --stored must be at least 1")
	case w.Failures < 0 || w.Failures > 100:
		err = errors.New("--failures must be from 0 to 100")
	case w.CommitDelay < 0 || w.CommitDelay > 100*time.Millisecond:
		err = errors.New("--commit-delay must be from 0 to 100ms")
	case w.Svix && (w.Tenants > 1 || w.Batch > 0 || w.Receive):
		err = errors.New("--svix does not go with --tenants, --batch or --receive")
	case w.Receive && (w.Tenants > 1 || w.Batch > 0 || w.Keys || w.Transform):
		err = errors.New("--receive does not go with --tenants, --batch, --keys or --transform")
	case (w.Idle > 0 || w.Stored > 0) && (w.Tenants > 1 || w.Receive):
		err = errors.New("--idle and --stored do not go with --tenants or --receive")
	}
	l.fanout, l.tenants, l.batch, l.svix, l.https, l.failures = w.Fanout, w.Tenants, w.Batch, w.Svix, w.HTTPS, w.Failures
	if w.Receive {
		l.provider = "stripe"
	}
	return l, err
}

const (
	// The filter passes every event, and the transform keeps most of it, so that as much is sent as without them.
	shaped = `"filter":"event.data.paid && event.data.total >= 0",` +
		`"transform":"{'id': eventId, 'ref': event.data.ref, 'amount': event.data.total, 'lines': event.data.items}"`
	retriedSoon = `"retry":{"base":"100ms"}`
)

// adapt gives a Surehook the settings that the workload calls for.
func (w workload) adapt(c contender) contender {
	var fields []string
	if w.Idle > 0 || w.Stored > 0 {
		fields = append(fields, onlyMeasured)
	}
	if w.Transform {
		fields = append(fields, shaped)
	}
	if w.Failures > 0 {
		fields = append(fields, retriedSoon)
	}
	c.endpoint, c.idle, c.commitDelay = strings.Join(fields, ","), w.Idle, w.CommitDelay
	return c
}

func (w workload) rate(ctx context.Context, g *gateway) (result, error) { return g.rate(ctx, w.Keys) }

// againstRelay interleaves the relay, which comes first in each round, with the Surehooks.
func (w workload) againstRelay(ctx context.Context, surehooks []contender, rounds int, run measurement) (all results, err error) {
	l, err := w.load()
	if err != nil {
		return nil, err
	}
	sides := []side{theRelay.side(ctx, l, w.rate)}
	var addNext func() error
	addNext = func() error {
		if len(sides) > len(surehooks) {
			all, err = interleave(rounds, sides)
			return err
		}
		surehook := w.adapt(surehooks[len(sides)-1])
		if w.Stored == 0 {
			sides = append(sides, surehook.side(ctx, l, run))
			return addNext()
		}
		// Filling takes far longer than a run, so this server stays up for all the rounds.
		return surehook.with(ctx, l, func(g *gateway) error {
			if err := g.store(ctx, w.Stored); err != nil {
				return err
			}
			sides = append(sides, g.again(ctx, run))
			return addNext()
		})
	}
	err = addNext()
	return all, err
}

// store gives the gateway the history that `lists` uses, and writes it out so that no run pays for that.
func (g *gateway) store(ctx context.Context, events int) error {
	if g.nodes > 1 {
		return errors.New("--stored does not go with --nodes")
	}
	if err := seed(ctx, g); err != nil {
		return err
	}
	if err := (&listsCmd{Events: events}).fill(ctx, g); err != nil {
		return err
	}
	defer syscall.Sync()
	if g.postgres != nil {
		return g.postgres.execute("CHECKPOINT")
	}
	return nil
}
