package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// alertPause is how long after bad news of an endpoint the same news waits.
const alertPause = 15 * time.Minute

// System is who does what no person asked for.
var System = &model.Token{ID: "surehook", Role: client.RoleAdmin}

// RunMonitor acts on the health of endpoints and sources, until ctx ends. It works from
// what is stored, and each alert has an idempotency key, so a restart loses or repeats none.
func (g *Gateway) RunMonitor(ctx context.Context) {
	for tick := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		err := g.watchSources(ctx)
		if g.Lanes.Leads() {
			err = errors.Join(err, g.watchEndpoints(ctx), g.removeAbandoned(ctx))
		}
		if err != nil && ctx.Err() == nil {
			g.Log.Debug("the monitor has to wait for the store", "error", err)
		}
	}
}

func (g *Gateway) watchEndpoints(ctx context.Context) error {
	now := time.Now()
	all, err := g.Store.News(ctx, now.Add(-alertPause))
	if err != nil || len(all) == 0 {
		return err
	}
	var alerts []alert
	for _, news := range all {
		more, err := g.actOn(ctx, news)
		if err != nil {
			return err
		}
		alerts = append(alerts, more...)
	}
	if err := g.raise(ctx, alerts); err != nil {
		return err
	}
	return g.Store.Told(ctx, all, now)
}

// actOn disables an endpoint that is gone, and returns the alerts for its news.
func (g *Gateway) actOn(ctx context.Context, news store.News) (alerts []alert, err error) {
	e, err := g.Catalog.Endpoint(ctx, news.Endpoint)
	if err != nil || e.Removed {
		return nil, err
	}
	stream, err := g.Catalog.StreamByKey(ctx, e.Stream)
	if err != nil || stream.Kind == model.Alerts { // an alert about alerts could feed itself
		return nil, err
	}
	add := func(eventType string, number, count int64, what string) {
		a := client.Alert{Stream: stream.Kind.Ref(stream.ID), Endpoint: e.ID, Origin: model.Origin(e.URL), Internal: e.Internal, Error: news.LastError, Count: count}
		a.Message = fmt.Sprintf("The endpoint %s (%s) of the %s %s %s.", e.ID, cmp.Or(a.Origin, "pull"), stream.Kind, stream.ID, what)
		alerts = append(alerts, alert{eventType, fmt.Sprint(e.Key, " ", number), a})
	}
	switch {
	case news.Gone && stream.Kind == model.Tenant:
		if !e.Disabled {
			e, err = g.edit(ctx, System, "endpoint disabled", e.ID, func(_ *store.Change, current *model.Endpoint) error {
				current.Disabled = current.Disabled || current.Key == news.Endpoint
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		add(client.AlertDisabled, e.Version, 0, "was disabled, and gets nothing until it is resumed")
	case news.Degraded:
		add(client.AlertDegraded, news.Number, 0, "is degraded")
	case news.Recovered:
		add(client.AlertRecovered, news.Number, 0, "has recovered")
	}
	if news.Dead > 0 {
		add(client.AlertDeadLetters, news.Number, news.Dead, fmt.Sprintf("has new dead letters: %d", news.Dead))
	}
	return alerts, nil
}

func (g *Gateway) removeAbandoned(ctx context.Context) error {
	keys, err := g.Store.Abandoned(ctx, time.Now())
	for _, key := range keys {
		endpoint, err := g.Store.EndpointByKey(ctx, key)
		if err == nil && endpoint.Removed {
			err = g.Store.KeepAlive(ctx, key, time.Time{})
		} else if err == nil {
			err = g.RemoveEndpoint(ctx, System, endpoint.ID)
		}
		if err != nil {
			return err
		}
	}
	return err
}
