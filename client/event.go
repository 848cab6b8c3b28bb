package client

import (
	"context"
	"encoding/json"
	"iter"
	"time"
)

// Publication is an event to publish.
type Publication struct {
	Type           string          `json:"type" doc:"Dot-separated parts of A-Za-z0-9_-, such as order.paid."`
	Data           json.RawMessage `json:"data" doc:"Any JSON value. It is sent byte for byte as written here."`
	Tenant         string          `json:"tenant,omitempty" doc:"The default is the token's tenant, or default."`
	IdempotencyKey string          `json:"idempotencyKey,omitempty" doc:"Up to 256 bytes. Publishing it again makes no second event."`
	CreatedAt      time.Time       `json:"createdAt,omitzero" doc:"Goes into the envelope. The default is now."`
	APIVersion     string          `json:"apiVersion,omitempty" doc:"Goes into the envelope. The default is 1."`
	OrderingKey    string          `json:"orderingKey,omitempty" doc:"Up to 256 bytes. Ordered endpoints get the events of one key one at a time."`
	DeliverAt      time.Time       `json:"deliverAt,omitzero" doc:"Not before this time, up to a year ahead. Not with orderingKey."`
	Channels       []string        `json:"channels,omitzero" doc:"Up to 10. An endpoint that has channels gets the event only if they share one."`
	ContentType    string          `json:"contentType,omitempty" doc:"With it, data is a string, whose text an endpoint with body: data is sent as a body of this type."`
	RequestID      string          `json:"requestId,omitempty" doc:"Counts as content, so that only a retry of one request is a duplicate, and any other use of its idempotencyKey is a 409."`
}

// Receipt acknowledges an event that is on disk.
type Receipt struct {
	Status  string `json:"status" enum:"accepted,duplicate_acknowledged"`
	EventID string `json:"eventId,omitempty"`
}

// The values of Receipt.Status.
const (
	Accepted  = "accepted"
	Duplicate = "duplicate_acknowledged"
)

// Batch is stored in order, all or nothing.
type Batch struct {
	Events []Publication `json:"events" doc:"1 to 1,000 events, of 16 MiB and 100,000 deliveries together."`
}

// BatchReceipt has a result for each event of a Batch, in its order.
type BatchReceipt struct {
	Results []Receipt `json:"results"`
}

// Status is the state of an event or a delivery.
type Status string

// An event is Received, Processing, Completed or Failed. A delivery is Pending,
// Processing, Completed, Failed (a dead letter) or Cancelled.
const (
	Received   Status = "RECEIVED"
	Pending    Status = "PENDING"
	Processing Status = "PROCESSING"
	Completed  Status = "COMPLETED"
	Failed     Status = "FAILED"
	Cancelled  Status = "CANCELLED"
)

// Event is a stored event.
type Event struct {
	ID string `json:"id"`
	Stream
	Type            string            `json:"type"`
	Status          Status            `json:"status" enum:"RECEIVED,PROCESSING,COMPLETED,FAILED"`
	IdempotencyKey  string            `json:"idempotencyKey,omitempty" doc:"Of a received event, the provider's id."`
	OrderingKey     string            `json:"orderingKey,omitempty"`
	DeliverAt       time.Time         `json:"deliverAt,omitzero"`
	Channels        []string          `json:"channels,omitzero"`
	Erased          bool              `json:"erased,omitzero" doc:"Its body was erased on request."`
	Duplicates      int64             `json:"duplicates" doc:"How often it came again, and was only acknowledged or held as a suspected replay."`
	SuspectedReplay bool              `json:"suspectedReplay,omitzero" doc:"An earlier event had the same signed content under another id, so this one was not forwarded."`
	AcceptedAt      time.Time         `json:"acceptedAt"`
	Size            int               `json:"size" doc:"Of the body, in bytes."`
	CreatedAt       time.Time         `json:"createdAt,omitzero" doc:"Not in lists."`
	APIVersion      string            `json:"apiVersion,omitempty" doc:"Not in lists."`
	ContentType     string            `json:"contentType,omitempty" doc:"Not in lists."`
	Data            json.RawMessage   `json:"data,omitzero" doc:"Not in lists. White space is dropped here; /body has the exact bytes."`
	Headers         map[string]string `json:"headers,omitzero" doc:"Of a received event: those that are passed on. Not in lists."`
}

// Filter holds what lists of events and of deliveries are both narrowed by.
type Filter struct {
	Stream
	Type    string    `json:"type,omitempty" doc:"An exact event type."`
	Types   string    `json:"types,omitempty" doc:"Any of up to 100 exact event types, with commas between."`
	Channel string    `json:"channel,omitempty" doc:"Events on this channel."`
	Status  Status    `json:"status,omitempty" doc:"In any letter case."`
	Since   time.Time `json:"since,omitzero" doc:"Events accepted at or after this time."`
	Until   time.Time `json:"until,omitzero" doc:"Events accepted before this time."`
}

// EventQuery asks for a page of events.
type EventQuery struct {
	Filter
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	Page
}

// Events lists events, newest first.
func (c *Client) Events(ctx context.Context, query EventQuery) iter.Seq2[Event, error] {
	return list[Event](ctx, c, at("GET /v1/events"), query)
}

// Event returns an event with its data.
func (c *Client) Event(ctx context.Context, id string) (Event, error) {
	return call[Event](ctx, c, at("GET /v1/events/{}", id), nil)
}

// EventBody returns an event's exact bytes.
func (c *Client) EventBody(ctx context.Context, id string) ([]byte, error) {
	return call[[]byte](ctx, c, at("GET /v1/events/{}/body", id), nil)
}

// EraseEventBody erases an event's body for good.
func (c *Client) EraseEventBody(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/events/{}/body", id), nil, nil)
}
