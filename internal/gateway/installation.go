package gateway

import (
	"context"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// Settings returns the installation's settings.
func (g *Gateway) Settings(ctx context.Context, who *model.Token) (client.Settings, error) {
	if _, err := allow(who, toAdminister); err != nil {
		return client.Settings{}, err
	}
	return g.Store.Settings(ctx)
}

// PutSettings replaces the installation's settings. Endpoints that exist stay as they are.
func (g *Gateway) PutSettings(ctx context.Context, who *model.Token, settings client.Settings) (client.Settings, error) {
	if _, err := allow(who, toAdminister); err != nil {
		return settings, err
	}
	if err := model.CheckDefaults(settings.EndpointDefaults); err != nil {
		return settings, model.Within("endpointDefaults", err)
	}
	return settings, g.change(ctx, who, "settings saved", "settings", func(c *store.Change) error { return c.SaveSettings(ctx, settings) })
}

// Nodes shows which node sends for which slots.
func (g *Gateway) Nodes(ctx context.Context, who *model.Token) (list client.List[client.Node], err error) {
	if _, err := allow(who, toAdminister); err != nil {
		return list, err
	}
	if g.Store.Shared() {
		list.Items, err = g.Store.Nodes(ctx)
		return list, err
	}
	only := client.Node{ID: "node_1", Name: g.NodeName, Self: true, StartedAt: g.StartedAt}
	for slot := range model.Slots {
		only.Slots = append(only.Slots, slot)
	}
	list.Items = []client.Node{only}
	return list, nil
}

// Summary says how the whole installation is doing.
func (g *Gateway) Summary(ctx context.Context, who *model.Token) (client.Summary, error) {
	if err := allowUnpinned(who, toLook); err != nil {
		return client.Summary{}, err
	}
	return g.Store.Summary(ctx)
}

// MayScrape checks that a token may read the metrics, which cover every tenant.
func (g *Gateway) MayScrape(who *model.Token) error { return allowUnpinned(who, toLook) }
