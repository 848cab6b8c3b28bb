package client

import "time"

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

// Summary is how the whole installation is doing.
type Summary struct {
	Pending         int64            `json:"pending" doc:"Unfinished deliveries."`
	OldestPendingAt time.Time        `json:"oldestPendingAt,omitzero" doc:"When the oldest one's event was accepted."`
	OverdueSince    time.Time        `json:"overdueSince,omitzero" doc:"When the one that has waited longest for an attempt was due."`
	DeadLetters     int64            `json:"deadLetters"`
	Endpoints       map[string]int64 `json:"endpoints" doc:"How many there are of each status."`
}
