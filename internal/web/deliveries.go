package web

import (
	"cmp"
	"net/http"
	"time"

	"github.com/surehook/surehook/client"
)

func deliveriesPage(v *visit) error {
	f := v.eventFilter(statusField("PENDING", "PROCESSING", "COMPLETED", "FAILED", "CANCELLED"), &field{Name: "endpoint", Label: "Endpoint id"}, &field{Name: "event", Label: "Event id"})
	return showFiltered(v, "deliveries", "Deliveries", f, client.DeliveryQuery{Page: v.paging()}, v.gateway.Deliveries)
}

// attemptsShown keeps a page small when a delivery has been tried for days.
const attemptsShown = 100

func deliveryPage(v *visit) error {
	delivery, err := v.gateway.Delivery(v, v.who, v.id)
	if err != nil {
		return err
	}
	delivery.Attempts = delivery.Attempts[max(0, len(delivery.Attempts)-attemptsShown):]
	d := data{"Delivery": delivery, "Paused": v.paused(delivery)}
	body, err := v.gateway.DeliveryBody(v, v.who, v.id)
	if err == nil {
		var event client.Event
		if !body.JSON { // as it was received, so with its own headers
			if event, err = v.gateway.Event(v, v.who, delivery.EventID); err != nil {
				return err
			}
		}
		d["Body"], d["Curl"] = viewBody(body.Bytes), curl(cmp.Or(delivery.URL, localHandler), delivery.EventID, headersOf(event), body.Bytes)
	} else if statusOf(err) != http.StatusGone {
		return err
	}
	return v.show("delivery", cmp.Or(delivery.Type, "Delivery"), d)
}

// paused has the ids of the endpoints whose pause is what holds these deliveries back.
func (v *visit) paused(deliveries ...client.Delivery) map[string]bool {
	ids := map[string]bool{}
	for _, d := range deliveries {
		if d.Status == client.Pending && d.NextAttemptAt.Before(time.Now()) {
			endpoint, _ := v.gateway.Endpoint(v, v.who, d.EndpointID) // the page stands without it
			ids[d.EndpointID] = endpoint.Status == "paused"
		}
	}
	return ids
}

func deliveryBody(v *visit) error {
	delivery, err := v.gateway.Delivery(v, v.who, v.id)
	if err != nil {
		return err
	}
	body, err := v.gateway.DeliveryBody(v, v.who, v.id)
	if err != nil {
		return err
	}
	return v.download(delivery.EventID, body.Bytes)
}

func replayDelivery(v *visit) error {
	_, err := v.gateway.Replay(v, v.who, v.id)
	return v.done(err, "/deliveries/"+v.id, "replayed")
}

func cancelDelivery(v *visit) error {
	_, err := v.gateway.Cancel(v, v.who, v.id)
	return v.done(err, "/deliveries/"+v.id, "cancelled")
}
