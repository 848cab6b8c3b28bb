package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// The limits of a batch.
const (
	MaxBatchBytes      = 16 << 20
	maxBatchDeliveries = 100_000
)

// Publish stores an event with a delivery for each endpoint that wants it.
func (g *Gateway) Publish(ctx context.Context, who *model.Token, p client.Publication) (client.Receipt, error) {
	receipts, err := g.publish(ctx, who, []client.Publication{p}, func(_ int, err error) error { return err })
	if err != nil {
		return client.Receipt{}, err
	}
	return receipts[0], nil
}

// PublishBatch stores events in order, all or none.
func (g *Gateway) PublishBatch(ctx context.Context, who *model.Token, batch client.Batch) (client.BatchReceipt, error) {
	receipts, err := g.publish(ctx, who, batch.Events, func(i int, err error) error { return model.Within(fmt.Sprintf("events[%d]", i), err) })
	return client.BatchReceipt{Results: receipts}, err
}

// publish has blame say which of the events an error is about.
func (g *Gateway) publish(ctx context.Context, who *model.Token, all []client.Publication, blame func(int, error) error) ([]client.Receipt, error) {
	if _, err := allow(who, toPublish); err != nil {
		return nil, err
	}
	if len(all) == 0 || len(all) > model.MaxBatch {
		return nil, model.Invalid("events", "has %d entries; a batch takes 1 to 1,000", len(all))
	}
	events, err := g.append(ctx, func() ([]*model.Event, error) { return g.fanOut(ctx, who, all, blame) })
	if reused, ok := errors.AsType[*store.KeyReused](err); ok {
		return nil, blame(reused.Index, model.Refuse(http.StatusConflict, "idempotencyKey", "was used for an event with other content; send the same content again, or use a new key"))
	} else if err != nil {
		return nil, err
	}
	receipts := make([]client.Receipt, len(events))
	for i, event := range events {
		receipts[i] = g.receipt(ctx, event)
	}
	return receipts, nil
}

func (g *Gateway) fanOut(ctx context.Context, who *model.Token, all []client.Publication, blame func(int, error) error) ([]*model.Event, error) {
	events, deliveries := make([]*model.Event, len(all)), 0
	for i := range all {
		p := &all[i]
		stream, err := g.stream(ctx, who, client.Stream{Tenant: p.Tenant})
		if err = cmp.Or(model.CheckPublication(p, g.MaxBody), err); err != nil {
			return nil, blame(i, err)
		}
		known, err := g.Catalog.EventType(ctx, p.Type)
		if err = cmp.Or(err, known.Validate("data", p.Data)); err != nil {
			return nil, blame(i, err)
		}
		key, id := g.Store.NewEventID()
		events[i] = model.NewEvent(key, id, stream.Stream, p)
		if err := g.Catalog.Route(ctx, stream, events[i]); err != nil {
			return nil, err
		}
		if deliveries += len(events[i].Endpoints); deliveries > maxBatchDeliveries && i > 0 {
			return nil, model.Refuse(http.StatusRequestEntityTooLarge, "events", "make over 100,000 deliveries; split the batch before events[%d]", i)
		}
	}
	return events, nil
}

// append stores the events that build makes from the catalog. If that was behind, it
// builds them again. Once is enough: the catalog then has every change that was
// answered before this request began.
func (g *Gateway) append(ctx context.Context, build func() ([]*model.Event, error)) ([]*model.Event, error) {
	write := func(appendAll func(...*model.Event) error) ([]*model.Event, error) {
		events, err := build()
		if err != nil {
			return nil, err
		}
		span, failure := g.Tracer.Accept(ctx, events), ""
		if err = appendAll(events...); err != nil {
			failure = "not stored"
		}
		span.End(0, failure)
		return events, err
	}
	events, err := write(g.Store.AppendIfCurrent)
	if errors.Is(err, store.ErrStale) {
		g.Catalog.Changed(context.WithoutCancel(ctx))
		return write(g.Store.Append)
	}
	return events, err
}

func (g *Gateway) receipt(ctx context.Context, event *model.Event) client.Receipt {
	receipt := client.Receipt{Status: client.Accepted, EventID: event.ID}
	if event.DuplicateOf != "" {
		receipt = client.Receipt{Status: client.Duplicate, EventID: event.DuplicateOf}
	}
	g.Metrics.Acknowledged(event, receipt.Status)
	if g.Log.Enabled(ctx, slog.LevelDebug) {
		g.Log.Debug("event", "event", receipt.EventID, "type", event.Type, string(event.Stream.Kind), event.Stream.ID, "result", receipt.Status)
	}
	return receipt
}
