// Package web serves the dashboard and the portal. They are the same pages under different
// tokens: every page calls the gateway, which alone decides what a token may see and do.
package web

import (
	"embed"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/gateway"
)

//go:embed assets templates snippets
var files embed.FS

// site is the dashboard or the portal.
type site struct {
	gateway *gateway.Gateway
	mux     *http.ServeMux
	log     *slog.Logger
	logged  rate.Sometimes
	portal  *Portal // nil on the dashboard
}

func newSite(mux *http.ServeMux, g *gateway.Gateway, portal *Portal, log *slog.Logger) *site {
	s := &site{gateway: g, mux: mux, log: log, logged: rate.Sometimes{Interval: time.Second}, portal: portal}
	s.sharedPages()
	return s
}

// RegisterDashboard adds the dashboard to mux. The API reference is drawn from spec.
func RegisterDashboard(mux *http.ServeMux, g *gateway.Gateway, spec *huma.OpenAPI, log *slog.Logger) {
	s := newSite(mux, g, nil, log)
	s.handle("GET /assets/{name}", serveAsset)
	s.handle("GET /sign-in", s.anonymous(signInPage))
	s.handle("POST /sign-in", s.anonymous(signIn))
	s.handle("POST /sign-out", s.anonymous(signOut))

	s.page("GET /events", eventsPage)
	s.page("GET /events/{id}", eventPage)
	s.page("GET /events/{id}/body", eventBody)
	s.page("POST /deliveries/{id}/cancel", cancelDelivery)
	s.page("POST /jobs/{id}/stop", stopJob)
	s.form("/endpoints/{id}/backfill", backfillPage)
	s.page("GET /sources", listPage("sources", "Sources", g.Sources))
	s.form("/new/source", sourceFormPage)
	s.page("GET /sources/{id}", sourcePage)
	s.form("/sources/{id}/edit", sourceFormPage)
	s.page("POST /sources/{id}/secrets", sourcePage)
	s.page("POST /sources/{id}/secrets/{secret}/revoke", revokeSourceSecret)
	s.page("POST /sources/{id}/remove", removeSource)
	s.page("GET /tenants", listPage("tenants", "Tenants", g.Tenants))
	s.form("/new/tenant", newTenantPage)
	s.form("/tenants/{id}", tenantPage)
	s.page("POST /tenants/{id}/portal", portalLinkPage)
	s.page("POST /tenants/{id}/remove", removeTenant)
	s.form("/new/event-type", eventTypeFormPage)
	s.form("/event-types/{id}/edit", eventTypeFormPage)
	s.page("POST /event-types/{id}/remove", removeEventType)
	s.page("GET /tokens", listPage("tokens", "Tokens", g.Tokens))
	s.form("/new/token", newTokenPage)
	s.page("POST /tokens/{id}/revoke", revokeToken)
	s.page("GET /nodes", nodesPage)
	s.page("GET /audit", auditPage)
	s.page("GET /reference", referencePage(spec))
}

// sharedPages are those that the portal has too. What makes something is under /new,
// because "new" could be an id.
func (s *site) sharedPages() {
	s.page("GET /{$}", overviewPage)
	s.page("GET /find", find)
	s.page("GET /deliveries", deliveriesPage)
	s.page("GET /deliveries/{id}", deliveryPage)
	s.page("GET /deliveries/{id}/body", deliveryBody)
	s.page("POST /deliveries/{id}/replay", replayDelivery)
	s.page("GET /dead-letters", deadLettersPage)
	s.page("POST /dead-letters", settleSelection)
	s.form("/dead-letters/{action}", settleAllPage)
	s.page("GET /jobs/{id}", jobPage)
	s.page("GET /endpoints", endpointsPage)
	s.form("/new/endpoint", newEndpointPage)
	s.page("GET /endpoints/{id}", endpointPage)
	s.page("POST /endpoints/{id}/{action}", actOnEndpoint)
	s.form("/endpoints/{id}/edit", editEndpointPage)
	s.form("/endpoints/{id}/test", testEndpointPage)
	s.form("/endpoints/{id}/try", tryPage)
	s.form("/endpoints/{id}/secrets", secretsPage)
	s.page("POST /endpoints/{id}/secrets/{secret}/revoke", revokeSecret)
	s.page("GET /event-types", listPage("event-types", "Event types", s.gateway.EventTypes))
	s.page("GET /verify", verifyPage)
}

// page adds a route that needs a token.
func (s *site) page(pattern string, serve func(*visit) error) {
	authenticate := readSession
	if s.portal != nil {
		authenticate = readPortalToken
	}
	s.handle(pattern, s.anonymous(func(v *visit) error {
		who, err := authenticate(v)
		if err != nil {
			return err
		}
		v.who, v.can = who, gateway.RightsOf(who)
		return serve(v)
	}))
}

// form adds a page that posts to itself.
func (s *site) form(path string, serve func(*visit) error) {
	s.page("GET "+path, serve)
	s.page("POST "+path, serve)
}

func (s *site) handle(pattern string, serve http.HandlerFunc) {
	s.mux.Handle(pattern, protect(serve, s.portal.ancestors()))
}

// protect refuses cross-origin writes, and has the browser run and load nothing but our own files.
func protect(next http.Handler, ancestors string) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	policy := "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors " + ancestors
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
