package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// alert is an event for the alert stream.
type alert struct {
	eventType, key string
	client.Alert
}

func (g *Gateway) raise(ctx context.Context, alerts []alert) error {
	if len(alerts) == 0 {
		return nil
	}
	_, err := g.append(ctx, func() (events []*model.Event, err error) {
		stream, err := g.Catalog.Stream(ctx, model.Alerts, model.AlertStream)
		if err != nil {
			return nil, err
		}
		for _, a := range alerts {
			data, _ := json.Marshal(a.Alert) // strings and numbers
			key, id := g.Store.NewEventID()
			event := model.NewEvent(key, id, stream.Stream, &client.Publication{Type: a.eventType, Data: data})
			event.IdempotencyKey, event.Digest = a.eventType+" "+a.key, []byte{}
			if err := g.Catalog.Route(ctx, stream, event); err != nil {
				return nil, err
			}
			events = append(events, event)
		}
		return events, nil
	})
	return err
}

// AlertOutbox says how many rows of an outbox cannot be published. newest tells one state
// of affairs from another, so that a restart repeats no alert. The reasons stay in the
// table, since they can quote a payload.
func (g *Gateway) AlertOutbox(ctx context.Context, outbox string, count int64, newest string) error {
	a := client.Alert{Origin: outbox, Count: count,
		Message: fmt.Sprintf("The outbox %s has rows that cannot be published: %d. Their column error says why.", outbox, count)}
	key := sha256.Sum256(fmt.Appendln(nil, outbox, count, newest))
	return g.raise(ctx, []alert{{client.AlertOutbox, fmt.Sprintf("%x", key[:16]), a}})
}
