package gateway

import (
	"context"
	"errors"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/signature"
)

// Inlet finds the source that a request is for. It needs no token, so what it returns is not for showing.
func (g *Gateway) Inlet(ctx context.Context, id string) (*model.Stream, error) {
	stream, err := g.Catalog.Stream(ctx, model.Source, id)
	if err != nil {
		return nil, err
	}
	return stream.Stream, nil
}

// Receive verifies a request and, unless it is a handshake, stores it with its deliveries.
// An error of package signature says why it was refused.
func (g *Gateway) Receive(ctx context.Context, id string, req signature.Request) (webhook signature.Webhook, receipt client.Receipt, err error) {
	var source *model.Stream
	events, err := g.append(ctx, func() ([]*model.Event, error) {
		stream, err := g.Catalog.Stream(ctx, model.Source, id)
		if err != nil {
			return nil, err
		}
		source = stream.Stream
		if webhook, err = stream.Source.Receiver.Receive(req); err != nil {
			return nil, err
		} else if webhook.Handshake {
			return nil, errHandshake
		}
		key, id := g.Store.NewEventID()
		event := model.NewReceivedEvent(key, id, source, req, webhook)
		return []*model.Event{event}, g.Catalog.Route(ctx, stream, event)
	})
	if err != nil && !errors.Is(err, errHandshake) {
		return webhook, receipt, err
	}
	if webhook.Secret >= 0 {
		g.noteSecret(source, webhook.Secret)
	}
	if webhook.Handshake {
		return webhook, receipt, nil
	}
	// The sender knows its own id, and need not learn that of an earlier event.
	if receipt = g.receipt(ctx, events[0]); receipt.Status == client.Duplicate {
		receipt.EventID = ""
	} else if webhook.ID != "" {
		receipt.EventID = webhook.ID
	}
	return webhook, receipt, nil
}

var errHandshake = errors.New("a handshake is not stored")
