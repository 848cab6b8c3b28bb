package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	listTenants = 1000
	listGoal    = 100 * time.Millisecond
)

type listsCmd struct {
	Lineup lineup   `embed:""`
	Events int      `default:"5000000" help:"Events in the store."`
	Keep   string   `type:"path" placeholder:"DIR" help:"Keep the filled store here, and use the one that is here already."`
	Rounds int      `default:"3" help:"Requests for each path, of which the median counts."`
	Path   []string `sep:"none" help:"Another path to time; may repeat. {event} and {delivery} become ids."`
	Header []string `short:"H" sep:"none" help:"A header for those paths, in place of the admin's; may repeat. {token} becomes the admin token."`
}

// listing is a request to time.
type listing struct {
	who, path string
	headers   []string
}

func (c *listsCmd) Run(ctx context.Context) error {
	if c.Events < 10_000 || c.Rounds < 1 {
		return errors.New("--events must be at least 10000, and --rounds at least 1")
	}
	return c.withStore(ctx, func(g *gateway) error {
		listings, err := c.listings(ctx, g)
		if err != nil {
			return err
		}
		return c.timeAll(ctx, g, listings)
	})
}

func (c *listsCmd) listings(ctx context.Context, g *gateway) (all []listing, err error) {
	middle := time.Now().UTC().Add(-20 * 24 * time.Hour).Format(time.RFC3339)
	var old struct {
		Items      []struct{ ID, EventID string }
		NextCursor string
	}
	if err := g.api(ctx, http.MethodGet, "/deliveries?tenant=t0&until="+middle, "", &old); err != nil {
		return nil, err
	}
	fill := strings.NewReplacer("{event}", old.Items[0].EventID, "{delivery}", old.Items[0].ID, "{cursor}", old.NextCursor, "{time}", middle, "{token}", g.token).Replace
	add := func(who string, paths []string, headers ...string) {
		for _, path := range paths {
			all = append(all, listing{who, fill(path), headers})
		}
	}
	add("admin", adminPaths(), "Authorization: Bearer "+g.token)
	for _, tenant := range []string{"t0", "t1", "t500"} {
		var pinned struct{ Token string }
		if err := g.api(ctx, http.MethodPost, "/tokens", `{"name":"lists","role":"app","tenant":"`+tenant+`"}`, &pinned); err != nil {
			return nil, err
		}
		add(tenant, tenantPaths(tenant), "Authorization: Bearer "+pinned.Token)
	}
	headers := []string{"Authorization: Bearer {token}"}
	if len(c.Header) > 0 {
		headers = slices.Clone(c.Header)
	}
	for i := range headers {
		headers[i] = fill(headers[i])
	}
	add("extra", c.Path, headers...)
	return all, nil
}

// Each filter with a common, a rare and an absent value.
var (
	byType           = []string{"type=common", "type=rare", "type=absent"}
	byTime           = []string{"since={time}", "until={time}", "cursor={cursor}"}
	byEventStatus    = []string{"status=RECEIVED", "status=PROCESSING", "status=COMPLETED", "status=FAILED"}
	byDeliveryStatus = []string{"status=PENDING", "status=PROCESSING", "status=COMPLETED", "status=FAILED", "status=CANCELLED"}
	byReason         = []string{"reason=exhausted", "reason=expired", "reason=absent"}
)

// tenantPaths are those that a pinned token can ask for too.
func tenantPaths(tenant string) []string {
	byEndpoint := []string{"endpoint=" + tenant + "-8", "endpoint=" + tenant + "-9"}
	return slices.Concat(
		pairs("/v1/events", byType, byEventStatus, byTime),
		pairs("/v1/events", []string{"idempotencyKey=key-1000", "idempotencyKey=absent"}),
		pairs("/v1/deliveries", byType, byDeliveryStatus, byEndpoint, byReason, byTime[2:]),
		pairs("/v1/dead-letters", byType, byEndpoint, byReason[:1]),
		pairs("/v1/endpoints", []string{"status=active", "status=degraded", "status=paused"}),
		pairs("/v1/stats", []string{"period=1h", "period=30d"}),
		pairs("/v1/tenants"),
		[]string{"/v1/endpoints/" + tenant + "-9"},
	)
}

func adminPaths() []string {
	return slices.Concat(
		tenantPaths("t0"),
		pairs("/v1/audit", []string{"token=absent", "action=absent", "subject=t0-9", "until={time}"}),
		[]string{"/v1/status", "/v1/events/{event}", "/v1/deliveries/{delivery}", "/v1/deliveries?event={event}", "/v1/events?tenant=t0", "/v1/deliveries?tenant=t500", "/v1/events?limit=250", "/v1/deliveries?limit=250", "/v1/endpoints?limit=250"},
	)
}

// pairs returns a path with no filter, with each value alone, and with each two values of different filters.
func pairs(path string, filters ...[]string) []string {
	paths := []string{path}
	for i, values := range filters {
		for _, value := range values {
			paths = append(paths, path+"?"+value)
			for _, other := range slices.Concat(filters[i+1:]...) {
				paths = append(paths, path+"?"+value+"&"+other)
			}
		}
	}
	return paths
}

func (c *listsCmd) timeAll(ctx context.Context, g *gateway, listings []listing) error {
	var times []time.Duration
	slow := 0
	for _, l := range listings {
		var rounds []time.Duration
		for range c.Rounds {
			start := now()
			if err := l.get(ctx, g.running[0].url); err != nil {
				return err
			}
			rounds = append(rounds, now()-start)
		}
		took, mark := percentile(rounds, 50), ""
		if times = append(times, took); took >= listGoal {
			slow, mark = slow+1, "  SLOW"
		}
		fmt.Printf("%7.1f ms  %-5s %s%s\n", milliseconds(took), l.who, l.path, mark)
	}
	worst := slices.Index(times, slices.Max(times))
	fmt.Printf("%s: %d of %d took %s or more; median %.1f ms; worst %.1f ms, for %s as %s\n", g.name, slow, len(times), listGoal,
		milliseconds(percentile(times, 50)), milliseconds(times[worst]), listings[worst].path, listings[worst].who)
	return nil
}

func (l listing) get(ctx context.Context, server string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+l.path, nil)
	if err != nil {
		return err
	}
	for _, header := range l.headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Add(name, strings.TrimSpace(value))
	}
	// Not through the client, which would follow a redirect to the sign-in page and time that.
	response, err := apiClient.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s as %s: %s: %.500s", l.path, l.who, response.Status, text)
	}
	return err
}
