package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// listings are all that is timed: as the admin, and as a huge, a middling and a small tenant.
func (c *listsCmd) listings(ctx context.Context, g *gateway) (all []listing, err error) {
	middle := time.Now().UTC().Add(-20 * 24 * time.Hour).Format(time.RFC3339)
	var old struct {
		Items      []struct{ ID, EventID string }
		NextCursor string
	}
	var job struct{ JobID string }
	session, err := signIn(ctx, g)
	if err := errors.Join(err, g.api(ctx, http.MethodGet, "/deliveries?endpoint=t0-8&until="+middle, "", &old),
		g.api(ctx, http.MethodPut, "/sources/shop", `{"provider":"github"}`, nil),
		g.api(ctx, http.MethodPost, "/deliveries/discard", `{"reason":"absent"}`, &job)); err != nil {
		return nil, err
	}
	fill := strings.NewReplacer("{event}", old.Items[0].EventID, "{delivery}", old.Items[0].ID, "{cursor}", old.NextCursor, "{time}", middle, "{job}", job.JobID).Replace
	add := func(who string, header http.Header, prefix string, paths []string) {
		for _, path := range paths {
			all = append(all, listing{who, prefix + fill(path), header, slices.Contains(leftOpen, path)})
		}
	}
	bearer := func(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }
	admin := bearer(g.token)
	admin.Set("Cookie", session)
	add("admin", admin, "", slices.Concat(adminPaths(), sharedPages("t0"), dashboardPages(), c.Path))
	for _, tenant := range []string{"t0", "t1", "t500"} {
		var pinned, portal struct{ Token string }
		if err := errors.Join(g.api(ctx, http.MethodPost, "/tokens", `{"name":"lists","role":"app","tenant":"`+tenant+`"}`, &pinned),
			g.api(ctx, http.MethodPost, "/tenants/"+tenant+"/portal", "{}", &portal)); err != nil {
			return nil, err
		}
		add(tenant, bearer(pinned.Token), "", slices.Concat(tenantPaths(tenant), svixPaths(tenant)))
		add(tenant, bearer(portal.Token), "/portal/pages", sharedPages(tenant))
	}
	return all, nil
}

// signIn returns the cookie of the admin's session.
func signIn(ctx context.Context, g *gateway) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.running[0].url+"/sign-in", strings.NewReader("token="+g.token))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := apiClient.Transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	cookie, _, _ := strings.Cut(response.Header.Get("Set-Cookie"), ";")
	return cookie, nil
}

// Each filter with a common, a rare and an absent value.
var (
	byType           = []string{"type=common", "type=rare", "type=absent"}
	byTypes          = slices.Concat(byType, []string{"types=common,type.1,type.2", "types=rare,absent"})
	byChannel        = []string{"channel=common", "channel=rare"}
	byTime           = []string{"since={time}", "until={time}", "cursor={cursor}"}
	byEventStatus    = []string{"status=RECEIVED", "status=PROCESSING", "status=COMPLETED", "status=FAILED"}
	byDeliveryStatus = []string{"status=PENDING", "status=PROCESSING", "status=COMPLETED", "status=FAILED", "status=CANCELLED"}
	byReason         = []string{"reason=exhausted", "reason=expired", "reason=absent"}
	byHealth         = []string{"status=active", "status=degraded", "status=paused"}
	byPeriod         = []string{"period=1h", "period=30d"}
)

// byEndpoint names one that never gets the common type, and the one that is paused in t0.
func byEndpoint(tenant string) []string {
	return []string{"endpoint=" + tenant + "-8", "endpoint=" + tenant + "-9"}
}

// tenantPaths are those that a pinned token can ask for too.
func tenantPaths(tenant string) []string {
	endpoint := "/v1/endpoints/" + tenant
	return slices.Concat(
		pairs("/v1/events", byTypes, byChannel, byEventStatus, byTime),
		pairs("/v1/events", []string{"idempotencyKey=key-1000", "idempotencyKey=absent"})[1:],
		pairs("/v1/deliveries", byTypes, byChannel, byDeliveryStatus, byEndpoint(tenant), byReason, byTime[2:]),
		pairs("/v1/dead-letters", byTypes, byChannel, byEndpoint(tenant), byReason[:1], byTime[:1]),
		pairs("/v1/attempts?endpoint="+tenant+"-8", []string{"result=success", "result=failure", "statusClass=4", "status=FAILED", "startedSince={time}", "startedUntil={time}"}, byType[:2]),
		pairs("/v1/endpoints", byHealth),
		pairs("/v1/stats", byPeriod),
		[]string{"/v1/tenants", endpoint + "-9", endpoint + "-8/counts", endpoint + "-9/counts", endpoint + "-8/counts?since={time}", "/v1/attempts?endpoint=" + tenant + "-9"},
	)
}

func adminPaths() []string {
	return slices.Concat(
		tenantPaths("t0"),
		pairs("/v1/audit", []string{"token=absent", "action=absent", "subject=t0-9", "until={time}"}),
		[]string{"/v1/status", "/v1/events/{event}", "/v1/deliveries/{delivery}", "/v1/deliveries?event={event}", "/v1/attempts?event={event}", "/v1/dead-letters?event={event}",
			"/v1/events?tenant=t0", "/v1/deliveries?tenant=t500", "/v1/events?limit=250", "/v1/deliveries?limit=250", "/v1/endpoints?limit=250",
			"/v1/sources", "/v1/tokens", "/v1/event-types", "/v1/nodes",
			"/api/v1/app", "/api/v1/event-type", "/api/v1/app/t0/msg?limit=250", "/api/v1/app/t0/msg/{event}/endpoint", "/api/v1/app/t0/attempt/msg/{event}"},
	)
}

func svixPaths(tenant string) []string {
	app, endpoint := "/api/v1/app/"+tenant, "/endpoint/"+tenant+"-8"
	messages := []string{"event_types=common,type.1", "event_types=rare,absent", "channel=rare", "before={time}", "after={time}"}
	return slices.Concat(
		pairs(app+"/msg", append(messages, "with_content=false")),
		pairs(app+endpoint+"/msg", append(messages, "status=1", "status=2")),
		pairs(app+"/attempt"+endpoint, append(messages, "status=2", "status_code_class=400", "with_msg=true")),
		[]string{app + "/endpoint", app + endpoint + "/stats"},
	)
}

// sharedPages are those that both the dashboard and the portal have.
func sharedPages(tenant string) []string {
	endpoint := "/endpoints/" + tenant + "-9"
	pages := slices.Concat(
		pairs("/", byPeriod),
		pairs("/deliveries", byType, byDeliveryStatus, byEndpoint(tenant)),
		pairs("/dead-letters", byType, byEndpoint(tenant), byReason[:2]),
		pairs("/dead-letters/replay", byType[:1], byEndpoint(tenant)[:1]),
		pairs("/endpoints", byHealth),
		[]string{endpoint, endpoint + "/edit", endpoint + "/try", endpoint + "/test", "/new/endpoint", "/event-types", "/verify"},
	)
	if tenant == "t0" {
		pages = append(pages, "/deliveries/{delivery}")
	}
	return pages
}

func dashboardPages() []string {
	return slices.Concat(
		pairs("/events", byType, byEventStatus, []string{"tenant=t0", "tenant=t500", "idempotencyKey=key-1000"}),
		pairs("/audit", []string{"token=absent", "action=absent", "subject=t0-9"}),
		[]string{"/events/{event}", "/dead-letters/discard", "/jobs/{job}", "/endpoints/t0-9/backfill", "/endpoints/t0-9/secrets", "/tenants", "/tenants/t0", "/sources", "/sources/shop",
			"/sources/shop/edit", "/tokens", "/nodes", "/reference", "/new/source", "/new/tenant", "/new/token", "/new/event-type"},
	)
}

// leftOpen are the pages whose polling is measured: the usual ones, and those that cost the most.
var leftOpen = []string{"/", "/events", "/events?status=RECEIVED", "/deliveries", "/deliveries?status=PENDING", "/deliveries?type=common&endpoint=t0-8", "/endpoints/t0-9", "/sources/shop"}

// pairs returns a path with no filter, with each value alone, and with each two values of different filters.
func pairs(path string, filters ...[]string) []string {
	paths, start := []string{path}, path+"?"
	if strings.Contains(path, "?") {
		start = path + "&"
	}
	for i, values := range filters {
		for _, value := range values {
			paths = append(paths, start+value)
			for _, other := range slices.Concat(filters[i+1:]...) {
				paths = append(paths, start+value+"&"+other)
			}
		}
	}
	return paths
}
