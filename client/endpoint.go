package client

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/surehook/surehook/signature"
)

// EndpointSpec describes an endpoint to create or replace.
type EndpointSpec struct {
	URL string `json:"url,omitempty" doc:"Required, unless pull. HTTPS and public, unless internal. Credentials in it are sent as Basic authentication and never shown again."`
	Stream
	Description string   `json:"description,omitempty"`
	EventTypes  []string `json:"eventTypes,omitzero" doc:"Exact names, order.* or *. Empty means all."`
	Internal    bool     `json:"internal,omitzero" doc:"Allows private and loopback addresses and plain HTTP. Admins only."`
	Secret      string   `json:"secret,omitempty" doc:"Made for you if left out. On an existing endpoint, another one starts a rotation."`
	Disabled    *bool    `json:"disabled,omitzero" doc:"A disabled endpoint is queued nothing, and what is pending becomes dead letters. Left out, it stays as it is."`
	Labels
	Routing
	EndpointOptions
}

// Labels are what its owner knows an endpoint by. They change nothing that is sent.
type Labels struct {
	Alias    string            `json:"alias,omitempty" doc:"A name that is unique in its tenant or source."`
	Metadata map[string]string `json:"metadata,omitempty" doc:"Your own notes, up to 16 KiB."`
}

// Routing says what an endpoint gets and how it is reached. None of it has an installation-wide default.
type Routing struct {
	Pull        bool      `json:"pull,omitzero" doc:"Workers pull its deliveries, so it has no url."`
	IdleTimeout *Duration `json:"idleTimeout,omitzero" doc:"With pull: remove the endpoint once nobody has pulled for this long."`
	Ordered     bool      `json:"ordered,omitzero" doc:"Events with the same orderingKey arrive one at a time, in order."`
	Channels    []string  `json:"channels,omitempty" doc:"Up to 10. With any, it gets only the events that are on one of them."`
	Filter      string    `json:"filter,omitempty" doc:"A CEL condition over event, eventId and eventType. Events for which it is false are not sent."`
	Transform   string    `json:"transform,omitempty" doc:"A CEL expression over the same, whose value is sent as JSON."`
	OAuth2      *OAuth2   `json:"oauth2,omitzero"`
	TLS         *TLS      `json:"tls,omitzero"`
}

// OAuth2 gets a bearer token for each request, with client credentials.
type OAuth2 struct {
	TokenURL     string   `json:"tokenUrl"`
	ClientID     string   `json:"clientId"`
	ClientSecret string   `json:"clientSecret,omitempty" doc:"Shown as [hidden], and [hidden] keeps the stored value."`
	Scopes       []string `json:"scopes,omitzero"`
	Audience     string   `json:"audience,omitempty"`
}

// TLS is a client certificate, a private CA, or both, in PEM.
type TLS struct {
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty" doc:"Shown as [hidden], and [hidden] keeps the stored value."`
	CA          string `json:"ca,omitempty" doc:"Trusted in place of the system's roots."`
}

// EndpointOptions say how webhooks are sent. What is left out comes from Settings.
type EndpointOptions struct {
	Schemes        []Scheme          `json:"schemes,omitzero" doc:"Every attempt is signed in each. The default is standard-webhooks and timestamped, and for a source's internal endpoint also provider."`
	Body           string            `json:"body,omitempty" enum:"envelope,data" doc:"data sends the event's data without the envelope."`
	Headers        map[string]string `json:"headers,omitzero" doc:"Values may use {id} and {type}. They are shown as [hidden], and [hidden] keeps the stored value."`
	Timeout        *Duration         `json:"timeout,omitzero" doc:"For the whole attempt, up to 2m. The default is 15s."`
	Retry          Retry             `json:"retry,omitzero"`
	MaxConcurrency *int              `json:"maxConcurrency,omitzero" doc:"Requests in flight, up to 1,000. The default is 64."`
	RateLimit      *float64          `json:"rateLimit,omitzero" doc:"Requests a second, evenly paced, across all nodes. The default is no limit."`
}

// Retry is a retry policy: exponential backoff with full jitter.
type Retry struct {
	Base        *Duration `json:"base,omitzero" doc:"The longest wait before the first retry; it doubles with each. The default is 5s."`
	Cap         *Duration `json:"cap,omitzero" doc:"The longest wait of all. The default is 4h."`
	MaxAge      *Duration `json:"maxAge,omitzero" doc:"Give up after this long, less time paused. The default is 72h."`
	MaxAttempts *int      `json:"maxAttempts,omitzero" doc:"Give up after this many, counting the first. The default is no limit."`
}

// Scheme is a signature scheme: in JSON either a name or an object that describes one.
type Scheme struct {
	Name   string
	Custom *signature.Scheme
}

// MarshalJSON writes the object, or else the name.
func (s Scheme) MarshalJSON() ([]byte, error) {
	if s.Custom != nil {
		return json.Marshal(s.Custom)
	}
	return json.Marshal(s.Name)
}

// UnmarshalJSON reads an object or a name.
func (s *Scheme) UnmarshalJSON(text []byte) error {
	*s = Scheme{}
	if len(text) > 0 && text[0] == '{' {
		return json.Unmarshal(text, &s.Custom)
	}
	return json.Unmarshal(text, &s.Name)
}

// Endpoint is a subscription, with its health.
type Endpoint struct {
	ID string `json:"id"`
	Stream
	URL         string   `json:"url" doc:"A read token sees only the origin."`
	Description string   `json:"description,omitempty"`
	EventTypes  []string `json:"eventTypes"`
	Internal    bool     `json:"internal"`
	Labels
	Routing
	EndpointOptions
	Status          string    `json:"status" enum:"active,degraded,paused,disabled"`
	Pending         int64     `json:"pending" doc:"Unfinished deliveries."`
	OldestPendingAt time.Time `json:"oldestPendingAt,omitzero"`
	DeadLetters     int64     `json:"deadLetters"`
	LastError       string    `json:"lastError,omitempty" doc:"Until the next success."`
	Slot            int       `json:"slot" doc:"The node that holds this slot sends to it."`
	CreatedAt       time.Time `json:"createdAt"`
	Secret          string    `json:"secret,omitempty" doc:"Only in the reply that created the endpoint."`
	PublicKey       string    `json:"publicKey,omitempty" doc:"With the ed25519 scheme, beside secret."`
}

// EndpointQuery asks for a page of endpoints.
type EndpointQuery struct {
	Stream
	Status string `json:"status,omitempty" enum:"active,degraded,paused,disabled"`
	Alias  string `json:"alias,omitempty" doc:"Finds one endpoint of the tenant or source."`
	Page
}

// Test describes an event to send to one endpoint alone.
type Test struct {
	Type           string          `json:"type,omitempty" doc:"The default is surehook.test."`
	Data           json.RawMessage `json:"data,omitzero" doc:"The default is the type's example in the catalogue."`
	IdempotencyKey string          `json:"idempotencyKey,omitempty" doc:"The same test with the same key is sent once."`
}

// TestReceipt says where to follow a Test.
type TestReceipt struct {
	Receipt
	DeliveryID string `json:"deliveryId"`
}

// Trial runs a filter and a transform on a stored event, and sends nothing.
type Trial struct {
	Event     string  `json:"event" doc:"The id of an event of the endpoint's tenant or source."`
	Filter    *string `json:"filter,omitzero" doc:"The default is the endpoint's."`
	Transform *string `json:"transform,omitzero" doc:"The default is the endpoint's."`
}

// TrialResult is what a Trial would have sent.
type TrialResult struct {
	Matches bool   `json:"matches" doc:"It would be sent."`
	Body    string `json:"body,omitempty"`
	Error   string `json:"error,omitempty" doc:"It would be a dead letter, for this reason."`
}

// Backfill makes up for events that an endpoint did not get.
type Backfill struct {
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"`
	DryRun bool      `json:"dryRun,omitzero" doc:"Only count them."`
}

// BackfillReceipt says how much a Backfill found.
type BackfillReceipt struct {
	BulkReceipt
	RetainedSince time.Time `json:"retainedSince,omitzero" doc:"Set if retention has cut the range short: finished events before this time are gone."`
}

// Retried counts the deliveries that were made due.
type Retried struct {
	Matched int64 `json:"matched"`
}

// Secret is one of the secrets that an endpoint signs with.
type Secret struct {
	ID           string    `json:"id"`
	Secret       string    `json:"secret" doc:"What the receiver verifies with: the public key, if ed25519 is the only scheme."`
	PublicKey    string    `json:"publicKey,omitempty" doc:"With the ed25519 scheme."`
	CreatedAt    time.Time `json:"createdAt"`
	ExpiresAt    time.Time `json:"expiresAt,omitzero" doc:"When a replaced secret stops signing."`
	OldExpiresAt time.Time `json:"oldExpiresAt,omitzero" doc:"In the reply to a rotation: when the replaced secret stops signing."`
}

// Rotation replaces an endpoint's secret.
type Rotation struct {
	Secret         string    `json:"secret,omitempty" doc:"Made for you if left out."`
	Overlap        *Duration `json:"overlap,omitzero" doc:"How long the older secret signs too. The default is 24h."`
	IdempotencyKey string    `json:"idempotencyKey,omitempty" doc:"Sending it again changes nothing while the secret that it made is live."`
}

// Endpoints lists endpoints.
func (c *Client) Endpoints(ctx context.Context, query EndpointQuery) iter.Seq2[Endpoint, error] {
	return list[Endpoint](ctx, c, at("GET /v1/endpoints"), query)
}

// Endpoint returns an endpoint with its health.
func (c *Client) Endpoint(ctx context.Context, id string) (Endpoint, error) {
	return call[Endpoint](ctx, c, at("GET /v1/endpoints/{}", id), nil)
}

// CreateEndpoint creates an endpoint, and returns it with its secret.
func (c *Client) CreateEndpoint(ctx context.Context, spec EndpointSpec) (Endpoint, error) {
	return call[Endpoint](ctx, c, at("POST /v1/endpoints"), spec)
}

// PutEndpoint creates or replaces an endpoint. Only the request that creates it gets the
// secret back, so after a retry it may have to be read with EndpointSecrets.
func (c *Client) PutEndpoint(ctx context.Context, id string, spec EndpointSpec) (Endpoint, error) {
	return call[Endpoint](ctx, c, at("PUT /v1/endpoints/{}", id), spec)
}

// PatchEndpoint changes the given fields, named as in JSON. A nil goes back to the default.
func (c *Client) PatchEndpoint(ctx context.Context, id string, fields map[string]any) (Endpoint, error) {
	return call[Endpoint](ctx, c, at("PATCH /v1/endpoints/{}", id).repeatable(), fields)
}

// RemoveEndpoint removes an endpoint and cancels what is pending.
func (c *Client) RemoveEndpoint(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/endpoints/{}", id), nil, nil)
}

// PauseEndpoint stops the sending. Deliveries keep queueing.
func (c *Client) PauseEndpoint(ctx context.Context, id string) (Endpoint, error) {
	return call[Endpoint](ctx, c, at("POST /v1/endpoints/{}/pause", id).repeatable(), nil)
}

// ResumeEndpoint sends again after a pause or a disabling.
func (c *Client) ResumeEndpoint(ctx context.Context, id string) (Endpoint, error) {
	return call[Endpoint](ctx, c, at("POST /v1/endpoints/{}/resume", id).repeatable(), nil)
}

// RetryEndpoint makes all that is pending due now.
func (c *Client) RetryEndpoint(ctx context.Context, id string) (Retried, error) {
	return call[Retried](ctx, c, at("POST /v1/endpoints/{}/retry", id), nil)
}

// TestEndpoint sends an event to this endpoint alone.
func (c *Client) TestEndpoint(ctx context.Context, id string, test Test) (TestReceipt, error) {
	return call[TestReceipt](ctx, c, at("POST /v1/endpoints/{}/test", id), test)
}

// TryEndpoint runs a filter and a transform on a stored event, and sends nothing.
func (c *Client) TryEndpoint(ctx context.Context, id string, trial Trial) (TrialResult, error) {
	return call[TrialResult](ctx, c, at("POST /v1/endpoints/{}/try", id).repeatable(), trial)
}

// BackfillEndpoint starts a job that queues the stored events which an endpoint missed.
func (c *Client) BackfillEndpoint(ctx context.Context, id string, backfill Backfill) (BackfillReceipt, error) {
	return call[BackfillReceipt](ctx, c, at("POST /v1/endpoints/{}/backfill", id).repeatableIf(backfill.DryRun), backfill)
}

// EndpointSecrets shows the secrets that an endpoint signs with.
func (c *Client) EndpointSecrets(ctx context.Context, id string) iter.Seq2[Secret, error] {
	return list[Secret](ctx, c, at("GET /v1/endpoints/{}/secrets", id), nil)
}

// RotateEndpointSecret gives an endpoint a new secret.
func (c *Client) RotateEndpointSecret(ctx context.Context, id string, rotation Rotation) (Secret, error) {
	return call[Secret](ctx, c, at("POST /v1/endpoints/{}/secrets", id), rotation)
}

// RevokeEndpointSecret stops a secret from signing.
func (c *Client) RevokeEndpointSecret(ctx context.Context, id, secretID string) error {
	return c.send(ctx, at("DELETE /v1/endpoints/{}/secrets/{}", id, secretID), nil, nil)
}
