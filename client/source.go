package client

import (
	"context"
	"iter"
	"time"

	"github.com/surehook/surehook/signature"
)

// SourceSpec describes a source: a public URL for one account with a provider.
type SourceSpec struct {
	SourceOptions
	Secret      string `json:"secret,omitempty" doc:"The provider's signing secret or public key. Left out, the stored ones are kept; another one starts a rotation."`
	VerifyToken string `json:"verifyToken,omitempty" doc:"For a provider whose handshake shows one, such as meta. Left out, the stored one is kept."`
}

// SourceOptions are the settings of a source that are no secret.
type SourceOptions struct {
	Provider       string            `json:"provider" doc:"One of GET /v1/providers, or custom."`
	Scheme         *signature.Scheme `json:"scheme,omitzero" doc:"With the provider custom: how it signs."`
	Description    string            `json:"description,omitempty"`
	AllowIPs       []string          `json:"allowIps,omitzero" doc:"Addresses or ranges that requests must come from, on top of the signature."`
	Tolerance      *Duration         `json:"tolerance,omitzero" doc:"How far the time of signing may be from now. The default is the provider's."`
	MaxBody        *Size             `json:"maxBody,omitzero" doc:"In bytes, or with a unit; up to 32MiB. The default is the provider's, or the server's."`
	EventID        string            `json:"eventId,omitempty" doc:"Where the id is, if not where the provider puts it: a JSON path, header:NAME, form:NAME, digest or none."`
	EventType      string            `json:"eventType,omitempty" doc:"Where the type is, likewise."`
	OrderingKey    string            `json:"orderingKey,omitempty" doc:"The JSON path of the key for ordered endpoints, such as data.object.id."`
	ForwardHeaders []string          `json:"forwardHeaders,omitzero" doc:"More headers of the request to pass on."`
	Confirm        *Confirm          `json:"confirm,omitzero"`
}

// Confirm has an event checked with the provider's API before it is forwarded.
type Confirm struct {
	URL        string            `json:"url" doc:"Asked with GET. {json:PATH} in its path or query is filled from the event's body."`
	Headers    map[string]string `json:"headers,omitzero" doc:"They are shown as [hidden], and [hidden] keeps the stored value."`
	Expect     string            `json:"expect,omitempty" doc:"A CEL condition over event and response, the two JSON bodies."`
	EventTypes []string          `json:"eventTypes,omitzero" doc:"Which events need it. Empty means all."`
	Internal   bool              `json:"internal,omitzero" doc:"Allows private addresses and plain HTTP."`
}

// Source is a public URL for one account with a provider.
type Source struct {
	ID  string `json:"id"`
	URL string `json:"url" doc:"Give this to the provider."`
	SourceOptions
	Signs     Signs     `json:"signs"`
	Warnings  []string  `json:"warnings" doc:"What the signature does not protect, and what is still to be set up."`
	CreatedAt time.Time `json:"createdAt"`
}

// Signs says what cannot be changed without breaking a provider's signature.
type Signs struct {
	Body bool `json:"body"`
	ID   bool `json:"id"`
	Type bool `json:"type"`
	Time bool `json:"time"`
}

// Provider is a sender whose webhooks a source can verify.
type Provider struct {
	Name             string `json:"name"`
	Title            string `json:"title"`
	Signs            Signs  `json:"signs"`
	NeedsVerifyToken bool   `json:"needsVerifyToken"`
	PublicKey        bool   `json:"publicKey" doc:"Its secret is a public key."`
}

// SourceSecret is one of the secrets that a source verifies with.
type SourceSecret struct {
	ID             string    `json:"id"`
	Secret         string    `json:"secret,omitempty" doc:"Only in the reply to a rotation that made it up."`
	CreatedAt      time.Time `json:"createdAt"`
	LastUsedAt     time.Time `json:"lastUsedAt,omitzero" doc:"When it last verified a request."`
	Uses           int64     `json:"uses"`
	SafeToRevoke   bool      `json:"safeToRevoke"`
	SafeToRevokeAt time.Time `json:"safeToRevokeAt,omitzero" doc:"Set once a newer secret has taken over: a day after this one's last use."`
	Advice         string    `json:"advice"`
}

// SourceRotation adds a secret to a source. The older ones verify until they are deleted.
type SourceRotation struct {
	Secret string `json:"secret,omitempty" doc:"Made up if left out, for providers that let you choose."`
}

// Rejections are the requests that one node has refused for a source since it started.
type Rejections struct {
	Node   string           `json:"node"`
	Counts map[string]int64 `json:"counts" doc:"By reason."`
	Items  []Rejection      `json:"items" doc:"The latest 100, newest first."`
}

// Rejection is a request that was refused.
type Rejection struct {
	At      time.Time `json:"at"`
	Address string    `json:"address"`
	Reason  string    `json:"reason" enum:"missing_signature,malformed_signature,wrong_signature,stale_timestamp,no_secret,address_not_allowed,untrusted_peer,plain_http,unreadable,too_large,too_slow,busy"`
}

// Providers lists the senders that a source can verify.
func (c *Client) Providers(ctx context.Context) iter.Seq2[Provider, error] {
	return list[Provider](ctx, c, at("GET /v1/providers"), nil)
}

// Sources lists sources.
func (c *Client) Sources(ctx context.Context, page Page) iter.Seq2[Source, error] {
	return list[Source](ctx, c, at("GET /v1/sources"), page)
}

// Source returns a source.
func (c *Client) Source(ctx context.Context, id string) (Source, error) {
	return call[Source](ctx, c, at("GET /v1/sources/{}", id), nil)
}

// PutSource creates or replaces a source.
func (c *Client) PutSource(ctx context.Context, id string, spec SourceSpec) (Source, error) {
	return call[Source](ctx, c, at("PUT /v1/sources/{}", id), spec)
}

// RemoveSource erases a source with its endpoints and events.
func (c *Client) RemoveSource(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/sources/{}", id), nil, nil)
}

// Rejections returns what the node that answers has refused for a source.
func (c *Client) Rejections(ctx context.Context, id string) (Rejections, error) {
	return call[Rejections](ctx, c, at("GET /v1/sources/{}/rejections", id), nil)
}

// SourceSecrets says how each of a source's secrets is used.
func (c *Client) SourceSecrets(ctx context.Context, id string) iter.Seq2[SourceSecret, error] {
	return list[SourceSecret](ctx, c, at("GET /v1/sources/{}/secrets", id), nil)
}

// RotateSourceSecret adds a secret. The older ones still verify.
func (c *Client) RotateSourceSecret(ctx context.Context, id string, rotation SourceRotation) (SourceSecret, error) {
	return call[SourceSecret](ctx, c, at("POST /v1/sources/{}/secrets", id), rotation)
}

// RevokeSourceSecret stops a secret from verifying.
func (c *Client) RevokeSourceSecret(ctx context.Context, id, secretID string) error {
	return c.send(ctx, at("DELETE /v1/sources/{}/secrets/{}", id, secretID), nil, nil)
}
