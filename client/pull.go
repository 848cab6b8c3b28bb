package client

import "context"

// Pull asks a pull endpoint for deliveries.
type Pull struct {
	Max     *int      `json:"max,omitzero" doc:"1 to 1,000. The default is 10."`
	Wait    Duration  `json:"wait,omitzero" doc:"How long to wait if there are none, up to 50s. The default is not to."`
	Lease   *Duration `json:"lease,omitzero" doc:"How long they are yours, up to 12h. The default is 30s."`
	SignFor string    `json:"signFor,omitempty" doc:"The URL that you will pass them on to, for schemes that sign it."`
}

// PulledItems are the deliveries that a Pull leased.
type PulledItems struct {
	Items []Pulled `json:"items"`
}

// Pulled is a leased delivery, as it would have been sent.
type Pulled struct {
	Receipt    string            `json:"receipt" doc:"Pass it to ack or nack."`
	EventID    string            `json:"eventId"`
	Type       string            `json:"type"`
	Headers    map[string]string `json:"headers"`
	BodyBase64 []byte            `json:"bodyBase64"`
	URL        string            `json:"url,omitempty" doc:"signFor, with what the provider adds to it."`
}

// Receipts ends leases.
type Receipts struct {
	Receipts []string `json:"receipts" doc:"Up to 1,000."`
	Error    string   `json:"error,omitempty" doc:"With nack: what went wrong, to be shown with the attempt."`
}

// Settled says what became of Receipts.
type Settled struct {
	Settled int `json:"settled"`
	Stale   int `json:"stale" doc:"Their lease had ended, so they changed nothing."`
}

// Pull leases deliveries of a pull endpoint.
func (c *Client) Pull(ctx context.Context, endpoint string, pull Pull) (PulledItems, error) {
	return call[PulledItems](ctx, c, at("POST /v1/endpoints/{}/pull", endpoint), pull)
}

// Ack completes leased deliveries. After a retry they may count as stale.
func (c *Client) Ack(ctx context.Context, endpoint string, receipts Receipts) (Settled, error) {
	return call[Settled](ctx, c, at("POST /v1/endpoints/{}/ack", endpoint).repeatable(), receipts)
}

// Nack fails leased deliveries, to be tried again. After a retry they may count as stale.
func (c *Client) Nack(ctx context.Context, endpoint string, receipts Receipts) (Settled, error) {
	return call[Settled](ctx, c, at("POST /v1/endpoints/{}/nack", endpoint).repeatable(), receipts)
}
