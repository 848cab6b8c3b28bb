package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// TestEndpoint sends an event to one endpoint, whatever types it subscribes to.
func (g *Gateway) TestEndpoint(ctx context.Context, who *model.Token, id string, test client.Test) (receipt client.TestReceipt, err error) {
	endpoint, err := g.endpoint(ctx, who, toKeep, id)
	if err != nil {
		return receipt, err
	} else if endpoint.Disabled {
		return receipt, errDisabled(endpoint)
	}
	if who.Role == client.RolePortal && test.Data != nil {
		return receipt, model.Refuse(http.StatusForbidden, "data", "in the portal a test sends the type's example; leave data out")
	}
	p := client.Publication{Type: cmp.Or(test.Type, "surehook.test"), Data: test.Data, IdempotencyKey: test.IdempotencyKey, RequestID: endpoint.ID}
	known, err := g.Catalog.EventType(ctx, p.Type)
	if p.Data == nil && known != nil && isOffered(who, known.EventType) {
		p.Data = known.Example
	}
	if p.Data == nil {
		p.Data = []byte(`{"test":true}`)
	}
	if err := cmp.Or(err, model.CheckPublication(&p, g.MaxBody)); err != nil {
		return receipt, err
	}
	stream, err := g.Catalog.StreamByKey(ctx, endpoint.Stream)
	if err != nil {
		return receipt, err
	}
	if err := g.audit(ctx, who, "endpoint tested", id, p.Type); err != nil {
		return receipt, err
	}
	key, eventID := g.Store.NewEventID()
	event := model.NewEvent(key, eventID, stream.Stream, &p)
	event.Endpoints, event.Direct = []*model.Endpoint{endpoint}, true
	if event.IdempotencyKey != "" {
		// Apart from the publishers' keys, which have no control characters, so that a customer cannot take one.
		event.IdempotencyKey += "\ttest"
	}
	if err := g.Store.Append(event); errors.As(err, new(*store.KeyReused)) {
		return receipt, model.Refuse(http.StatusConflict, "idempotencyKey", "was used for another event; use a new key")
	} else if err != nil {
		return receipt, err
	}
	return client.TestReceipt{Receipt: g.receipt(ctx, event), DeliveryID: model.DeliveryID(cmp.Or(event.DuplicateOf, eventID), endpoint.Key)}, nil
}

// TryRules runs a filter and a transform on a stored event, and sends nothing.
func (g *Gateway) TryRules(ctx context.Context, who *model.Token, id string, trial client.Trial) (result client.TrialResult, err error) {
	endpoint, err := g.endpoint(ctx, who, toKeep, id)
	if err != nil {
		return result, err
	}
	endpoint.Filter, endpoint.Transform = *cmp.Or(trial.Filter, &endpoint.Filter), *cmp.Or(trial.Transform, &endpoint.Transform)
	rules, err := endpoint.Rules()
	if err != nil {
		return result, err
	}
	if who.Role == client.RolePortal { // it sees deliveries, and no event that has none for it
		seen, err := g.Deliveries(ctx, who, client.DeliveryQuery{DeliveryFilter: client.DeliveryFilter{Event: trial.Event}, Page: client.Page{Limit: new(1)}})
		if err != nil || len(seen.Items) == 0 {
			return result, cmp.Or(err, model.Within("event", model.NotFound("event", trial.Event)))
		}
	}
	event, body, arrival, err := g.event(ctx, store.Scope{Stream: endpoint.Stream, Admin: true}, trial.Event)
	if err != nil {
		return result, model.Within("event", err)
	}
	shape, output, stop := rules.Apply(event.ID, event.Type, body, arrival)
	if stop != nil {
		result.Error = stop.Error()
	} else {
		result.Matches, result.Body = true, string(shape.Of(body, output))
	}
	return result, nil
}

func errDisabled(e *model.Endpoint) error {
	return model.Conflict("the endpoint is disabled; first POST /v1/endpoints/%s/resume", e.ID)
}
