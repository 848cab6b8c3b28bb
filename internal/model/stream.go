package model

import (
	"cmp"
	"net/mail"
	"time"

	"github.com/surehook/surehook/client"
)

// Kind tells the sorts of stream apart.
type Kind string

// Events are published to a tenant, and received by a source.
const (
	Tenant Kind = "tenant"
	Source Kind = "source"
	// Alerts is the kind of the one stream that has Surehook's own events. The API calls it a source.
	Alerts Kind = "alerts"
)

// These two streams always exist.
const (
	DefaultTenant = "default"
	AlertStream   = "surehook"
)

// Stream is what every event and endpoint belongs to.
type Stream struct {
	Key       int64
	Kind      Kind
	ID        string
	Version   int64 // of the last change to it or to one of its endpoints
	Removed   bool
	CreatedAt time.Time
	StreamConfig
}

// StreamConfig is the part of a stream that is stored encrypted.
type StreamConfig struct {
	Tenant client.TenantSpec `json:"tenant,omitzero"`
	Source *SourceConfig     `json:"source,omitzero"`
}

// Ref names a stream as the API does.
func (k Kind) Ref(id string) client.Stream {
	if k != Tenant {
		return client.Stream{Source: id}
	}
	return client.Stream{Tenant: id}
}

// CheckTenant refuses a tenant that cannot be stored.
func CheckTenant(id string, spec client.TenantSpec) error {
	if spec.ContactEmail != "" {
		if address, err := mail.ParseAddress(spec.ContactEmail); err != nil || address.Address != spec.ContactEmail {
			return Invalid("contactEmail", "write one bare address, such as ops@example.com")
		}
	}
	return cmp.Or(CheckID("id", id), CheckText("name", spec.Name, 256), CheckText("contactEmail", spec.ContactEmail, 254), checkMetadata(spec.Metadata))
}
