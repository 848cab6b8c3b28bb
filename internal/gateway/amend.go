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

// These operations read and write in one change, so that they undo nothing that happens meanwhile.

// AmendTenant saves what amend makes of a tenant, which starts empty if it does not exist.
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

// AmendEventType is AmendTenant for an entry of the catalogue.
func (g *Gateway) AmendEventType(ctx context.Context, who *model.Token, name string, amend func(spec *client.EventTypeSpec, exists bool) error) (entry client.EventType, created bool, err error) {
	if err := allowUnpinned(who, toManage); err != nil {
		return entry, false, err
	}
	err = g.change(ctx, who, "event type saved", name, func(c *store.Change) (err error) {
		// No other change can commit before this one, so any connection reads what holds until then.
		if entry, err = g.EventType(ctx, who, name); err != nil && !model.IsNotFound(err) {
			return err
		}
		if err := amend(&entry.EventTypeSpec, err == nil); err != nil {
			return err
		}
		entry.Name, entry.UpdatedAt = name, time.Now()
		if err := model.NewEventType(entry).Check(); err != nil {
			return err
		}
		created, err = c.SaveEventType(ctx, &entry)
		return err
	})
	return entry, created, err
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
