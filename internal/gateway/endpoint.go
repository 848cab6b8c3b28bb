package gateway

import (
	"cmp"
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// Endpoints lists endpoints.
func (g *Gateway) Endpoints(ctx context.Context, who *model.Token, q client.EndpointQuery) (list client.List[client.Endpoint], err error) {
	scope, err := g.narrow(ctx, who, toSee, q.Stream)
	page, pageErr := store.ParsePage(q.Page)
	if err = cmp.Or(err, pageErr); err == nil && q.Status != "" {
		q.Status, err = model.OneOf("status", q.Status, "active", "degraded", "paused", "disabled")
	}
	if err != nil {
		return list, err
	}
	var key int64
	if q.Alias != "" {
		if key, err = g.aliased(ctx, who, q); err != nil || key == 0 {
			return client.List[client.Endpoint]{Items: []client.Endpoint{}}, err
		}
	}
	found, err := g.Store.Endpoints(ctx, scope, key, q.Status, page)
	if err != nil {
		return list, err
	}
	return mapList(found, func(e store.EndpointState) client.Endpoint { return showEndpoint(who, e) }), nil
}

// aliased returns the key of the endpoint with the alias that a query asks for, or 0.
func (g *Gateway) aliased(ctx context.Context, who *model.Token, q client.EndpointQuery) (int64, error) {
	stream, err := g.stream(ctx, who, q.Stream)
	if err != nil || model.CheckID("", q.Alias) != nil {
		return 0, err
	}
	return g.Store.Aliased(ctx, stream.Key, q.Alias)
}

// Endpoint returns an endpoint with its health.
func (g *Gateway) Endpoint(ctx context.Context, who *model.Token, id string) (client.Endpoint, error) {
	endpoint, err := g.endpoint(ctx, who, toSee, id)
	if err != nil {
		return client.Endpoint{}, err
	}
	return g.describe(ctx, who, endpoint)
}

// Pause stops the sending to an endpoint. Its deliveries keep queueing, and never
// age, so a customer who could pause could fill the operator's disk.
func (g *Gateway) Pause(ctx context.Context, who *model.Token, id string) (client.Endpoint, error) {
	if _, err := allow(who, toManage); err != nil {
		return client.Endpoint{}, err
	}
	return g.editAndShow(ctx, who, "endpoint paused", id, func(_ *store.Change, e *model.Endpoint) error {
		e.SetPaused(true, time.Now())
		return nil
	})
}

// Resume ends a pause, and enables an endpoint that was disabled. A customer can do only the second.
func (g *Gateway) Resume(ctx context.Context, who *model.Token, id string) (client.Endpoint, error) {
	return g.editAndShow(ctx, who, "endpoint resumed", id, func(c *store.Change, e *model.Endpoint) error {
		if e.Paused() && who.Role == client.RolePortal {
			return errPausedByOperator
		}
		e.SetPaused(false, time.Now())
		e.Disabled = false
		return c.Forgive(ctx, e.Key)
	})
}

// RemoveEndpoint removes an endpoint. Its lane cancels what is pending; its history stays.
func (g *Gateway) RemoveEndpoint(ctx context.Context, who *model.Token, id string) error {
	_, err := g.edit(ctx, who, "endpoint removed", id, func(_ *store.Change, e *model.Endpoint) error {
		e.Removed, e.Secrets, e.Credentials, e.Headers, e.OAuth2, e.TLS = true, nil, nil, nil, nil, nil
		return nil
	})
	return err
}

// RetryNow makes everything that is pending for an endpoint due.
func (g *Gateway) RetryNow(ctx context.Context, who *model.Token, id string) (retried client.Retried, err error) {
	endpoint, err := g.endpoint(ctx, who, toKeep, id)
	if err != nil {
		return retried, err
	}
	if err := g.audit(ctx, who, "endpoint retried", id, ""); err != nil {
		return retried, err
	}
	defer g.Lanes.Wake(endpoint.Key)
	retried.Matched, err = g.Store.MakeDue(ctx, endpoint.Key, time.Now())
	return retried, err
}

// endpoint finds an endpoint that the token has the right to.
func (g *Gateway) endpoint(ctx context.Context, who *model.Token, r right, id string) (*model.Endpoint, error) {
	scope, err := allow(who, r)
	if err != nil {
		return nil, err
	}
	endpoint, err := g.Store.Endpoint(ctx, scope, id)
	if err == nil && endpoint.Removed {
		return nil, model.NotFound("endpoint", id)
	}
	return endpoint, err
}

// edit reads an endpoint, has alter change it, and saves it, all in one change.
func (g *Gateway) edit(ctx context.Context, who *model.Token, action, id string, alter func(*store.Change, *model.Endpoint) error) (endpoint *model.Endpoint, err error) {
	scope, err := allow(who, toKeep)
	if err != nil {
		return nil, err
	}
	err = g.change(ctx, who, action, id, func(c *store.Change) (err error) {
		if endpoint, err = c.Endpoint(ctx, scope, id); err != nil {
			return err
		}
		if err := alter(c, endpoint); err != nil {
			return err
		}
		return c.SaveEndpoint(ctx, endpoint)
	})
	if err == nil {
		g.Lanes.Wake(endpoint.Key)
	}
	return endpoint, err
}

func (g *Gateway) editAndShow(ctx context.Context, who *model.Token, action, id string, alter func(*store.Change, *model.Endpoint) error) (client.Endpoint, error) {
	endpoint, err := g.edit(ctx, who, action, id, alter)
	if err != nil {
		return client.Endpoint{}, err
	}
	return g.describe(ctx, who, endpoint)
}

// describe shows an endpoint that the token was found to reach.
func (g *Gateway) describe(ctx context.Context, who *model.Token, endpoint *model.Endpoint) (client.Endpoint, error) {
	list, err := g.Store.Endpoints(ctx, store.Scope{Admin: true}, endpoint.Key, "", store.One)
	state, err := only(list, err, "endpoint", endpoint.ID)
	if err != nil {
		return client.Endpoint{}, err
	}
	return showEndpoint(who, state), nil
}

func showEndpoint(who *model.Token, e store.EndpointState) client.Endpoint {
	shown := client.Endpoint{ID: e.ID, Stream: e.Owner, URL: e.URL, Description: e.Description, EventTypes: e.EventTypes, Internal: e.Internal,
		Labels: e.Labels, Routing: model.HideCredentials(e.Routing), EndpointOptions: e.EndpointOptions, Status: e.Status, Pending: e.Pending, OldestPendingAt: e.OldestPendingAt,
		DeadLetters: e.DeadLetters, LastError: reword(who, e.LastError), Slot: model.Slot(e.Key), CreatedAt: e.CreatedAt}
	shown.Headers = model.HideHeaders(e.Headers)
	if who.Role == client.RoleRead {
		shown.URL = model.Origin(e.URL)
		if e.OAuth2 != nil {
			shown.OAuth2 = &client.OAuth2{TokenURL: model.Origin(e.OAuth2.TokenURL), ClientID: e.OAuth2.ClientID}
		}
	}
	return shown
}
