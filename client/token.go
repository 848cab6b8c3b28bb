package client

import (
	"context"
	"iter"
	"time"
)

// Role says what a token may do.
type Role string

// The roles.
const (
	RoleAdmin   Role = "admin"   // everything
	RoleApp     Role = "app"     // manages tenants, their endpoints and events
	RolePublish Role = "publish" // publishes
	RoleRead    Role = "read"    // looks, with no secrets and only the origin of a URL
	RolePull    Role = "pull"    // pulls from one endpoint

	// RolePortal is that of a portal link's token: one tenant's endpoints and deliveries.
	RolePortal Role = "portal"
)

// TokenSpec describes a token to create.
type TokenSpec struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role" enum:"admin,app,publish,read,pull"`
	Tenant    string    `json:"tenant,omitempty" doc:"Pins the token to this tenant. Not for admin."`
	Endpoint  string    `json:"endpoint,omitempty" doc:"With the role pull: the endpoint that it pulls from."`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// Token is an API token.
type Token struct {
	ID string `json:"id"`
	TokenSpec
	CreatedAt time.Time `json:"createdAt"`
	Token     string    `json:"token,omitempty" doc:"Only in the reply that created it: the server keeps a hash."`
}

// AuditEntry is something that a token did.
type AuditEntry struct {
	At        time.Time `json:"at"`
	Token     string    `json:"token" doc:"Its id; admin for the server's own token, and surehook for the server itself."`
	TokenName string    `json:"tokenName,omitempty"`
	Action    string    `json:"action" doc:"Such as endpoint.saved or secret.shown."`
	Subject   string    `json:"subject" doc:"The id of what it was done to."`
	Detail    string    `json:"detail,omitempty"`
}

// AuditQuery asks for a page of the audit log.
type AuditQuery struct {
	Token   string    `json:"token,omitempty"`
	Action  string    `json:"action,omitempty" doc:"An action, or its start, such as endpoint."`
	Subject string    `json:"subject,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Page
}

// Tokens lists tokens, without their text.
func (c *Client) Tokens(ctx context.Context, page Page) iter.Seq2[Token, error] {
	return list[Token](ctx, c, at("GET /v1/tokens"), page)
}

// CreateToken makes a token. Only this reply has its text.
func (c *Client) CreateToken(ctx context.Context, spec TokenSpec) (Token, error) {
	return call[Token](ctx, c, at("POST /v1/tokens"), spec)
}

// RevokeToken removes a token.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/tokens/{}", id), nil, nil)
}

// Audit lists what tokens have done, newest first.
func (c *Client) Audit(ctx context.Context, query AuditQuery) iter.Seq2[AuditEntry, error] {
	return list[AuditEntry](ctx, c, at("GET /v1/audit"), query)
}

// CreateSignInLink makes a link that signs in to the dashboard once.
func (c *Client) CreateSignInLink(ctx context.Context) (Link, error) {
	return call[Link](ctx, c, at("POST /v1/sign-in-links"), nil)
}
