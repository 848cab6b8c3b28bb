package model

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
)

// Endpoint is a subscription to one stream. Once shared it is never changed: an
// edit makes a new value with a higher Version.
type Endpoint struct {
	Key       int64
	ID        string
	Stream    int64
	Version   int64
	Internal  bool
	Disabled  bool
	Removed   bool
	CreatedAt time.Time
	EndpointConfig
}

// EndpointConfig is the part of an endpoint that is stored encrypted.
type EndpointConfig struct {
	URL         string   `json:"url"`
	Credentials []byte   `json:"credentials,omitzero"` // user:password, taken out of the URL
	Description string   `json:"description,omitempty"`
	EventTypes  []string `json:"eventTypes,omitzero"`
	client.Labels
	client.Routing
	client.EndpointOptions
	HasLines  bool     `json:"hasLines,omitzero"`  // it is or once was ordered
	Secrets   []Secret `json:"secrets"`            // newest first
	PausedAt  int64    `json:"pausedAt,omitzero"`  // Unix milliseconds, while it is paused
	PausedFor int64    `json:"pausedFor,omitzero"` // milliseconds, in all earlier pauses
}

// Paused reports whether a person has stopped the sending.
func (e *Endpoint) Paused() bool { return e.PausedAt != 0 }

// SetPaused pauses or resumes.
func (e *Endpoint) SetPaused(paused bool, now time.Time) {
	switch {
	case paused && !e.Paused():
		e.PausedAt = now.UnixMilli()
	case !paused && e.Paused():
		e.PausedFor += now.UnixMilli() - e.PausedAt
		e.PausedAt = 0
	}
}

// Clock reads milliseconds that stand still while the endpoint is paused.
// Deliveries age by it, so a pause costs them nothing and touches none of them.
func (e *Endpoint) Clock(now time.Time) int64 {
	return cmp.Or(e.PausedAt, now.UnixMilli()) - e.PausedFor
}

// AliveUntil is when a pull endpoint that is pulled now would be removed. The zero time is never.
func (e *Endpoint) AliveUntil(now time.Time) time.Time {
	if e.IdleTimeout == nil || e.Removed {
		return time.Time{}
	}
	return now.Add(time.Duration(*e.IdleTimeout))
}

// Spec describes the endpoint as it is, as the starting point of a partial edit.
// Its headers are left out: see Apply.
func (e *Endpoint) Spec() client.EndpointSpec {
	spec := client.EndpointSpec{URL: e.URL, Description: e.Description, EventTypes: e.EventTypes, Internal: e.Internal, Labels: e.Labels, Routing: HideCredentials(e.Routing), EndpointOptions: e.EndpointOptions}
	spec.Headers = nil
	return spec
}

// Apply checks spec and makes the endpoint match it. Credentials that spec does not
// mention are kept, and in a partial edit headers too, unless it moves the endpoint to
// another origin: they were entrusted to the old one.
func (e *Endpoint) Apply(spec client.EndpointSpec, stream *Stream, defaults client.EndpointOptions, partial bool, now time.Time) error {
	if stream.Kind != Tenant {
		defaults = sourceDefaults(stream.Source, spec.Internal)
	}
	if partial || spec.Pull {
		defaults.RateLimit = nil // here the absence of these means no limit
	}
	if partial {
		defaults.Retry.MaxAttempts = nil
	}
	moved, err := e.applyRouting(spec, partial)
	if err != nil {
		return err
	}
	if moved {
		maps.DeleteFunc(e.Headers, func(_, value string) bool { return !isPlaceholder(value) })
	} else if partial && spec.Headers == nil {
		defaults.Headers = nil
	}
	if partial && spec.Headers == nil {
		spec.Headers = e.Headers
	}
	if spec.Headers, err = mergeHeaders(defaults.Headers, spec.Headers, e.Headers); err != nil {
		return err
	}
	if e.EndpointOptions, err = completeOptions(spec.EndpointOptions, defaults, stream.Kind); err != nil {
		return err
	}
	if e.EventTypes, err = checkEventTypes(spec.EventTypes, stream.Kind); err != nil {
		return err
	}
	if _, err := e.Rules(); err != nil {
		return err
	}
	if err := CheckID("alias", spec.Alias); err != nil && spec.Alias != "" {
		return err
	}
	if err := cmp.Or(checkMetadata(spec.Metadata), checkChannels(spec.Channels)); err != nil {
		return err
	} else if stream.Kind != Tenant && len(spec.Channels) > 0 {
		return Invalid("channels", "only published events have channels; leave them out")
	}
	e.Description, e.Internal, e.Labels = spec.Description, spec.Internal, spec.Labels
	e.Disabled = *cmp.Or(spec.Disabled, &e.Disabled)

	if secret := strings.TrimSpace(spec.Secret); len(e.Secrets) == 0 || spec.Secret != "" && !e.Secrets[0].is(secret) {
		if err := e.Rotate(client.Rotation{Secret: spec.Secret}, now); err != nil {
			return err
		}
	}
	if _, err := e.Signers(now); err != nil {
		return Invalid("schemes", "%v; rotate to a secret that it can use, and delete the old one, first", err)
	}
	return CheckText("description", e.Description, 1024)
}

// applyRouting sets where the endpoint is and how it is reached, and reports whether its origin changed.
func (e *Endpoint) applyRouting(spec client.EndpointSpec, partial bool) (moved bool, err error) {
	var address string
	var credentials []byte
	switch {
	case e.Key != 0 && spec.Pull != e.Pull:
		return false, Invalid("pull", "cannot be changed; create a new endpoint")
	case spec.Pull && (spec.URL != "" || spec.OAuth2 != nil || spec.TLS != nil || spec.RateLimit != nil):
		return false, Invalid("pull", "such an endpoint is sent nothing; leave out url, oauth2, tls and rateLimit")
	case !spec.Pull && spec.IdleTimeout != nil:
		return false, Invalid("idleTimeout", "is only for a pull endpoint; leave it out")
	case !spec.Pull:
		if address, credentials, err = ParseURL(spec.URL); err != nil {
			return false, err
		}
	}
	if moved = Origin(address) != Origin(e.URL); moved {
		e.Credentials, e.OAuth2, e.TLS = nil, nil, nil
		if partial && spec.OAuth2 != nil && (spec.OAuth2.ClientSecret == Hidden || spec.OAuth2.ClientSecret == "") {
			spec.OAuth2 = nil
		}
		if partial && spec.TLS != nil && spec.TLS.Key == Hidden {
			// The CA is no credential, and may have come with this edit.
			if spec.TLS = (&client.TLS{CA: spec.TLS.CA}); spec.TLS.CA == "" {
				spec.TLS = nil
			}
		}
	}
	if credentials != nil {
		e.Credentials = credentials
	}
	if err := cmp.Or(e.applyOAuth2(spec.OAuth2), e.applyTLS(spec.TLS)); err != nil {
		return false, err
	}
	e.URL, e.Routing, e.HasLines = address, spec.Routing, e.HasLines || spec.Ordered
	return moved, CheckRange("idleTimeout", e.IdleTimeout, client.Duration(time.Second), client.Duration(maxRetryPeriod))
}
