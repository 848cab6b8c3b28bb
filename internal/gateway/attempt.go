package gateway

import (
	"cmp"
	"context"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// Attempts lists the attempts of an endpoint or an event.
func (g *Gateway) Attempts(ctx context.Context, who *model.Token, q client.AttemptQuery) (list client.List[client.ListedAttempt], err error) {
	f := store.AttemptSelection{StatusClass: q.StatusClass, StartedSince: q.StartedSince, StartedUntil: q.StartedUntil}
	f.Selection, err = g.selectDeliveries(ctx, who, toSee, q.DeliveryFilter)
	page, pageErr := store.ParsePage(q.Page)
	if err = cmp.Or(err, pageErr, model.CheckRange("statusClass", q.StatusClass, 0, 9)); err == nil && q.Result != "" {
		q.Result, err = model.OneOf("result", q.Result, "success", "failure")
		f.Succeeded = new(q.Result == "success")
	}
	if err != nil {
		return list, err
	} else if q.Endpoint == "" && q.Event == "" {
		return list, model.Invalid("endpoint", "is required, unless event is given")
	}
	return g.attempts(ctx, who, f, page)
}

// Attempt returns an attempt.
func (g *Gateway) Attempt(ctx context.Context, who *model.Token, id string) (client.ListedAttempt, error) {
	return g.attempt(ctx, who, toSee, id)
}

// EraseReply removes for good the headers and body that a receiver answered with.
func (g *Gateway) EraseReply(ctx context.Context, who *model.Token, id string) error {
	a, err := g.attempt(ctx, who, toManage, id)
	if err != nil {
		return err
	}
	defer g.Store.Scrub(ctx)
	return g.change(ctx, who, "reply erased", a.ID, func(c *store.Change) error { return c.EraseReply(ctx, a) })
}

// DeliveryCounts counts an endpoint's deliveries by their status.
func (g *Gateway) DeliveryCounts(ctx context.Context, who *model.Token, id string, p client.Period) (client.DeliveryCounts, error) {
	endpoint, err := g.endpoint(ctx, who, toSee, id)
	f, rangeErr := g.selection(ctx, who, toSee, client.Filter{Since: p.Since, Until: p.Until})
	if err = cmp.Or(err, rangeErr); err != nil {
		return client.DeliveryCounts{}, err
	}
	return g.Store.CountDeliveries(ctx, endpoint.Key, f.From, f.Before)
}

func (g *Gateway) attempt(ctx context.Context, who *model.Token, r right, id string) (client.ListedAttempt, error) {
	scope, err := allow(who, r)
	event, endpoint, number, ok := model.ParseAttemptID(id)
	if err != nil || !ok {
		return client.ListedAttempt{}, cmp.Or(err, model.NotFound("attempt", id))
	}
	list, err := g.attempts(ctx, who, store.AttemptSelection{Selection: store.Selection{Scope: scope, EventID: event, Endpoint: endpoint}, Number: number}, store.One)
	return only(list, err, "attempt", id)
}

func (g *Gateway) attempts(ctx context.Context, who *model.Token, f store.AttemptSelection, page store.Page) (client.List[client.ListedAttempt], error) {
	found, err := g.Store.Attempts(ctx, f, page)
	return mapList(found, func(a client.ListedAttempt) client.ListedAttempt {
		a.Attempt = showAttempt(who, a.Attempt)
		return a
	}), err
}

func showAttempt(who *model.Token, a client.Attempt) client.Attempt {
	if who.Role == client.RoleRead {
		// Redirects and error pages often repeat the request.
		a.URL, a.ResponseHeaders, a.ResponseBody = model.Origin(a.URL), nil, ""
	}
	a.Error = reword(who, a.Error)
	return a
}
