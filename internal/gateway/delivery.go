package gateway

import (
	"cmp"
	"context"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// How many of its latest attempts a delivery shows.
const (
	attemptsInList = 20
	attemptsAlone  = 1000
)

func (g *Gateway) selectDeliveries(ctx context.Context, who *model.Token, r right, f client.DeliveryFilter) (store.Selection, error) {
	s, err := g.selection(ctx, who, r, f.Filter, client.Pending, client.Processing, client.Completed, client.Failed, client.Cancelled)
	if err != nil {
		return s, err
	}
	if s.EventID = f.Event; f.Event != "" && model.EventKey(f.Event) == 0 {
		return s, model.Invalid("event", "is not an event's id, which is evt_ and 26 characters")
	}
	if f.Endpoint != "" {
		endpoint, err := g.Store.Endpoint(ctx, s.Scope, f.Endpoint)
		if err != nil {
			return s, model.Within("endpoint", err)
		}
		s.Endpoint = endpoint.Key
	}
	s.Reason = f.Reason
	return s, model.CheckText("reason", f.Reason, 256)
}

// Deliveries lists deliveries.
func (g *Gateway) Deliveries(ctx context.Context, who *model.Token, q client.DeliveryQuery) (list client.List[client.Delivery], err error) {
	selection, err := g.selectDeliveries(ctx, who, toSee, q.DeliveryFilter)
	page, pageErr := store.ParsePage(q.Page)
	if err = cmp.Or(err, pageErr); err != nil {
		return list, err
	}
	found, err := g.Store.Deliveries(ctx, selection, page, attemptsInList)
	if err != nil {
		return list, err
	}
	return mapList(found, func(d *store.DeliveryState) client.Delivery { return showDelivery(who, d) }), nil
}

// DeadLetterGroups counts the selected dead letters by endpoint and reason. It returns the 100 largest groups, largest first.
func (g *Gateway) DeadLetterGroups(ctx context.Context, who *model.Token, f client.DeliveryFilter) (list client.List[client.DeadLetterGroup], err error) {
	selection, err := g.selectDeliveries(ctx, who, toSee, f)
	if err == nil {
		_, err = model.OneOf("status", cmp.Or(selection.Status, client.Failed), client.Failed)
	}
	if err != nil {
		return list, err
	}
	groups, err := g.Store.DeadLetterGroups(ctx, selection, 100)
	return mapList(client.List[client.DeadLetterGroup]{Items: groups}, func(group client.DeadLetterGroup) client.DeadLetterGroup {
		group.LastError = reword(who, group.LastError)
		return group
	}), err
}

// Delivery returns a delivery with its attempts.
func (g *Gateway) Delivery(ctx context.Context, who *model.Token, id string) (client.Delivery, error) {
	d, err := g.delivery(ctx, who, toSee, id, attemptsAlone)
	if err != nil {
		return client.Delivery{}, err
	}
	return showDelivery(who, d), nil
}

// DeliveryBody returns the exact bytes that a delivery has sent. Until its first attempt, no transform has run.
func (g *Gateway) DeliveryBody(ctx context.Context, who *model.Token, id string) (Body, error) {
	d, err := g.delivery(ctx, who, toSee, id, 0)
	if err != nil {
		return Body{}, err
	}
	if d.Erased {
		return Body{}, errErased
	} else if d.Shape == model.Transformed {
		output, err := g.Store.Output(ctx, d.Event, d.Endpoint.Key)
		return Body{output, true}, err
	} else if d.Shape == model.Unshaped && d.Endpoint.Body == model.BodyData {
		d.Shape = model.DataOnly
	}
	body, arrival, err := g.Store.Body(ctx, d.Event)
	return Body{d.Shape.Of(body, nil), arrival == nil && (d.Shape != model.DataOnly || model.ContentTypeOf(body) == "")}, err
}

// Replay sends a finished delivery again, with its retry policy started afresh.
func (g *Gateway) Replay(ctx context.Context, who *model.Token, id string) (shown client.Delivery, err error) {
	d, err := g.delivery(ctx, who, toKeep, id, 0)
	switch {
	case err != nil:
		return shown, err
	case d.Endpoint.Removed:
		return shown, model.Conflict("the endpoint %s was removed, so there is nowhere to send this; discard it instead", d.EndpointID)
	case d.Erased:
		return shown, errErased
	case d.Endpoint.Disabled:
		return shown, errDisabled(d.Endpoint)
	case !d.NextAttemptAt.IsZero():
		return shown, model.Conflict("this delivery is not finished, and is still being tried; to try it now, POST /v1/endpoints/%s/retry", d.EndpointID)
	}
	if err := g.audit(ctx, who, "delivery replayed", id, ""); err != nil {
		return shown, err
	}
	if err := g.Store.Replay(ctx, d, time.Now()); err != nil {
		return shown, err
	}
	defer g.Lanes.Wake(d.Endpoint.Key)
	return g.Delivery(ctx, who, id)
}

// Cancel gives up a delivery that is unfinished, or a dead letter. An attempt that is under way may still arrive.
func (g *Gateway) Cancel(ctx context.Context, who *model.Token, id string) (client.Delivery, error) {
	d, err := g.delivery(ctx, who, toManage, id, 0)
	if err != nil {
		return client.Delivery{}, err
	}
	err = g.change(ctx, who, "delivery cancelled", id, func(c *store.Change) error {
		if cancelled, err := c.Cancel(ctx, d); err != nil || cancelled || d.Status == client.Cancelled {
			return err
		}
		return model.Conflict("this delivery is completed, so it is too late to cancel it")
	})
	if err != nil {
		return client.Delivery{}, err
	}
	g.Lanes.Wake(d.Endpoint.Key) // its line may have a new head
	return g.Delivery(ctx, who, id)
}

func (g *Gateway) delivery(ctx context.Context, who *model.Token, r right, id string, attempts int) (*store.DeliveryState, error) {
	scope, err := allow(who, r)
	if err != nil {
		return nil, err
	}
	event, endpoint, ok := model.ParseDeliveryID(id)
	if !ok {
		return nil, model.NotFound("delivery", id)
	}
	list, err := g.Store.Deliveries(ctx, store.Selection{Scope: scope, EventID: event, Endpoint: endpoint}, store.One, attempts)
	return only(list, err, "delivery", id)
}

func showDelivery(who *model.Token, state *store.DeliveryState) client.Delivery {
	d := state.Delivery
	if who.Role == client.RoleRead {
		d.URL = model.Origin(d.URL)
	}
	for i, a := range d.Attempts {
		d.Attempts[i] = showAttempt(who, a)
	}
	d.LastError = reword(who, d.LastError)
	return d
}
