package gateway

import (
	"cmp"
	"context"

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
