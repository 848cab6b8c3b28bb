package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
)

func eventsPage(v *visit) error {
	f := v.eventFilter(statusField("RECEIVED", "PROCESSING", "COMPLETED", "FAILED"), &field{Name: "idempotencyKey", Label: "Provider's id"})
	return showFiltered(v, "events", "Events", f, client.EventQuery{Page: v.paging()}, v.gateway.Events)
}

func eventPage(v *visit) error {
	event, err := v.gateway.Event(v, v.who, v.id)
	if err != nil {
		return err
	}
	deliveries, err := v.gateway.Deliveries(v, v.who, client.DeliveryQuery{DeliveryFilter: client.DeliveryFilter{Event: v.id}, Page: v.paging()})
	if err != nil {
		return err
	}
	d := data{"Event": event, "List": deliveries, "Paused": v.paused(deliveries.Items...), "Live": event.Status == client.Received}
	for _, delivery := range deliveries.Items {
		if !delivery.NextAttemptAt.IsZero() {
			d["Live"] = true
		}
	}
	if !event.Erased {
		body, err := v.gateway.EventBody(v, v.who, v.id)
		if err != nil {
			return err
		}
		d["Body"], d["Curl"] = viewBody(body.Bytes), curl(localHandler, event.ID, headersOf(event), body.Bytes)
	}
	return v.show("event", cmp.Or(event.Type, "Event"), d)
}

// localHandler is where a copied command goes if there is no endpoint's URL to go to.
const localHandler = "http://localhost:3000/webhooks"

// headersOf are those that describe an event's body.
func headersOf(event client.Event) map[string]string {
	if event.Source == "" {
		return map[string]string{"Content-Type": "application/json"}
	}
	return event.Headers
}

func eventBody(v *visit) error {
	body, err := v.gateway.EventBody(v, v.who, v.id)
	if err != nil {
		return err
	}
	return v.download(v.id, body.Bytes)
}
