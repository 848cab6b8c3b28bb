package svix

import (
	"cmp"
	"time"

	"github.com/surehook/surehook/client"
)

type attemptOut struct {
	ID                 string      `json:"id"`
	MessageID          string      `json:"msgId"`
	EndpointID         string      `json:"endpointId"`
	URL                string      `json:"url"`
	Response           string      `json:"response"`
	ResponseStatusCode int         `json:"responseStatusCode"`
	ResponseDurationMs int64       `json:"responseDurationMs"`
	TriggerType        int         `json:"triggerType"` // we do not note which attempts a person asked for
	Timestamp          time.Time   `json:"timestamp"`
	Message            *messageOut `json:"msg,omitzero"`
	progress
}

func (c *call) showAttempt(a client.ListedAttempt) (attemptOut, error) {
	status := client.Completed
	if a.Error != "" {
		status = client.Failed
	}
	out := attemptOut{ID: a.ID, MessageID: a.EventID, EndpointID: a.EndpointID, URL: a.URL, Response: a.ResponseBody, ResponseStatusCode: a.StatusCode,
		ResponseDurationMs: a.DurationMs, Timestamp: a.StartedAt, progress: c.showProgress(status, time.Time{})}
	if !c.query.wantsContent() {
		out.Response = "{}"
	} else if a.StatusCode == 0 {
		out.Response = a.Error
	}
	if !c.query.withMessage {
		return out, nil
	}
	message, err := c.readMessage(a.EventID)
	out.Message = &message
	return out, err
}

func listEndpointAttempts(c *call, e client.Endpoint, _ none) (list[attemptOut], error) {
	if c.query.withMessage {
		if err := c.mayReadMessages(); err != nil {
			return list[attemptOut]{}, err
		}
	}
	return c.listAttempts(e.ID, "")
}

func listMessageAttempts(c *call, message client.Event) (_ list[attemptOut], err error) {
	var e client.Endpoint
	if name := cmp.Or(c.Request.PathValue("endpoint"), c.query.endpoint); name != "" {
		if e, err = c.findEndpoint(name); err != nil {
			return list[attemptOut]{}, err
		}
	}
	return c.listAttempts(e.ID, message.ID)
}

func (c *call) listAttempts(endpoint, event string) (list[attemptOut], error) {
	q := client.AttemptQuery{DeliveryFilter: client.DeliveryFilter{Filter: c.filter(), Endpoint: endpoint, Event: event}, Page: c.query.page}
	// Here before and after are about the attempt, which cannot be older than its event.
	q.StartedSince, q.StartedUntil, q.Since = q.Since, q.Until, time.Time{}
	if class := c.query.statusCodeClass; class != nil {
		q.StatusClass = new(*class / 100)
	}
	if status := c.query.status; status != nil {
		if q.Result = map[client.Status]string{client.Completed: "success", client.Failed: "failure"}[statuses[*status]]; q.Result == "" {
			return list[attemptOut]{Done: true}, nil // an attempt is written down only once it has ended
		}
	}
	page, err := c.g.Attempts(c, c.Who, q)
	return listOf(page, err, c.showAttempt)
}

func (c *call) findAttempt(message client.Event) (client.ListedAttempt, error) {
	id := c.Request.PathValue("attempt")
	a, err := c.g.Attempt(c, c.Who, id)
	if err == nil && a.EventID != message.ID {
		err = notFound("attempt", id)
	}
	return a, err
}

func getAttempt(c *call, message client.Event) (attemptOut, error) {
	a, err := c.findAttempt(message)
	if err != nil {
		return attemptOut{}, err
	}
	return c.showAttempt(a)
}

func eraseAttempt(c *call, message client.Event) (none, error) {
	a, err := c.findAttempt(message)
	if err != nil {
		return none{}, err
	}
	return none{}, c.g.EraseReply(c, c.Who, a.ID)
}
