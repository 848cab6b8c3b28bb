package gateway

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// selection checks what lists of events and of deliveries have in common.
func (g *Gateway) selection(ctx context.Context, who *model.Token, r right, f client.Filter, statuses ...client.Status) (s store.Selection, err error) {
	if s.Scope, err = g.narrow(ctx, who, r, f.Stream); err != nil {
		return s, err
	}
	if f.Status != "" {
		if s.Status, err = model.OneOf("status", f.Status, statuses...); err != nil {
			return s, err
		}
	}
	// Events are timed to the millisecond, so a finer bound is rounded up.
	const up = time.Millisecond - 1
	if !f.Since.IsZero() {
		s.From = model.FirstKeyAt(f.Since.Add(up))
	}
	if !f.Until.IsZero() {
		s.Before = max(model.FirstKeyAt(f.Until.Add(up)), 1)
	}
	if s.Before != 0 && f.Until.Before(f.Since) {
		return s, model.Invalid("until", "is before since; swap them")
	}
	s.Type, s.Channel = f.Type, f.Channel
	if s.Types = strings.FieldsFunc(f.Types, func(r rune) bool { return r == ',' }); len(s.Types) > 100 {
		return s, model.Invalid("types", "has over 100 entries; ask for fewer at a time")
	}
	return s, cmp.Or(model.CheckText("type", f.Type, 256), model.CheckText("types", f.Types, 32<<10), model.CheckText("channel", f.Channel, 128))
}

// Events lists events.
func (g *Gateway) Events(ctx context.Context, who *model.Token, q client.EventQuery) (list client.List[client.Event], err error) {
	selection, err := g.selection(ctx, who, toLook, q.Filter, client.Received, client.Processing, client.Completed, client.Failed)
	page, pageErr := store.ParsePage(q.Page)
	if err = cmp.Or(err, pageErr, model.CheckText("idempotencyKey", q.IdempotencyKey, 256)); err != nil {
		return list, err
	}
	selection.IdempotencyKey = q.IdempotencyKey
	return g.Store.Events(ctx, selection, page)
}

// Event returns an event with its content.
func (g *Gateway) Event(ctx context.Context, who *model.Token, id string) (client.Event, error) {
	scope, err := allow(who, toLook)
	if err != nil {
		return client.Event{}, err
	}
	event, body, arrival, err := g.event(ctx, scope, id)
	if err != nil {
		return client.Event{}, err
	}
	return withContent(event, body, arrival), nil
}

// EventsByID is Event for the ids of a page, in a few queries. What is not found is left out.
func (g *Gateway) EventsByID(ctx context.Context, who *model.Token, ids []string) (map[string]client.Event, error) {
	scope, err := allow(who, toLook)
	if err != nil {
		return nil, err
	}
	keys := make([]int64, len(ids))
	for i, id := range ids {
		keys[i] = model.EventKey(id)
	}
	events, bodies, err := g.Store.EventsByKey(ctx, scope, keys)
	if err != nil {
		return nil, err
	}
	found := map[string]client.Event{}
	for _, event := range events {
		if body, ok := bodies[model.EventKey(event.ID)]; ok {
			found[event.ID] = withContent(event, body, nil)
		} else if event, err := g.Event(ctx, who, event.ID); err == nil {
			found[event.ID] = event
		} else if !model.IsNotFound(err) {
			return nil, err
		}
	}
	return found, nil
}

func withContent(event client.Event, body []byte, arrival *model.Arrival) client.Event {
	if arrival != nil {
		event.Headers = map[string]string{}
		for name, values := range arrival.Forward {
			event.Headers[name] = strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
		}
	} else if !event.Erased {
		event.CreatedAt = gjson.GetBytes(body, "createdAt").Time()
		event.APIVersion, event.Data = gjson.GetBytes(body, "apiVersion").Str, model.DataOf(body)
		event.ContentType = model.ContentTypeOf(body)
	}
	return event
}

// Body is the exact bytes of an event.
type Body struct {
	Bytes []byte
	JSON  bool // we made it, so it is safe to call it that
}

// EventBody returns the exact bytes of an event.
func (g *Gateway) EventBody(ctx context.Context, who *model.Token, id string) (Body, error) {
	scope, err := allow(who, toLook)
	if err != nil {
		return Body{}, err
	}
	event, body, arrival, err := g.event(ctx, scope, id)
	if event.Erased {
		err = errErased
	}
	return Body{body, arrival == nil}, err
}

var errErased = model.Refuse(http.StatusGone, "", "the event's body was erased")

// EraseBody removes an event's body for good, and cancels what could still be sent of it.
func (g *Gateway) EraseBody(ctx context.Context, who *model.Token, id string) error {
	scope, err := allow(who, toManage)
	if err == nil {
		_, _, _, err = g.event(ctx, scope, id)
	}
	if err != nil {
		return err
	}
	defer g.Store.Scrub(ctx)
	return g.change(ctx, who, "event erased", id, func(c *store.Change) error {
		if internal, err := c.HasInternalDeliveries(ctx, model.EventKey(id)); err != nil || internal && !scope.Admin {
			return cmp.Or(err, model.Conflict("only an admin token can erase this event"))
		}
		return c.EraseBody(ctx, model.EventKey(id))
	})
}

func (g *Gateway) event(ctx context.Context, scope store.Scope, id string) (event client.Event, body []byte, arrival *model.Arrival, err error) {
	key := model.EventKey(id)
	if key == 0 {
		return event, nil, nil, model.NotFound("event", id)
	}
	list, err := g.Store.Events(ctx, store.Selection{Scope: scope, EventID: id}, store.One)
	if event, err = only(list, err, "event", id); err != nil {
		return event, nil, nil, err
	}
	body, arrival, err = g.Store.Body(ctx, key)
	return event, body, arrival, err
}
