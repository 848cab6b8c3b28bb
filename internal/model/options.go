package model

import (
	"cmp"
	"time"

	"github.com/surehook/surehook/client"
)

// The values of the body option.
const (
	BodyEnvelope = "envelope"
	BodyData     = "data"
)

// MaxTimeout bounds an attempt, and with it a clean stop.
const MaxTimeout = 2 * time.Minute

const maxRetryPeriod = 10 * 365 * 24 * time.Hour

// CheckDefaults refuses defaults that an endpoint could not start from.
func CheckDefaults(defaults client.EndpointOptions) error {
	_, err := mergeHeaders(nil, defaults.Headers, nil)
	if err == nil {
		_, err = completeOptions(defaults, client.EndpointOptions{}, Tenant)
	}
	return err
}

// completeOptions fills what is missing from defaults, then from the built-in
// values, and checks the result. Headers are taken as they are.
func completeOptions(o, defaults client.EndpointOptions, kind Kind) (_ client.EndpointOptions, err error) {
	o.Timeout = cmp.Or(o.Timeout, defaults.Timeout, new(client.Duration(15*time.Second)))
	o.MaxConcurrency = cmp.Or(o.MaxConcurrency, defaults.MaxConcurrency, new(64))
	o.RateLimit = cmp.Or(o.RateLimit, defaults.RateLimit)
	o.Retry.Base = cmp.Or(o.Retry.Base, defaults.Retry.Base, new(client.Duration(5*time.Second)))
	o.Retry.Cap = cmp.Or(o.Retry.Cap, defaults.Retry.Cap, new(client.Duration(4*time.Hour)))
	o.Retry.MaxAge = cmp.Or(o.Retry.MaxAge, defaults.Retry.MaxAge, new(client.Duration(72*time.Hour)))
	o.Retry.MaxAttempts = cmp.Or(o.Retry.MaxAttempts, defaults.Retry.MaxAttempts)
	if o.Schemes == nil {
		o.Schemes = defaults.Schemes
	}
	if o.Schemes == nil {
		o.Schemes = defaultSchemes
	}

	if o.Body, err = OneOf("body", cmp.Or(o.Body, defaults.Body, BodyEnvelope), BodyEnvelope, BodyData); err != nil {
		return o, err
	}
	if kind == Source && o.Body == BodyData {
		return o, Invalid("body", "a received event has no envelope, and is sent as it came; leave body out")
	}
	var signed []string
	if o.Schemes, signed, err = checkSchemes(o.Schemes, kind); err != nil {
		return o, err
	}
	const shortest = client.Duration(time.Millisecond)
	return o, cmp.Or(
		checkHeaders(o.Headers, signed),
		CheckRange("timeout", o.Timeout, shortest, client.Duration(MaxTimeout)),
		CheckRange("maxConcurrency", o.MaxConcurrency, 1, 1000),
		CheckRange("rateLimit", o.RateLimit, 0.001, 100_000),
		CheckRange("retry.base", o.Retry.Base, shortest, client.Duration(maxRetryPeriod)),
		CheckRange("retry.cap", o.Retry.Cap, shortest, client.Duration(maxRetryPeriod)),
		CheckRange("retry.maxAge", o.Retry.MaxAge, shortest, client.Duration(maxRetryPeriod)),
		CheckRange("retry.maxAttempts", o.Retry.MaxAttempts, 1, 1_000_000),
	)
}
