package client

import (
	"context"
	"encoding/json"
	"iter"
	"time"
)

// EventTypeSpec describes an entry of the catalogue of event types.
type EventTypeSpec struct {
	Description string          `json:"description,omitempty"`
	Version     string          `json:"version,omitempty"`
	Schema      json.RawMessage `json:"schema,omitzero" doc:"A JSON Schema that the data of every published event of this type must fit."`
	Example     json.RawMessage `json:"example,omitzero" doc:"Data that a test of this type sends."`
	Unenforced  bool            `json:"unenforced,omitzero" doc:"The schema only describes the data, and nothing is checked against it."`
	Deprecated  bool            `json:"deprecated,omitzero" doc:"Tells subscribers to move off it."`
	Archived    bool            `json:"archived,omitzero" doc:"It is no longer offered to subscribers. It can still be published."`
}

// EventType is an entry of the catalogue of event types.
type EventType struct {
	Name string `json:"name"`
	EventTypeSpec
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// EventTypes lists the catalogue.
func (c *Client) EventTypes(ctx context.Context, page Page) iter.Seq2[EventType, error] {
	return list[EventType](ctx, c, at("GET /v1/event-types"), page)
}

// EventType returns an entry of the catalogue.
func (c *Client) EventType(ctx context.Context, name string) (EventType, error) {
	return call[EventType](ctx, c, at("GET /v1/event-types/{}", name), nil)
}

// PutEventType creates or replaces an entry of the catalogue.
func (c *Client) PutEventType(ctx context.Context, name string, spec EventTypeSpec) (EventType, error) {
	return call[EventType](ctx, c, at("PUT /v1/event-types/{}", name), spec)
}

// RemoveEventType removes an entry of the catalogue.
func (c *Client) RemoveEventType(ctx context.Context, name string) error {
	return c.send(ctx, at("DELETE /v1/event-types/{}", name), nil, nil)
}
