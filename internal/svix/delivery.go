package svix

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// Both are in the order of Svix's numbers.
var (
	statuses    = []client.Status{client.Completed, client.Pending, client.Failed, client.Processing, client.Cancelled}
	statusTexts = []string{"success", "pending", "fail", "sending", "canceled"}
)

type progress struct {
	Status      int       `json:"status"`
	StatusText  string    `json:"statusText,omitempty"`
	NextAttempt time.Time `json:"nextAttempt,omitzero"`
}

func (c *call) showProgress(status client.Status, next time.Time) progress {
	if status == client.Cancelled && !c.query.expandedStatuses { // an SDK that does not ask for it cannot read it
		status = client.Failed
	}
	out := progress{Status: slices.Index(statuses, status), NextAttempt: next}
	if !c.strict() {
		out.StatusText = statusTexts[out.Status]
	}
	return out
}

type endpointMessageOut struct {
	messageOut
	progress
}

func listEndpointMessages(c *call, e client.Endpoint, _ none) (list[endpointMessageOut], error) {
	f := client.DeliveryFilter{Filter: c.filter(), Endpoint: e.ID}
	if c.query.status != nil {
		f.Status = statuses[*c.query.status]
	}
	page, err := c.g.Deliveries(c, c.Who, client.DeliveryQuery{DeliveryFilter: f, Page: c.query.page})
	return listOf(page, cmp.Or(err, c.mayReadMessages()), func(d client.Delivery) (endpointMessageOut, error) {
		message, err := c.readMessage(d.EventID)
		return endpointMessageOut{message, c.showProgress(d.Status, d.NextAttemptAt)}, err
	})
}

// mayReadMessages asks the gateway once, so that its refusal does not pass for a list of messages that have all gone.
func (c *call) mayReadMessages() error {
	_, err := c.g.Events(c, c.Who, client.EventQuery{Filter: client.Filter{Stream: client.Stream{Tenant: c.app}}, Page: client.Page{Limit: new(1)}})
	return err
}

type destinationOut struct {
	endpointFields
	progress
}

func listDestinations(c *call, message client.Event) (list[destinationOut], error) {
	page, err := c.g.Deliveries(c, c.Who, client.DeliveryQuery{DeliveryFilter: client.DeliveryFilter{Event: message.ID}, Page: c.query.page})
	return listOf(page, err, func(d client.Delivery) (destinationOut, error) {
		e, err := c.g.Endpoint(c, c.Who, d.EndpointID)
		return destinationOut{c.showEndpoint(e).endpointFields, c.showProgress(d.Status, d.NextAttemptAt)}, err
	})
}

func resend(c *call, message client.Event) (none, error) {
	e, err := c.findEndpoint(c.Request.PathValue("endpoint"))
	if err != nil {
		return none{}, err
	}
	found, err := c.g.Deliveries(c, c.Who, client.DeliveryQuery{DeliveryFilter: client.DeliveryFilter{Event: message.ID, Endpoint: e.ID}})
	switch {
	case err != nil:
	case len(found.Items) == 0:
		err = model.Refuse(http.StatusNotFound, "", "this message was never meant for this endpoint; replay-missing sends what an endpoint has missed")
	case found.Items[0].NextAttemptAt.IsZero():
		_, err = c.g.Replay(c, c.Who, found.Items[0].ID)
	case found.Items[0].AttemptCount > 0: // it waits for a retry
		_, err = c.g.RetryNow(c, c.Who, e.ID)
	}
	return none{}, err
}

type statsOut struct {
	Success  int64  `json:"success"`
	Pending  int64  `json:"pending"`
	Sending  int64  `json:"sending"`
	Fail     int64  `json:"fail"`
	Canceled *int64 `json:"canceled,omitzero"`
}

func getStats(c *call, e client.Endpoint, _ none) (statsOut, error) {
	period := client.Period{Since: c.query.filter.Since, Until: c.query.filter.Until}
	if period.Since.IsZero() {
		period.Since = cmp.Or(period.Until, time.Now()).AddDate(0, 0, -28)
	}
	n, err := c.g.DeliveryCounts(c, c.Who, e.ID, period)
	out := statsOut{Success: n.Completed, Pending: n.Pending, Sending: n.Processing, Fail: n.Failed}
	if !c.strict() {
		out.Canceled = &n.Cancelled
	}
	return out, err
}
