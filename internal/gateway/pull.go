package gateway

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/dispatch"
	"github.com/surehook/surehook/internal/model"
)

// Pull leases deliveries of a pull endpoint.
func (g *Gateway) Pull(ctx context.Context, who *model.Token, id string, p client.Pull) (pulled client.PulledItems, err error) {
	endpoint, err := g.pullEndpoint(ctx, who, id)
	err = cmp.Or(err, model.CheckRange("max", p.Max, 1, 1000), model.CheckRange("wait", &p.Wait, 0, client.Duration(50*time.Second)),
		model.CheckRange("lease", p.Lease, client.Duration(time.Millisecond), client.Duration(model.MaxLease)))
	if err != nil {
		return pulled, err
	}
	pull := dispatch.Pull{Max: *cmp.Or(p.Max, new(10)), Wait: time.Duration(p.Wait), Lease: time.Duration(*cmp.Or(p.Lease, new(client.Duration(30*time.Second))))}
	if p.SignFor != "" {
		address, _, err := model.ParseURL(p.SignFor)
		if pull.SignFor, _ = url.Parse(address); err != nil {
			return pulled, model.Invalid("signFor", "must be a whole URL, such as http://localhost:3000/webhooks")
		}
	}
	if endpoint.IdleTimeout != nil {
		if err := g.Store.KeepAlive(ctx, endpoint.Key, endpoint.AliveUntil(time.Now().Add(pull.Wait))); err != nil {
			return pulled, err
		}
	}
	// The token may be revoked while the request waits.
	pull.Allowed = func() error {
		_, err := g.current(ctx, who)
		return err
	}
	pulled.Items, err = g.Lanes.Pull(ctx, endpoint.Key, pull)
	return pulled, err
}

// Ack completes leased deliveries.
func (g *Gateway) Ack(ctx context.Context, who *model.Token, id string, r client.Receipts) (client.Settled, error) {
	if r.Error != "" {
		return client.Settled{}, model.Invalid("error", "is only for nack; leave it out")
	}
	return g.settle(ctx, who, id, r.Receipts, "")
}

// Nack makes failed attempts of leased deliveries, which are retried by the endpoint's policy.
func (g *Gateway) Nack(ctx context.Context, who *model.Token, id string, r client.Receipts) (client.Settled, error) {
	if err := model.CheckText("error", r.Error, 1024); err != nil {
		return client.Settled{}, err
	}
	return g.settle(ctx, who, id, r.Receipts, cmp.Or(r.Error, "the worker gave it back"))
}

func (g *Gateway) settle(ctx context.Context, who *model.Token, id string, receipts []string, failure string) (settled client.Settled, err error) {
	endpoint, err := g.pullEndpoint(ctx, who, id)
	if err != nil {
		return settled, err
	}
	settled.Settled, err = g.Lanes.Settle(ctx, endpoint, receipts, failure)
	settled.Stale = len(receipts) - settled.Settled
	return settled, err
}

func (g *Gateway) pullEndpoint(ctx context.Context, who *model.Token, id string) (endpoint *model.Endpoint, err error) {
	if who.Role != client.RolePull {
		endpoint, err = g.endpoint(ctx, who, toManage, id)
	} else if endpoint, err = g.Catalog.Endpoint(ctx, who.Endpoint); err == nil && (endpoint.ID != id || endpoint.Removed) {
		err = model.NotFound("endpoint", id)
	}
	if err == nil && !endpoint.Pull {
		err = model.Conflict(`this endpoint is sent its deliveries; to pull, create one with "pull": true`)
	}
	return endpoint, err
}
