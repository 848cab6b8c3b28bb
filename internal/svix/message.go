package svix

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/model"
)

// An event has one idempotency key: the eventId if there is one, and otherwise the
// request's key behind this prefix, whose colon no eventId has.
const requestPrefix = "request:"

type messageIn struct {
	EventType   string          `json:"eventType"`
	Payload     json.RawMessage `json:"payload"`
	EventID     string          `json:"eventId"`
	Channels    []string        `json:"channels"`
	DeliverAt   time.Time       `json:"deliverAt"`
	Application *appIn          `json:"application"`
	Raw         struct {
		Payload json.RawMessage   `json:"rawPayload"`
		Headers map[string]string `json:"headers"`
	} `json:"transformationsParams"`
	RetentionDays  *int        `json:"payloadRetentionPeriod"`
	RetentionHours unsupported `json:"payloadRetentionHours"`
	Tags           unsupported `json:"tags"`
}

type messageOut struct {
	ID        string          `json:"id"`
	EventType string          `json:"eventType"`
	EventID   string          `json:"eventId,omitempty"`
	Channels  []string        `json:"channels,omitempty"`
	Timestamp time.Time       `json:"timestamp"`
	DeliverAt time.Time       `json:"deliverAt,omitzero"`
	Payload   json.RawMessage `json:"payload,omitzero"`
}

func (c *call) showMessage(e client.Event) messageOut {
	out := messageOut{ID: e.ID, EventType: e.Type, Channels: e.Channels, Timestamp: e.AcceptedAt, Payload: e.Data}
	if !strings.HasPrefix(e.IdempotencyKey, requestPrefix) {
		out.EventID = e.IdempotencyKey
	}
	if !c.strict() {
		out.DeliverAt = e.DeliverAt
	}
	switch {
	case !c.query.wantsContent():
		out.Payload = []byte(`{}`)
	case e.Erased:
		out.Payload = []byte(`{"expired":true}`)
	case !isObject(e.Data): // the SDKs can read nothing else
		out.Payload = slices.Concat([]byte(`{"data":`), e.Data, []byte(`}`))
	}
	return out
}

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

func (in *messageIn) publication(app, key string) (client.Publication, error) {
	p := client.Publication{Tenant: app, Type: in.EventType, Data: in.Payload, Channels: in.Channels, DeliverAt: in.DeliverAt}
	if in.EventID != "" {
		if model.CheckID("", in.EventID) != nil || strings.Contains(in.EventID, ":") {
			return p, model.Invalid("eventId", "must be 1 to 256 of the characters A-Z a-z 0-9 _ - .")
		}
		// Only a retry, which has the same key, may repeat an eventId.
		if p.IdempotencyKey, p.RequestID = in.EventID, key; key == "" {
			p.RequestID = model.NewID("req")
		}
	} else if key != "" {
		p.IdempotencyKey = requestPrefix + key
	}
	// Some SDKs fill in Svix's default by themselves.
	if in.RetentionDays != nil && *in.RetentionDays != 90 {
		return p, model.Invalid("payloadRetentionPeriod", "is not supported by Surehook, whose --retention holds for all messages; leave it out")
	}
	if in.Raw.Payload != nil {
		p.Data, p.ContentType = in.Raw.Payload, "application/json"
		if p.Data[0] != '"' {
			return p, model.Invalid("transformationsParams.rawPayload", "must be a string")
		}
	} else if !isObject(in.Payload) {
		return p, model.Invalid("payload", "is required, as an object")
	}
	for name, value := range in.Raw.Headers {
		if in.Raw.Payload == nil || !strings.EqualFold(name, "Content-Type") {
			return p, model.Invalid("transformationsParams.headers", "Surehook supports only content-type here, beside a rawPayload")
		}
		p.ContentType = cmp.Or(value, p.ContentType)
	}
	return p, nil
}

func createMessage(c *call, in messageIn) (encoded, error) {
	p, err := in.publication(c.app, c.idempotencyKey())
	if err != nil {
		return nil, err
	}
	receipt, err := inApp(c, in.Application, func() (client.Receipt, error) { return c.g.Publish(c, c.Who, p) })
	if in.EventID != "" && isConflict(err) {
		return nil, model.Conflict("a message with the eventId %s exists already", in.EventID)
	} else if err != nil {
		return nil, err
	}
	out := c.showMessage(client.Event{ID: receipt.EventID, Type: p.Type, Data: p.Data, IdempotencyKey: p.IdempotencyKey, Channels: p.Channels,
		DeliverAt: p.DeliverAt, AcceptedAt: model.AcceptedAt(model.EventKey(receipt.EventID))})

	// The encoder would parse the payload a second time.
	payload := out.Payload
	out.Payload = nil
	head := encoded(api.Encode(out))
	return slices.Concat(head[:len(head)-1], encoded(`,"payload":`), encoded(payload), encoded(`}`)), nil
}

// findMessage finds one of the application's messages by its id or its eventId.
func (c *call) findMessage(name string) (client.Event, error) {
	e, err := c.g.Event(c, c.Who, name)
	if err == nil && e.Tenant == c.app || err != nil && !model.IsNotFound(err) {
		return e, err
	} else if model.CheckID("", name) != nil {
		return client.Event{}, notFound("message", name)
	}
	found, err := c.g.Events(c, c.Who, client.EventQuery{Filter: client.Filter{Stream: client.Stream{Tenant: c.app}}, IdempotencyKey: name})
	if err != nil || len(found.Items) == 0 {
		return client.Event{}, cmp.Or(err, notFound("message", name))
	}
	return c.g.Event(c, c.Who, found.Items[0].ID)
}

// onMessage hands a route the message that its path names.
func onMessage[Out any](do func(*call, client.Event) (Out, error)) func(*call, none) (Out, error) {
	return func(c *call, _ none) (out Out, _ error) {
		e, err := c.findMessage(c.Request.PathValue("message"))
		if err != nil {
			return out, err
		}
		return do(c, e)
	}
}

// readMessage reads a message that a list has only mentioned.
func (c *call) readMessage(id string) (messageOut, error) {
	e, err := c.g.Event(c, c.Who, id)
	return c.showMessage(e), err
}

// filter is the query's, within the application.
func (c *call) filter() client.Filter {
	f := c.query.filter
	f.Tenant = c.app
	return f
}

func listMessages(c *call, _ none) (list[messageOut], error) {
	page, err := c.g.Events(c, c.Who, client.EventQuery{Filter: c.filter(), Page: c.query.page})
	return listOf(page, err, func(e client.Event) (messageOut, error) {
		if c.query.wantsContent() {
			return c.readMessage(e.ID)
		}
		return c.showMessage(e), nil
	})
}

func getMessage(c *call, e client.Event) (messageOut, error) { return c.showMessage(e), nil }

func eraseMessage(c *call, e client.Event) (none, error) {
	return none{}, c.g.EraseBody(c, c.Who, e.ID)
}
