// Package ingest serves /in, where providers send their webhooks.
package ingest

import (
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/signature"
)

type handler struct {
	gateway  *gateway.Gateway
	proxies  Proxies
	problems *api.Problems
	budgets  sync.Map // by the source's key
}

// Register adds /in/{source} to mux. Handshakes come with any method.
func Register(mux *http.ServeMux, g *gateway.Gateway, proxies Proxies, log *slog.Logger) {
	h := &handler{gateway: g, proxies: proxies, problems: api.NewProblems(log)}
	mux.Handle("/in/{source}", h)
	mux.Handle("/in/{source}/{$}", h)
}

var (
	errNoSource = errors.New("no such source")
	errNoSecret = errors.New("the source has no secret")
	errAddress  = errors.New("the address is not allowed")
)

type refusal struct {
	err    error
	reason string
	status int
}

// refusals are the reasons to turn a request down. Every 401 looks the same from outside.
var refusals = []refusal{
	{errNoSource, "unknown_source", http.StatusUnauthorized},
	{errNoSecret, "no_secret", http.StatusUnauthorized},
	{errAddress, "address_not_allowed", http.StatusUnauthorized},
	{ErrUntrustedPeer, "untrusted_peer", http.StatusUnauthorized},
	{ErrPlainHTTP, "plain_http", http.StatusUnauthorized},
	{signature.ErrMissing, "missing_signature", http.StatusUnauthorized},
	{signature.ErrMalformed, "malformed_signature", http.StatusUnauthorized},
	{signature.ErrMismatch, "wrong_signature", http.StatusUnauthorized},
	{signature.ErrStale, "stale_timestamp", http.StatusUnauthorized},
	{signature.ErrUnreadable, "unreadable", http.StatusBadRequest},
	{signature.ErrTooLarge, "too_large", http.StatusRequestEntityTooLarge},
	{errBusy, "busy", http.StatusServiceUnavailable},
	{errIncomplete, "too_slow", http.StatusServiceUnavailable},
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	from, peerErr := h.proxies.Client(r)
	source, err := h.gateway.Inlet(r.Context(), r.PathValue("source"))
	if err == nil {
		if err = peerErr; err == nil {
			err = h.receive(w, r, source, from)
		}
	}
	if model.IsNotFound(err) {
		err = errNoSource
	}
	if err != nil {
		h.refuse(w, r, source, from, err)
	}
}

func (h *handler) receive(w http.ResponseWriter, r *http.Request, source *model.Stream, from netip.Addr) error {
	config := source.Source
	if len(config.Allowed) > 0 && !config.Allowed.Contains(from) {
		return errAddress
	}
	limit := config.BodyLimit(h.gateway.MaxBody)
	shared, ok := h.budgets.Load(source.Key)
	if !ok {
		shared, _ = h.budgets.LoadOrStore(source.Key, &budget{})
	}
	body, release, err := shared.(*budget).read(w, r, limit)
	defer release()
	if err != nil {
		return err
	}

	// Behind a proxy the request's own host and scheme are not those that were signed.
	webhook, receipt, err := h.gateway.Receive(r.Context(), source.ID,
		signature.Request{Method: r.Method, URL: h.gateway.PublicURL + r.URL.RequestURI(), Header: r.Header, Body: body, MaxDecoded: limit})
	switch {
	case err != nil && len(config.Secrets) == 0:
		return errNoSecret
	case err != nil:
		return err
	case webhook.Reply != nil || webhook.Handshake:
		webhook.Reply.Write(w)
	default:
		api.Reply(w, http.StatusOK, receipt)
	}
	return nil
}

func (h *handler) refuse(w http.ResponseWriter, r *http.Request, source *model.Stream, from netip.Addr, err error) {
	if i := slices.IndexFunc(refusals, func(known refusal) bool { return errors.Is(err, known.err) }); i >= 0 {
		if h.gateway.Reject(source, from, refusals[i].reason); refusals[i].status == http.StatusUnauthorized {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		err = model.Refuse(refusals[i].status, "", "%v", err)
	}
	h.problems.Write(w, r, err)
}
