package dispatch

import (
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/signature"
)

// target is what can be worked out once for all the requests to one version of an endpoint.
type target struct {
	endpoint  *model.Endpoint
	stream    *model.Stream
	rules     *model.Rules
	turns     *semaphore.Weighted // to run them
	out       *egress.Client
	tokens    *egress.Tokens // with OAuth2
	url       *url.URL
	header    http.Header
	templates map[string]string // the headers with {id} or {type}
	signers   []*signature.Signer
	until     time.Time // when one of its secrets expires; zero for never
}

func newTarget(e *model.Endpoint, stream *model.Stream, out *egress.Client, now time.Time) (*target, error) {
	t := &target{endpoint: e, stream: stream, out: out, turns: newTurns(), templates: map[string]string{},
		header: http.Header{"User-Agent": {"Surehook"}}}
	if len(e.Credentials) > 0 {
		t.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString(e.Credentials))
	}
	for name, value := range e.Headers {
		if strings.Contains(value, "{id}") || strings.Contains(value, "{type}") {
			t.templates[name] = value
		}
		t.header.Set(name, value)
	}
	// A secret never outlives a newer one, so the oldest expires first.
	live := e.LiveSecrets(now)
	t.until = live[len(live)-1].ExpiresAt

	var err error
	if t.url, err = url.Parse(e.URL); err != nil {
		return nil, errors.New("the stored URL is not valid")
	}
	if t.signers, err = e.Signers(now); err != nil {
		return nil, err
	}
	if t.rules, err = e.Rules(); err != nil {
		return nil, err
	}
	if e.TLS != nil {
		config, err := model.TLSConfig(e.TLS)
		if err != nil {
			return nil, err
		}
		t.out = out.WithTLS(config)
	}
	if e.OAuth2 != nil {
		t.tokens = t.out.Tokens(e.OAuth2, e.Internal)
	}
	return t, nil
}

func (t *target) serves(e *model.Endpoint, stream *model.Stream, now time.Time) bool {
	return t != nil && t.endpoint.Version == e.Version && t.stream.Source == stream.Source && (t.until.IsZero() || now.Before(t.until))
}

var jsonType = []string{"application/json"}

// request signs a delivery afresh.
func (t *target) request(d *model.Delivery, to *url.URL, now time.Time) egress.Request {
	e := t.endpoint
	r := egress.Request{Method: http.MethodPost, URL: to, Header: make(http.Header, len(t.header)+8), Body: d.Shape.Of(d.Body, d.Output), Internal: e.Internal}
	if d.Arrival != nil {
		maps.Copy(r.Header, d.Arrival.Forward)
	}
	asReceived := d.Arrival != nil && d.Shape == model.Whole
	if !asReceived {
		r.Header["Content-Type"] = jsonType
		delete(r.Header, "Content-Encoding")
	}
	if d.Shape == model.DataOnly {
		if contentType := model.ContentTypeOf(d.Body); contentType != "" {
			r.Header.Set("Content-Type", contentType)
		}
	}
	maps.Copy(r.Header, t.header)
	for name, value := range t.templates {
		r.Header.Set(name, strings.NewReplacer("{id}", d.EventID, "{type}", d.Type).Replace(value))
	}
	message := signature.Message{ID: d.EventID, Time: now, Method: r.Method, URL: e.URL, Body: r.Body}
	if to != t.url {
		message.URL = to.String()
	}

	// Only what the provider really sent is ever signed in its name.
	var asProvider http.Header
	if asReceived && slices.Contains(e.Schemes, model.ProviderScheme) {
		asProvider = d.Arrival.Kept.Clone()
		if asProvider == nil {
			asProvider = http.Header{}
		}
		if address := t.stream.Source.Receiver.ResignURL(asProvider, message); address != message.URL {
			if u, err := url.Parse(address); err == nil {
				r.URL, message.URL = u, address
			}
		}
		t.stream.Source.Receiver.Resign(asProvider, message)
	}
	for _, signer := range t.signers {
		signer.Sign(r.Header, message)
	}
	maps.Copy(r.Header, asProvider)
	return r
}
