package client

import (
	"context"
	"iter"
	"time"
)

// Delivery is one event owed to one endpoint. A failed one is a dead letter.
type Delivery struct {
	ID string `json:"id"`
	Stream
	EventID       string    `json:"eventId"`
	Type          string    `json:"type"`
	AcceptedAt    time.Time `json:"acceptedAt"`
	EndpointID    string    `json:"endpointId"`
	URL           string    `json:"url" doc:"Where the next attempt goes or, once finished, where the last one went."`
	Status        Status    `json:"status" enum:"PENDING,PROCESSING,COMPLETED,FAILED,CANCELLED"`
	Reason        string    `json:"reason,omitempty" doc:"Why it is FAILED or CANCELLED."`
	AttemptCount  int       `json:"attemptCount" doc:"Those before a replay included."`
	NextAttemptAt time.Time `json:"nextAttemptAt,omitzero"`
	LastError     string    `json:"lastError,omitempty" doc:"Of the last attempt, or the endpoint's if there was none yet."`
	Attempts      []Attempt `json:"attempts" doc:"Oldest first: the latest 1,000, or in a list the latest 20."`
}

// Attempt is one try of a delivery, with what came back.
type Attempt struct {
	URL             string            `json:"url"`
	StartedAt       time.Time         `json:"startedAt"`
	DurationMs      int64             `json:"durationMs"`
	StatusCode      int               `json:"statusCode" doc:"0 if there was no reply."`
	ResponseHeaders map[string]string `json:"responseHeaders" doc:"Up to 4 KiB of them."`
	ResponseBody    string            `json:"responseBody" doc:"The first 4 KiB."`
	Error           string            `json:"error,omitempty" doc:"With every cause behind it. Absent on success."`
}

// DeliveryFilter selects deliveries.
type DeliveryFilter struct {
	Filter
	Endpoint string `json:"endpoint,omitempty" doc:"An endpoint's id."`
	Event    string `json:"event,omitempty" doc:"An event's id."`
	Reason   string `json:"reason,omitempty" doc:"Why it is FAILED or CANCELLED, such as exhausted."`
}

// DeadLetterGroup is an endpoint's dead letters that have the same reason.
type DeadLetterGroup struct {
	Stream
	EndpointID string    `json:"endpointId"`
	Reason     string    `json:"reason"`
	Count      int64     `json:"count"`
	LatestAt   time.Time `json:"latestAt" doc:"When the newest one's event was accepted."`
	LastError  string    `json:"lastError,omitempty" doc:"Of the newest one."`
}

// DeliveryQuery asks for a page of deliveries.
type DeliveryQuery struct {
	DeliveryFilter
	Page
}

// Bulk selects deliveries to replay or discard. Its status defaults to FAILED.
type Bulk struct {
	DeliveryFilter
	DryRun bool `json:"dryRun,omitzero" doc:"Only count them."`
}

// BulkReceipt says how much a Bulk selected, and which job works through it.
type BulkReceipt struct {
	JobID   string `json:"jobId,omitempty" doc:"Absent on a dry run."`
	Matched int64  `json:"matched"`
}

// Job is a bulk replay, discard or backfill.
type Job struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind" enum:"replay,discard,backfill"`
	Status    Status    `json:"status" enum:"PROCESSING,COMPLETED,CANCELLED"`
	Matched   int64     `json:"matched" doc:"Deliveries that matched at the start."`
	Processed int64     `json:"processed"`
	CreatedAt time.Time `json:"createdAt"`
}

// Deliveries lists deliveries, newest event first. The status Failed gives the dead letters.
func (c *Client) Deliveries(ctx context.Context, query DeliveryQuery) iter.Seq2[Delivery, error] {
	return list[Delivery](ctx, c, at("GET /v1/deliveries"), query)
}

// Delivery returns a delivery with its attempts.
func (c *Client) Delivery(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, c, at("GET /v1/deliveries/{}", id), nil)
}

// DeliveryBody returns the exact bytes that were sent.
func (c *Client) DeliveryBody(ctx context.Context, id string) ([]byte, error) {
	return call[[]byte](ctx, c, at("GET /v1/deliveries/{}/body", id), nil)
}

// ReplayDelivery sends a finished delivery again.
func (c *Client) ReplayDelivery(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, c, at("POST /v1/deliveries/{}/replay", id), nil)
}

// CancelDelivery gives up a pending delivery or a dead letter.
func (c *Client) CancelDelivery(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, c, at("POST /v1/deliveries/{}/cancel", id).repeatable(), nil)
}

// ReplayDeliveries starts a job that replays all that match.
func (c *Client) ReplayDeliveries(ctx context.Context, bulk Bulk) (BulkReceipt, error) {
	return call[BulkReceipt](ctx, c, at("POST /v1/deliveries/replay").repeatableIf(bulk.DryRun), bulk)
}

// DiscardDeliveries starts a job that cancels all that match.
func (c *Client) DiscardDeliveries(ctx context.Context, bulk Bulk) (BulkReceipt, error) {
	return call[BulkReceipt](ctx, c, at("POST /v1/deliveries/discard").repeatableIf(bulk.DryRun), bulk)
}

// Job says how far a job has come.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	return call[Job](ctx, c, at("GET /v1/jobs/{}", id), nil)
}

// StopJob stops a job. What it did stays done.
func (c *Client) StopJob(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/jobs/{}", id), nil, nil)
}

// DeadLetterGroups counts dead letters by endpoint and reason: the 100 largest groups.
func (c *Client) DeadLetterGroups(ctx context.Context, query DeliveryFilter) (List[DeadLetterGroup], error) {
	return get[List[DeadLetterGroup]](ctx, c, at("GET /v1/dead-letters"), query)
}
