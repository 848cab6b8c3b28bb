package web

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/ingest"
	"github.com/surehook/surehook/internal/model"
)

// RegisterPortal adds /portal/ to mux.
//
// That address is an empty frame. Its script takes the token from the fragment and fetches each
// page from /portal/pages/ with it. So the portal needs no cookie and no storage, which a
// cross-site iframe may not have, and which two tenants' portals in one browser would share.
func RegisterPortal(mux *http.ServeMux, g *gateway.Gateway, portal *Portal, proxies ingest.Proxies, log *slog.Logger) {
	s := newSite(http.NewServeMux(), g, portal, log)
	s.page("/", func(*visit) error { return errNotFound })

	routes := http.NewServeMux()
	routes.Handle("/portal/pages/", http.StripPrefix("/portal/pages", s.mux))
	for pattern, serve := range map[string]http.HandlerFunc{
		"GET /portal/{$}":              s.anonymous(func(v *visit) error { return v.show("portal", "Webhooks", data{}) }),
		"GET /portal/assets/{name}":    serveAsset,
		"GET /portal/assets/brand.css": portal.serveColors,
		"GET /portal/assets/logo":      portal.serveLogo,
	} {
		routes.Handle(pattern, protect(serve, portal.ancestors()))
	}
	mux.HandleFunc("/portal/", func(w http.ResponseWriter, r *http.Request) {
		if _, err := proxies.Client(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

// readPortalToken takes no other kind, or the public address would be a way round --admin-listen.
func readPortalToken(v *visit) (*model.Token, error) {
	who, err := v.gateway.Authenticate(v, strings.TrimPrefix(v.r.Header.Get("Authorization"), "Bearer "))
	if err == nil && who.Role != client.RolePortal {
		return nil, errSignedOut
	}
	return who, err
}
