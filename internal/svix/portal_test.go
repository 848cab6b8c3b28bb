package svix_test

import (
	"slices"
	"strings"
	"testing"

	sdk "github.com/svix/svix-webhooks/go"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

// portalRoutes are those of appRoutes that do only what a portal's token may do in /v1.
var portalRoutes = []string{
	"GET /app/$app/endpoint", "GET /app/$app/endpoint/$ep", "PUT /app/$app/endpoint/$ep", "DELETE /app/$app/endpoint/$ep",
	"GET /app/$app/endpoint/$ep/secret", "POST /app/$app/endpoint/$ep/secret/rotate",
	"GET /app/$app/endpoint/$ep/headers", "PUT /app/$app/endpoint/$ep/headers", "PATCH /app/$app/endpoint/$ep/headers",
	"GET /app/$app/endpoint/$ep/stats", "POST /app/$app/endpoint/$ep/send-example", "POST /app/$app/endpoint/$ep/recover",
	"GET /app/$app/attempt/endpoint/$ep",
}

func TestPortalTokenDoesNoMoreThanInV1(t *testing.T) {
	run(t, func(t *testing.T, u team) {
		u.curl.Must(201, "POST /event-type", `{"name":"a","schemas":{"1":{"examples":[{},{"second":true}]}}}`)
		u.curl.Must(201, "POST /event-type", `{"name":"old","archived":true}`)
		u.curl.Must(201, "PUT /app/other", `{"name":"Other"}`)
		endpoint, receiver := u.addEndpoint(sdk.EndpointIn{})
		message := u.send("a")
		u.native.AwaitDelivery(message, client.Completed)
		attempt := must(u.MessageAttempt.ListByMsg(t.Context(), "acme", message, nil)).Data[0].Id
		internal := u.native.AddEndpoint(receiver.URL, `"tenant":"acme"`).ID
		portalOf := func(app string) testbed.API {
			return u.curl.As(must(u.Authentication.DashboardAccess(t.Context(), app)).Token)
		}
		portal, neighbour := portalOf("acme"), portalOf("other")
		call := func(as testbed.API, route [2]string, app, endpoint string) int {
			fill := strings.NewReplacer("$app", app, "$ep", endpoint, "$msg", message, "$attempt", attempt, "$url", receiver.URL).Replace
			return as.Call(fill(route[0]), fill(route[1])).Status
		}

		for _, member := range []string{`"disabled":true`, `"description":"d"`, `"uid":"u"`, `"rateLimit":9`, `"channels":["c"]`, `"metadata":{"a":"b"}`} {
			portal.Must(403, "PATCH /app/acme/endpoint/"+endpoint, "{"+member+"}")
			portal.Must(403, "PUT /app/acme/endpoint/"+endpoint, `{"url":"`+receiver.URL+`",`+member+"}")
		}
		portal.Must(403, "POST /app/acme/endpoint/"+endpoint+"/send-example", `{"eventType":"a","exampleIndex":1}`)
		portal.Must(404, "GET /app/acme/attempt/endpoint/"+endpoint+"?with_msg=true", "")
		equal(t, "endpoints", field(portal, 200, "GET /app/acme/endpoint", "", "data.#.id"), `["`+endpoint+`"]`)
		equal(t, "event types", field(portal, 200, "GET /event-type?include_archived=true", "", "data.#.name"), `["a"]`)
		for _, route := range [][2]string{{"GET /app"}, {"POST /app?get_if_exists=true", `{"name":"n","uid":"acme"}`}, {"POST /app", `{"name":"n"}`}, {"GET /event-type/old"},
			{"POST /event-type", `{"name":"b"}`}, {"PUT /event-type/a", "{}"}, {"PATCH /event-type/a", "{}"}, {"DELETE /event-type/a"}, {"DELETE /event-type/a?expunge=true"}} {
			refused(portal, 404, "not_found", route[0], route[1])
		}

		for _, route := range appRoutes {
			out := []int{call(neighbour, route, "acme", endpoint), call(neighbour, route, "missing", endpoint)}
			if strings.Contains(route[0], "$ep") {
				out = append(out, call(neighbour, route, "other", endpoint), call(portal, route, "acme", internal))
			}
			// A PUT of what is not found would create it, which is refused.
			if slices.ContainsFunc(out, func(status int) bool {
				return status != 404 && (status != 403 || route[0] != "PUT /app/$app/endpoint/$ep")
			}) {
				t.Errorf("%s, out of reach: got %v", route[0], out)
			}
			status := call(portal, route, "acme", endpoint)
			if allowed := slices.Contains(portalRoutes, route[0]); allowed && status/100 != 2 || !allowed && status != 403 && status != 404 {
				t.Errorf("%s, on its own application: got %d", route[0], status)
			}
		}
	})
}
