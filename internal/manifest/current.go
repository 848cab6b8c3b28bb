package manifest

import (
	"cmp"
	"context"
	"iter"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// current reads a server's configuration, less the endpoints that programs keep for themselves.
func current(ctx context.Context, api *client.Client) (client.Configuration, error) {
	settings, err := api.Settings(ctx)
	c := client.Configuration{Settings: &settings, EventTypes: map[string]client.EventTypeSpec{},
		Tenants: map[string]client.TenantSpec{}, Sources: map[string]client.SourceSpec{}, Endpoints: map[string]client.EndpointSpec{}}
	if err != nil {
		return c, err
	}
	page := client.Page{Limit: new(250)}
	return c, cmp.Or(
		each(api.EventTypes(ctx, page), func(t client.EventType) { c.EventTypes[t.Name] = t.EventTypeSpec }),
		each(api.Tenants(ctx, page), func(t client.Tenant) { c.Tenants[t.ID] = t.TenantSpec }),
		each(api.Sources(ctx, page), func(s client.Source) { c.Sources[s.ID] = client.SourceSpec{SourceOptions: s.SourceOptions} }),
		each(api.Endpoints(ctx, client.EndpointQuery{Page: page}), func(e client.Endpoint) {
			// The server pulls its own alerts, and listen's endpoint goes by itself.
			if e.Pull && (e.Source == model.AlertStream || e.IdleTimeout != nil) {
				return
			}
			c.Endpoints[e.ID] = client.EndpointSpec{URL: e.URL, Stream: e.Stream, Description: e.Description,
				EventTypes: e.EventTypes, Internal: e.Internal, Labels: e.Labels, Routing: e.Routing, EndpointOptions: e.EndpointOptions}
		}),
	)
}

func each[T any](items iter.Seq2[T, error], visit func(T)) error {
	for item, err := range items {
		if err != nil {
			return err
		}
		visit(item)
	}
	return nil
}
