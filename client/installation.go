package client

import (
	"context"
	"iter"
	"time"
)

// Settings hold for the whole installation.
type Settings struct {
	EndpointDefaults EndpointOptions `json:"endpointDefaults,omitempty" doc:"What tenants' new endpoints start from."`
}

// Node is one running server.
type Node struct {
	ID             string    `json:"id"`
	Name           string    `json:"name" doc:"Its host name and port."`
	Self           bool      `json:"self" doc:"It is the one that answered."`
	Leaving        bool      `json:"leaving" doc:"It is stopping, and hands over its slots."`
	Slots          []int     `json:"slots" doc:"Of 256. It sends to the endpoints with these slots."`
	StartedAt      time.Time `json:"startedAt"`
	LeaseExpiresAt time.Time `json:"leaseExpiresAt,omitzero" doc:"When others take over, unless it renews. Absent on SQLite."`
}

// Summary is how the whole installation is doing.
type Summary struct {
	Pending         int64            `json:"pending" doc:"Unfinished deliveries."`
	OldestPendingAt time.Time        `json:"oldestPendingAt,omitzero" doc:"When the oldest one's event was accepted."`
	OverdueSince    time.Time        `json:"overdueSince,omitzero" doc:"When the one that has waited longest for an attempt was due."`
	DeadLetters     int64            `json:"deadLetters"`
	Endpoints       map[string]int64 `json:"endpoints" doc:"How many there are of each status."`
}

// Summary counts what is pending, dead or unhealthy.
func (c *Client) Summary(ctx context.Context) (Summary, error) {
	return call[Summary](ctx, c, at("GET /v1/status"), nil)
}

// Nodes lists the running servers.
func (c *Client) Nodes(ctx context.Context) iter.Seq2[Node, error] {
	return list[Node](ctx, c, at("GET /v1/nodes"), nil)
}

// Settings returns the installation's settings.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	return call[Settings](ctx, c, at("GET /v1/settings"), nil)
}

// PutSettings replaces the installation's settings.
func (c *Client) PutSettings(ctx context.Context, settings Settings) (Settings, error) {
	return call[Settings](ctx, c, at("PUT /v1/settings"), settings)
}
