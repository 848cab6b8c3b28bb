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
		refusal.Detail = reword(who, refusal.Detail)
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

// AmendHeaders saves what amend makes of an endpoint's headers, which it gets as they are shown.
func (g *Gateway) AmendHeaders(ctx context.Context, who *model.Token, id string, amend func(map[string]string)) error {
	_, err := g.edit(ctx, who, "endpoint saved", id, func(c *store.Change, e *model.Endpoint) error {
		spec := e.Spec()
		spec.Headers = model.HideHeaders(e.Headers)
		amend(spec.Headers)
		return g.apply(ctx, who, c, e, spec, true)
	})
	return err
}
