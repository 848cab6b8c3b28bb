package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// EventTypes lists the catalogue, which all tenants share.
func (g *Gateway) EventTypes(ctx context.Context, who *model.Token, p client.Page) (list client.List[client.EventType], err error) {
	_, err = allow(who, toSee)
	page, pageErr := store.ParsePage(p)
	if err = cmp.Or(err, pageErr); err != nil {
		return list, err
	}
	list, err = g.Store.EventTypes(ctx, "", page)
	list.Items = offered(who, list.Items)
	if err == nil && len(list.Items) == 0 && list.NextCursor != "" {
		return g.EventTypes(ctx, who, client.Page{Limit: p.Limit, Cursor: list.NextCursor})
	}
	return list, err
}

// isOffered hides from a customer what is archived.
func isOffered(who *model.Token, t client.EventType) bool {
	return !t.Archived || who.Role != client.RolePortal
}

func offered(who *model.Token, entries []client.EventType) []client.EventType {
	return slices.DeleteFunc(entries, func(t client.EventType) bool { return !isOffered(who, t) })
}

// EventType returns an entry of the catalogue.
func (g *Gateway) EventType(ctx context.Context, who *model.Token, name string) (client.EventType, error) {
	if _, err := allow(who, toSee); err != nil || model.CheckID("", name) != nil {
		return client.EventType{}, cmp.Or(err, model.NotFound("event-type", name))
	}
	list, err := g.Store.EventTypes(ctx, name, store.One)
	list.Items = offered(who, list.Items)
	return only(list, err, "event-type", name)
}

// PutEventType creates or replaces an entry of the catalogue.
func (g *Gateway) PutEventType(ctx context.Context, who *model.Token, name string, spec client.EventTypeSpec) (entry client.EventType, created bool, err error) {
	if string(spec.Schema) == "null" {
		spec.Schema = nil
	}
	return g.AmendEventType(ctx, who, name, func(stored *client.EventTypeSpec, _ bool) error {
		*stored = spec
		return nil
	})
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

// RemoveEventType removes an entry of the catalogue. Events of the type can still be published.
func (g *Gateway) RemoveEventType(ctx context.Context, who *model.Token, name string) error {
	if err := allowUnpinned(who, toManage); err != nil || model.CheckID("", name) != nil {
		return cmp.Or(err, model.NotFound("event-type", name))
	}
	return g.change(ctx, who, "event type removed", name, func(c *store.Change) error { return c.RemoveEventType(ctx, name) })
}
