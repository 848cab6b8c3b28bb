package client

import (
	"context"
	"iter"
	"time"
)

// PortalSpec asks for a link to a tenant's portal.
type PortalSpec struct {
	ExpiresIn *Duration `json:"expiresIn,omitzero" doc:"Up to 7d. The default is 1h."`
}

// Link signs in whoever has it.
type Link struct {
	URL       string    `json:"url"`
	Token     string    `json:"token,omitempty" doc:"Of a portal link: it also works on the API."`
	ExpiresAt time.Time `json:"expiresAt"`
}

// TenantSpec describes a tenant.
type TenantSpec struct {
	Name         string            `json:"name,omitempty"`
	ContactEmail string            `json:"contactEmail,omitempty" doc:"Where alerts about its endpoints go. A pinned token cannot change it."`
	Metadata     map[string]string `json:"metadata,omitempty" doc:"Your own notes, up to 16 KiB."`
}

// NewTenant describes a tenant that must not exist yet.
type NewTenant struct {
	ID string `json:"id"`
	TenantSpec
}

// Tenant is a customer of the operator.
type Tenant struct {
	ID string `json:"id"`
	TenantSpec
	CreatedAt time.Time `json:"createdAt"`
}

// Tenants lists tenants.
func (c *Client) Tenants(ctx context.Context, page Page) iter.Seq2[Tenant, error] {
	return list[Tenant](ctx, c, at("GET /v1/tenants"), page)
}

// Tenant returns a tenant.
func (c *Client) Tenant(ctx context.Context, id string) (Tenant, error) {
	return call[Tenant](ctx, c, at("GET /v1/tenants/{}", id), nil)
}

// CreateTenant creates a tenant, and fails with a 409 if it exists.
func (c *Client) CreateTenant(ctx context.Context, tenant NewTenant) (Tenant, error) {
	return call[Tenant](ctx, c, at("POST /v1/tenants"), tenant)
}

// PutTenant creates or replaces a tenant.
func (c *Client) PutTenant(ctx context.Context, id string, spec TenantSpec) (Tenant, error) {
	return call[Tenant](ctx, c, at("PUT /v1/tenants/{}", id), spec)
}

// RemoveTenant erases a tenant with its endpoints, tokens and events.
func (c *Client) RemoveTenant(ctx context.Context, id string) error {
	return c.send(ctx, at("DELETE /v1/tenants/{}", id), nil, nil)
}

// CreatePortalLink makes a link to a tenant's portal.
func (c *Client) CreatePortalLink(ctx context.Context, tenant string, spec PortalSpec) (Link, error) {
	return call[Link](ctx, c, at("POST /v1/tenants/{}/portal", tenant), spec)
}
