package client

import (
	"context"
	"iter"
	"time"
)

// ListedAttempt is an attempt apart from its delivery.
type ListedAttempt struct {
	ID string `json:"id"`
	Stream
	DeliveryID string `json:"deliveryId"`
	EventID    string `json:"eventId"`
	EndpointID string `json:"endpointId"`
	Attempt
}

// AttemptQuery asks for a page of the attempts of an endpoint or an event. They come
// by event, newest first, and the latest attempt of a delivery first.
type AttemptQuery struct {
	DeliveryFilter
	Result       string    `json:"result,omitempty" enum:"success,failure"`
	StatusClass  *int      `json:"statusClass,omitzero,string" doc:"The first digit of the status code, or 0 for no reply."`
	StartedSince time.Time `json:"startedSince,omitzero"`
	StartedUntil time.Time `json:"startedUntil,omitzero"`
	Page
}

// Period is a range of the times at which events were accepted. Either end may be open.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// DeliveryCounts says how many deliveries have each status.
type DeliveryCounts struct {
	Pending    int64 `json:"pending"`
	Processing int64 `json:"processing"`
	Completed  int64 `json:"completed"`
	Failed     int64 `json:"failed"`
	Cancelled  int64 `json:"cancelled"`
}

// Attempts lists the attempts of an endpoint or an event.
func (c *Client) Attempts(ctx context.Context, query AttemptQuery) iter.Seq2[ListedAttempt, error] {
	return list[ListedAttempt](ctx, c, at("GET /v1/attempts"), query)
}

// Attempt returns an attempt.
func (c *Client) Attempt(ctx context.Context, id string) (ListedAttempt, error) {
	return call[ListedAttempt](ctx, c, at("GET /v1/attempts/{}", id), nil)
}

// EraseReply removes for good what a receiver answered to an attempt.
func (c *Client) EraseReply(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/attempts/{}/reply", id), nil, nil)
}

// DeliveryCounts counts an endpoint's deliveries by their status.
func (c *Client) DeliveryCounts(ctx context.Context, id string, period Period) (DeliveryCounts, error) {
	return get[DeliveryCounts](ctx, c, at("GET /v1/endpoints/{}/counts", id), period)
}
