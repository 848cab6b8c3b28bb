package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

func TestCustomerCannotReachAnothersPages(t *testing.T) {
	t.Parallel()
	s := start(t)
	mine, other := addCustomer(s, "acme"), addCustomer(s, "globex")
	v := inPortal(s, portalLink(s.API, "acme", "").Token)
	for _, path := range slices.Concat(other.ownPages(), mine.operatorPages(), []string{"/deliveries/" + other.delivery + "/body", "/deliveries?endpoint=" + other.endpoint.ID}) {
		v.must(404, "GET "+path)
		v.must(404, "POST "+path, "reveal", "yes")
	}
	for _, action := range []string{"pause", "resume", "retry", "remove", "secrets/" + other.oldSecret + "/revoke"} {
		v.must(404, "POST /endpoints/"+other.endpoint.ID+"/"+action)
	}
	v.must(404, "POST /deliveries/"+other.delivery+"/replay")
	v.must(409, "POST /dead-letters", "action", "replay", "id", other.delivery)
	v.must(404, "POST /endpoints/"+mine.endpoint.ID+"/try", "event", other.event)
	for _, path := range slices.Concat(sharedLists, mine.ownPages()) {
		body := v.must(200, "GET "+path+"?tenant=globex").Body
		if strings.Contains(body, other.endpoint.URL) || strings.Contains(body, other.endpoint.ID) || strings.Contains(body, other.event) {
			t.Errorf("%s shows the other tenant", path)
		}
	}
	equal(t, "the other's attempts", testbed.Get[client.Delivery](s.API, "/v1/deliveries/"+other.delivery).AttemptCount, 1)
	inPortal(s, s.Token).must(401, "GET /")
}

// portalRoutes are all that a portal's token may call, with a body for each or, after a ?, a query.
var portalRoutes = map[string]string{
	"GET /v1/endpoints": "", "POST /v1/endpoints": `{"url":"$url"}`, "GET /v1/endpoints/{id}": "", "PATCH /v1/endpoints/{id}": `{"url":"$url"}`, "DELETE /v1/endpoints/{id}": "",
	"POST /v1/endpoints/{id}/resume": "", "POST /v1/endpoints/{id}/retry": "", "POST /v1/endpoints/{id}/test": "", "POST /v1/endpoints/{id}/try": `{"event":"$event"}`,
	"GET /v1/endpoints/{id}/secrets": "", "POST /v1/endpoints/{id}/secrets": "", "DELETE /v1/endpoints/{id}/secrets/{secretId}": "",
	"GET /v1/deliveries": "", "GET /v1/deliveries/{id}": "", "GET /v1/deliveries/{id}/body": "", "POST /v1/deliveries/{id}/replay": "", "POST /v1/deliveries/replay": "",
	"GET /v1/attempts": "?event=$event", "GET /v1/attempts/{id}": "", "GET /v1/endpoints/{id}/counts": "",
	"GET /v1/dead-letters": "", "GET /v1/jobs/{id}": "", "GET /v1/event-types": "", "GET /v1/event-types/{id}": "", "GET /v1/stats": "",
}

func TestPortalTokenOnEveryRoute(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Must(201, "PUT /v1/event-types/order.paid", "")
	s.Must(201, "PUT /v1/sources/shop", `{"provider":"stripe"}`)
	other, token, tenants := addCustomer(s, "other"), addToken(s, "read"), 0
	call := func(as testbed.API, route string, c customer) testbed.Reply {
		ids := map[string]string{"events": c.event, "tenants": c.id, "endpoints": c.endpoint.ID, "deliveries": c.delivery, "jobs": c.job, "event-types": "order.paid", "sources": "shop", "tokens": token.ID}
		ids["attempts"] = testbed.Items[struct{ ID string }](s.API, "/v1/attempts?event="+c.event)[0].ID
		fill := strings.NewReplacer("{id}", ids[strings.Split(route, "/")[2]], "{secretId}", c.oldSecret, "$url", c.receiver.URL, "$event", c.event).Replace
		if strings.HasPrefix(portalRoutes[route], "?") {
			return as.Call(fill(route+portalRoutes[route]), "")
		}
		return as.Call(fill(route), fill(portalRoutes[route]))
	}
	refused := addCustomer(s, "refused")
	narrow := s.As(portalLink(s.API, refused.id, "").Token)
	for path, methods := range testbed.Get[struct{ Paths map[string]map[string]any }](s.API, "/openapi.json").Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			if _, allowed := portalRoutes[route]; !allowed {
				equal(t, route, call(narrow, route, refused).Status, 404)
				continue
			}
			tenants++
			mine := addCustomer(s, fmt.Sprint("tenant", tenants))
			portal := s.As(portalLink(s.API, mine.id, "").Token)
			if strings.Contains(path, "{id}") && !strings.Contains(path, "event-types") {
				equal(t, route+" of another tenant", call(portal, route, other).Status, 404)
			}
			if reply := call(portal, route, mine); reply.Status > 299 || strings.Contains(reply.Body, other.endpoint.ID) {
				t.Errorf("%s: got %d %s", route, reply.Status, reply.Body)
			}
		}
	}
	equal(t, "routes that were allowed", tenants, len(portalRoutes))
}

func TestPortalSetsOnlyItsOwnFields(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := addCustomer(s, "acme")
	portal, path, url := s.As(portalLink(s.API, "acme", "").Token), "/v1/endpoints/"+c.endpoint.ID, fmt.Sprintf(`{"url":%q,`, c.endpoint.URL)
	for _, member := range []string{`"internal":true`, `"description":"d"`, `"pull":true`, `"idleTimeout":"1h"`, `"ordered":true`, `"schemes":["sha256"]`, `"body":"data"`, `"timeout":"2m"`,
		`"retry":{"maxAge":"999d"}`, `"maxConcurrency":1000`, `"rateLimit":9`, `"tls":{"ca":"x"}`, `"oauth2":{"tokenUrl":"` + c.receiver.URL + `"}`} {
		portal.Must(403, "POST /v1/endpoints", url+member+"}")
		portal.Must(403, "PATCH "+path, url+member+"}")
	}
	portal.Must(403, "PATCH "+path, `{"retry":null}`)
	portal.Must(404, "POST /v1/endpoints", url+`"tenant":"default"}`)
	portal.Must(403, "POST "+path+"/test", `{"data":1}`)

	// What the operator has set stays, and is no obstacle.
	s.Must(200, "PATCH "+path, `{"description":"d","rateLimit":9,"schemes":["sha256",{"header":"X-Own"}],"oauth2":{"tokenUrl":"`+c.receiver.URL+`","clientId":"i","clientSecret":"s","scopes":[]}}`)
	own := url + `"eventTypes":["a.*"],"headers":{"X-A":"b"},"filter":"true","transform":"event","secret":"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"}`
	equal(t, "the rate limit", *testbed.Expect[client.Endpoint](portal, 200, "PATCH "+path, own).RateLimit, 9)
	unseen := s.Publish("for.nobody", "1", `"tenant":"acme"`)
	portal.Must(404, "POST "+path+"/try", `{"event":"`+unseen+`"}`)

	for range 49 {
		portal.Must(201, "POST /v1/endpoints", own)
	}
	portal.Must(409, "POST /v1/endpoints", own)
	portal.Must(204, "DELETE "+path, "")
	portal.Must(201, "POST /v1/endpoints", own)
}

func TestPauseIsTheOperatorsAndEnablingTheCustomersToo(t *testing.T) {
	t.Parallel()
	s := start(t)
	c, token := addCustomer(s, "acme"), portalLink(s.API, "acme", "").Token
	v, page := inPortal(s, token), "/endpoints/"+c.endpoint.ID
	status := func() string { return testbed.Get[client.Endpoint](s.API, "/v1"+page).Status }
	v.must(404, "POST "+page+"/pause")
	s.Must(200, "POST /v1"+page+"/pause", "")
	contains(t, v.must(200, "GET "+page).Body, "We have paused")
	contains(t, v.must(403, "POST "+page+"/resume").Body, "ask us to resume it")
	s.As(token).Must(200, "PATCH /v1"+page, `{"eventTypes":["order.*"]}`)
	equal(t, "the status", status(), "paused")
	waiting := s.Publish("order.paid", "1", `"tenant":"acme"`)
	contains(t, v.must(200, "GET /deliveries/"+s.AwaitDelivery(waiting, client.Pending).ID).Body, "The endpoint is paused")

	c.receiver.AnswerWith(410)
	s.Must(200, "POST /v1"+page+"/resume", "")
	testbed.Eventually(t, "it is disabled", func() bool { return status() == "disabled" })
	contains(t, v.must(409, "POST /deliveries/"+c.delivery+"/replay").Body, "The endpoint is disabled.")
	v.must(204, "POST "+page+"/resume")
	equal(t, "the status until its next success", status(), "degraded")
}

func TestCustomerIsGivenNoAdviceForTheOperator(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite(t))
	token, url := portalLink(s.API, "default", "").Token, testbed.NewReceiver(t).URL
	v := inPortal(s, token)
	plain := func(text string) {
		t.Helper()
		if !strings.Contains(text, "use a public https:// URL") || regexp.MustCompile(`allow-net|admin|is not a public address`).MatchString(text) {
			t.Errorf("a customer reads: %s", text[max(0, strings.Index(text, "<main")):])
		}
	}
	for _, refused := range []string{url, "http://localhost/", "http://receiver.invalid/"} {
		plain(v.must(422, "POST /new/endpoint", "url", refused).Body)
		plain(s.As(token).Must(422, "POST /v1/endpoints", `{"url":"`+refused+`"}`).Body)
	}

	// An address can also be refused when it is dialled.
	s.Config.AllowNet = []string{"127.0.0.1/32"}
	s.Restart()
	endpoint := testbed.Expect[client.Endpoint](s.API, 201, "POST /v1/endpoints", `{"url":"`+url+`","retry":{"maxAttempts":1}}`)
	s.Config.AllowNet = nil
	s.Restart()
	delivery := s.AwaitDelivery(s.Publish("a", "1"), client.Failed)
	for _, path := range []string{"/", "/deliveries", "/deliveries/" + delivery.ID, "/dead-letters", "/endpoints/" + endpoint.ID} {
		plain(inPortal(s, token).must(200, "GET "+path).Body)
		contains(t, signIn(s, s.Token).must(200, "GET "+path).Body, "--allow-net 127.0.0.1/32")
	}
	for _, path := range []string{"/deliveries", "/deliveries/" + delivery.ID, "/attempts?endpoint=" + endpoint.ID, "/dead-letters", "/endpoints"} {
		plain(s.As(token).Must(200, "GET /v1"+path, "").Body)
	}
}

func TestPortalHidesArchivedEventTypes(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Must(201, "PUT /v1/event-types/order.paid", `{"deprecated":true}`)
	s.Must(201, "PUT /v1/event-types/order.gone", `{"archived":true}`)
	c, token := addCustomer(s, "acme"), portalLink(s.API, "acme", "").Token
	for _, path := range []string{"/event-types", "/new/endpoint", "/endpoints/" + c.endpoint.ID + "/test"} {
		body := inPortal(s, token).must(200, "GET "+path).Body
		contains(t, body, "order.paid")
		equal(t, path+" has the archived one", strings.Contains(body, "order.gone"), false)
	}
	s.As(token).Must(404, "GET /v1/event-types/order.gone", "")
	contains(t, s.As(token).Must(200, "GET /v1/event-types?limit=1", "").Body, "order.paid")
	contains(t, signIn(s, s.Token).must(200, "GET /event-types").Body, "order.gone", "Archived", "Deprecated")
}

func TestPortalLinkEnds(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Must(201, "PUT /v1/tenants/acme", "")
	brief := portalLink(s.API, "acme", `{"expiresIn":"20ms"}`).Token
	testbed.Eventually(t, "the link has expired", func() bool { return s.As(brief).Call("GET /v1/endpoints", "").Status == 401 })
	contains(t, inPortal(s, brief).must(401, "GET /").Body, "This link has expired")

	maker := addToken(s, "app")
	made, kept := portalLink(s.As(maker.Token), "acme", "").Token, portalLink(s.API, "acme", "").Token
	s.As(made).Must(200, "GET /v1/endpoints", "")
	s.As("shs_"+made[4:]).Must(401, "GET /v1/endpoints", "")
	s.Must(204, "DELETE /v1/tokens/"+maker.ID, "")
	s.As(made).Must(401, "GET /v1/endpoints", "")

	inPortal(s, kept).must(200, "GET /")
	s.Must(204, "DELETE /v1/tenants/acme", "")
	s.As(kept).Must(401, "GET /v1/endpoints", "")
	equal(t, "the log has the link", strings.Contains(s.Log.String(), kept), false)
}

func TestPortalFlags(t *testing.T) {
	t.Parallel()
	logo := filepath.Join(t.TempDir(), "logo.svg")
	if err := os.WriteFile(logo, []byte("<svg/>"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := start(t, func(c *server.Config) {
		c.PortalOrigin, c.PortalName, c.PortalLogo, c.PortalColor = []string{"https://app.example.com/"}, "Shop", logo, "#ffdd00"
		c.TrustedProxy, c.PublicURL = []string{"127.0.0.1/32"}, "https://hooks.example.com"
	})
	v := stranger(s)
	contains(t, v.must(200, "GET /portal/").Header.Get("Content-Security-Policy"), "frame-ancestors https://app.example.com")
	contains(t, v.must(200, "GET /sign-in").Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	contains(t, v.must(200, "GET /portal/assets/brand.css").Body, "--brand: #ffdd00; --on-brand: black")
	equal(t, "the logo's type", v.must(200, "GET /portal/assets/logo").Header.Get("Content-Type"), "image/svg+xml")
	contains(t, inPortal(s, portalLink(s.API, "default", "").Token).must(200, "GET /").Body, `<img src="assets/logo" alt="">Shop`)
	v.with("X-Forwarded-Proto", "http").must(403, "GET /portal/")

	for flag, c := range map[string]server.Config{"origin": {PortalOrigin: []string{"*"}}, "color": {PortalColor: "red"}, "logo": {PortalLogo: "logo.html"}} {
		c.MaxBody = 1 << 20
		contains(t, fmt.Sprint(c.Validate()), "--portal-"+flag)
	}
}

func TestPortalStaysPublicWhenTheDashboardMoves(t *testing.T) {
	t.Parallel()
	s := start(t, func(c *server.Config) { c.AdminListen = "127.0.0.1:0" })
	public, _, _ := strings.Cut(portalLink(s.API, "default", "").URL, "/portal/")
	v := visitor{t: t, url: public}
	v.must(200, "GET /portal/")
	v.must(404, "GET /sign-in")
	stranger(s).must(404, "GET /portal/")
}
