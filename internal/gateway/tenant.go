package gateway

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// Tenants lists tenants.
func (g *Gateway) Tenants(ctx context.Context, who *model.Token, p client.Page) (client.List[client.Tenant], error) {
	found, err := g.streams(ctx, who, toLook, model.Tenant, p)
	return mapList(found, showTenant), err
}

func (g *Gateway) streams(ctx context.Context, who *model.Token, r right, kind model.Kind, p client.Page) (none client.List[*model.Stream], err error) {
	scope, err := allow(who, r)
	page, pageErr := store.ParsePage(p)
	if err = cmp.Or(err, pageErr); err != nil {
		return none, err
	}
	return g.Store.Streams(ctx, scope, kind, page)
}

// Tenant returns a tenant.
func (g *Gateway) Tenant(ctx context.Context, who *model.Token, id string) (client.Tenant, error) {
	if err := allowTenant(who, toLook, id); err != nil {
		return client.Tenant{}, err
	}
	stream, err := g.Store.Stream(ctx, model.Tenant, id)
	if err != nil {
		return client.Tenant{}, err
	}
	return showTenant(stream), nil
}

// PutTenant creates or replaces a tenant.
func (g *Gateway) PutTenant(ctx context.Context, who *model.Token, id string, spec client.TenantSpec) (tenant client.Tenant, created bool, err error) {
	return g.AmendTenant(ctx, who, id, func(stored *client.TenantSpec, _ bool) error {
		*stored = spec
		return nil
	})
}

// CreateTenant creates a tenant, and leaves one that exists as it is.
func (g *Gateway) CreateTenant(ctx context.Context, who *model.Token, t client.NewTenant) (client.Tenant, error) {
	if err := allowUnpinned(who, toManage); err != nil {
		return client.Tenant{}, err
	}
	tenant, _, err := g.AmendTenant(ctx, who, t.ID, func(stored *client.TenantSpec, exists bool) error {
		if *stored = t.TenantSpec; exists {
			return model.Conflict("%s exists already; choose another id, or change that one", t.ID)
		}
		return nil
	})
	return tenant, err
}

// RemoveTenant removes a tenant with its endpoints and tokens, and has all of its events erased.
func (g *Gateway) RemoveTenant(ctx context.Context, who *model.Token, id string) error {
	if err := allowTenant(who, toManage, id); err != nil {
		return err
	}
	if id == model.DefaultTenant {
		return model.Conflict("the tenant default always exists; remove its endpoints instead")
	}
	return g.change(ctx, who, "tenant removed", id, func(c *store.Change) error {
		stream, err := c.Stream(ctx, model.Tenant, id)
		if err != nil {
			return err
		}
		if who.Role != client.RoleAdmin {
			if internal, err := c.HasInternalEndpoints(ctx, stream.Key); err != nil || internal {
				return cmp.Or(err, model.Conflict("only an admin token can remove this tenant"))
			}
		}
		return c.RemoveStream(ctx, stream)
	})
}

func allowTenant(who *model.Token, r right, id string) error {
	if _, err := allow(who, r); err != nil || reaches(who, id) {
		return err
	}
	return model.NotFound("tenant", id)
}

func showTenant(s *model.Stream) client.Tenant {
	return client.Tenant{ID: s.ID, TenantSpec: s.Tenant, CreatedAt: s.CreatedAt}
}

// AmendTenant saves what amend makes of a tenant, which starts empty if it does not exist.
// It reads and writes in one change, so it undoes nothing that happens meanwhile.
func (g *Gateway) AmendTenant(ctx context.Context, who *model.Token, id string, amend func(spec *client.TenantSpec, exists bool) error) (tenant client.Tenant, created bool, err error) {
	if err := cmp.Or(allowTenant(who, toManage, id), model.CheckID("id", id)); err != nil {
		return tenant, false, err
	}
	err = g.change(ctx, who, "tenant saved", id, func(c *store.Change) error {
		stream, err := c.Stream(ctx, model.Tenant, id)
		if created = model.IsNotFound(err) && who.Stream == 0; created {
			stream = &model.Stream{Kind: model.Tenant, ID: id, CreatedAt: time.Now()}
		} else if err != nil {
			return err
		}
		spec, contact := &stream.Tenant, stream.Tenant.ContactEmail
		if err := amend(spec, !created); err != nil {
			return err
		}
		// A tenant that chose the address could have the operator's server mail anyone.
		if who.Stream != 0 {
			if spec.ContactEmail = cmp.Or(spec.ContactEmail, contact); spec.ContactEmail != contact {
				return model.Refuse(http.StatusForbidden, "contactEmail", "a token that is pinned to a tenant cannot change this; leave it out, or ask the operator")
			}
		}
		if err := model.CheckTenant(id, *spec); err != nil {
			return err
		}
		tenant = showTenant(stream)
		return c.SaveStream(ctx, stream)
	})
	return tenant, created, err
}
