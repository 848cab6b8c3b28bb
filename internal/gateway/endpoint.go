package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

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

// CreateEndpoint creates an endpoint. Only this reply has its secret.
func (g *Gateway) CreateEndpoint(ctx context.Context, who *model.Token, spec client.EndpointSpec) (client.Endpoint, error) {
	return g.CreateEndpointOnce(ctx, who, "", spec)
}

// CreateEndpointOnce is CreateEndpoint for a request that may be sent again: with the
// same idempotency key, it answers with the endpoint that the first one made.
func (g *Gateway) CreateEndpointOnce(ctx context.Context, who *model.Token, key string, spec client.EndpointSpec) (client.Endpoint, error) {
	scope := who.ID + " " + cmp.Or(spec.Tenant, who.Tenant) + " " + spec.Source
	return g.putEndpoint(ctx, who, model.IDFor("ep", scope, key), spec, true)
}

// PutEndpoint replaces an endpoint, or creates it under the chosen id; then the reply has its secret.
func (g *Gateway) PutEndpoint(ctx context.Context, who *model.Token, id string, spec client.EndpointSpec) (client.Endpoint, error) {
	// Ids are shared by all tenants, so choosing one would show which are taken.
	if who.Stream != 0 {
		if _, err := g.endpoint(ctx, who, toManage, id); err != nil {
			return client.Endpoint{}, err
		}
	}
	return g.putEndpoint(ctx, who, id, spec, false)
}

func (g *Gateway) putEndpoint(ctx context.Context, who *model.Token, id string, spec client.EndpointSpec, once bool) (shown client.Endpoint, err error) {
	scope, err := allow(who, toKeep)
	if err = cmp.Or(err, model.CheckID("id", id)); err != nil {
		return shown, err
	}
	stream, err := g.stream(ctx, who, spec.Stream)
	if err != nil {
		return shown, err
	}
	var endpoint *model.Endpoint
	var created bool
	err = g.change(ctx, who, "endpoint saved", id, func(c *store.Change) (err error) {
		endpoint, err = c.Endpoint(ctx, store.Scope{Admin: true}, id)
		if created = model.IsNotFound(err); created {
			endpoint = &model.Endpoint{ID: id, Stream: stream.Key, CreatedAt: time.Now()}
		} else if endpoint, err = c.Endpoint(ctx, scope, id); err != nil {
			return err
		}
		if endpoint.Stream != stream.Key {
			return errMoved
		} else if once && !created {
			return nil
		}
		if err := g.apply(ctx, who, c, endpoint, spec, false); err != nil {
			return err
		}
		return c.SaveEndpoint(ctx, endpoint)
	})
	if err != nil {
		return shown, err
	}
	if !created && !once {
		return g.describe(ctx, who, endpoint)
	}
	// Nothing is read back: a failure now would lose the only copy of the secret that the caller gets.
	shown, secret := showEndpoint(who, store.EndpointState{Endpoint: endpoint, Status: "active", Owner: stream.Kind.Ref(stream.ID)}), endpoint.Reveal(endpoint.Secrets[0])
	if endpoint.Disabled {
		shown.Status = "disabled"
	}
	shown.Secret, shown.PublicKey = secret.Secret, secret.PublicKey
	return shown, nil
}

var errMoved = model.Refuse(http.StatusConflict, "tenant", "this endpoint belongs to another tenant or source, and cannot move; name that one, or create a new endpoint")

// PatchEndpoint changes the fields that a JSON object has. A null goes back to the default.
func (g *Gateway) PatchEndpoint(ctx context.Context, who *model.Token, id string, patch []byte) (client.Endpoint, error) {
	return g.editAndShow(ctx, who, "endpoint saved", id, func(c *store.Change, e *model.Endpoint) error {
		// Decoding writes through pointers, and the spec must not share any with the endpoint.
		var spec client.EndpointSpec
		current, _ := json.Marshal(e.Spec()) // our own types
		if err := json.Unmarshal(current, &spec); err != nil {
			return err
		}
		if gjson.GetBytes(patch, "metadata").Exists() {
			spec.Metadata = nil // or no entry could ever be removed
		}
		if err := model.Decode(patch, &spec); err != nil {
			return err
		}
		if spec.Headers == nil && gjson.GetBytes(patch, "headers").Exists() {
			spec.Headers = map[string]string{}
		}
		if spec.Tenant != "" && !reaches(who, spec.Tenant) {
			return model.Within("tenant", model.NotFound("tenant", spec.Tenant))
		} else if spec.Stream != (client.Stream{}) {
			if stream, err := c.StreamByKey(ctx, e.Stream); err != nil || stream.Kind.Ref(stream.ID) != spec.Stream {
				return cmp.Or(err, errMoved)
			}
		}
		return g.apply(ctx, who, c, e, spec, true)
	})
}

func (g *Gateway) apply(ctx context.Context, who *model.Token, c *store.Change, e *model.Endpoint, spec client.EndpointSpec, partial bool) error {
	if who.Role == client.RolePortal {
		if err := checkPortalEdit(ctx, c, e, spec); err != nil {
			return err
		}
	}
	if spec.Internal && who.Role != client.RoleAdmin {
		return model.Refuse(http.StatusForbidden, "internal", "only an admin token may set this; use a public https:// URL, or ask an admin")
	}
	settings, err := c.Settings(ctx)
	if err != nil {
		return err
	}
	stream, err := c.StreamByKey(ctx, e.Stream)
	if err != nil {
		return err
	} else if stream.Removed {
		return model.NotFound(string(stream.Kind), stream.ID)
	}
	if e.Disabled && spec.Disabled != nil && !*spec.Disabled {
		if err := c.Forgive(ctx, e.Key); err != nil {
			return err
		}
	}
	if err := e.Apply(spec, stream, settings.EndpointDefaults, partial, time.Now()); err != nil {
		return err
	}
	err = g.checkAddresses(e)
	if refusal, ok := errors.AsType[*model.Refusal](err); ok {
		refusal.Detail = RightsOf(who).Reword(refusal.Detail)
	}
	return err
}

func (g *Gateway) checkAddresses(e *model.Endpoint) error {
	if err := g.Guard.CheckURL(e.URL, e.Internal); err != nil {
		return model.Invalid("url", "%v", err)
	}
	if e.OAuth2 != nil {
		if err := g.Guard.CheckURL(e.OAuth2.TokenURL, e.Internal); err != nil {
			return model.Invalid("oauth2.tokenUrl", "%v", err)
		}
	}
	return nil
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
		DeadLetters: e.DeadLetters, LastError: RightsOf(who).Reword(e.LastError), Slot: model.Slot(e.Key), CreatedAt: e.CreatedAt}
	shown.Headers = model.HideHeaders(e.Headers)
	if who.Role == client.RoleRead {
		shown.URL = model.Origin(e.URL)
		if e.OAuth2 != nil {
			shown.OAuth2 = &client.OAuth2{TokenURL: model.Origin(e.OAuth2.TokenURL), ClientID: e.OAuth2.ClientID}
		}
	}
	return shown
}
