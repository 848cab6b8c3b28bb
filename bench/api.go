package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// configure makes Surehook's tenants or source, and endpoints, once its nodes have shared out the work.
func (g *gateway) configure(ctx context.Context) error {
	if g.postgres != nil {
		if err := waitFor(ctx, "the nodes to share the slots", func() (bool, error) { return g.balanced(ctx) }); err != nil {
			return err
		}
	}
	var err error
	if g.sink.provider != "" {
		err = g.api(ctx, http.MethodPut, "/sources/"+sourceID, fmt.Sprintf(`{"provider":%q,"secret":%q}`, g.sink.provider, g.secret), nil)
	} else if g.sink.tenants > 1 {
		err = g.createTenants(ctx, g.sink.tenants)
	}
	if err != nil {
		return err
	}
	g.endpoints = make([]string, g.sink.tenants*g.sink.fanout)
	err = forEach(ctx, len(g.endpoints), func(ctx context.Context, i int) error {
		var endpoint struct{ ID string }
		err := g.api(ctx, http.MethodPost, "/endpoints", g.endpointSpec(i/g.sink.fanout, i%g.sink.fanout), &endpoint)
		g.endpoints[i] = endpoint.ID
		return err
	})
	if err != nil {
		return err
	}
	return g.createIdle(ctx, g.idle, 1)
}

func (g *gateway) endpointSpec(tenant, nth int) string {
	fields := pushTo(g.sink.url(tenant, nth))
	if g.pull {
		fields = `"pull":true`
	}
	if g.sink.provider != "" {
		fields += fmt.Sprintf(`,"source":%q`, sourceID)
	} else if g.sink.tenants > 1 {
		fields += fmt.Sprintf(`,"tenant":"t%d"`, tenant)
	}
	if g.sink.svix {
		fields += `,"schemes":["svix"],"body":"data"`
	}
	if g.endpoint != "" {
		fields += "," + g.endpoint
	}
	return "{" + fields + "}"
}

// createTenants makes t0, t1 and so on.
func (g *gateway) createTenants(ctx context.Context, n int) error {
	return g.createMany(ctx, n, http.MethodPut, func(i int) (string, string) { return fmt.Sprintf("/tenants/t%d", i), "{}" })
}

// createIdle spreads n endpoints that get nothing over some tenants: the default one, then t0 and so on.
func (g *gateway) createIdle(ctx context.Context, n, tenants int) error {
	if err := g.createTenants(ctx, tenants-1); err != nil {
		return err
	}
	return g.createMany(ctx, n, http.MethodPost, func(i int) (string, string) {
		tenant := "default"
		if nth := i % tenants; nth > 0 {
			tenant = fmt.Sprintf("t%d", nth-1)
		}
		return "/endpoints", fmt.Sprintf(`{%s,"tenant":%q,"eventTypes":["order.never"]}`, pushTo(g.sink.url(0, g.sink.fanout+i)), tenant)
	})
}

func pushTo(url string) string { return fmt.Sprintf(`"url":%q,"internal":true`, url) }

// onlyMeasured keeps an endpoint from getting the events that a scenario publishes for others.
const onlyMeasured = `"eventTypes":["order.created"]`

// createMany sends n requests.
func (g *gateway) createMany(ctx context.Context, n int, method string, request func(i int) (path, body string)) error {
	return forEach(ctx, n, func(ctx context.Context, i int) error {
		path, body := request(i)
		return g.api(ctx, method, path, body, nil)
	})
}

// forEach makes n changes, a few at a time. They are stored one by one, so more at once would only time out on a slow machine.
func forEach(ctx context.Context, n int, change func(ctx context.Context, i int) error) error {
	const workers = 4
	return inParallel(ctx, workers, func(ctx context.Context, nth int) (err error) {
		for i := nth; i < n && err == nil; i += workers {
			err = change(ctx, i)
		}
		return err
	})
}

// counts are an endpoint's deliveries that have not succeeded.
type counts struct{ Pending, DeadLetters int }

func (g *gateway) countsOf(ctx context.Context, endpoint string) (c counts, err error) {
	err = g.api(ctx, http.MethodGet, "/endpoints/"+endpoint, "", &c)
	return c, err
}

func (g *gateway) balanced(ctx context.Context) (bool, error) {
	const slots = 256
	var nodes struct{ Items []struct{ Slots []int } }
	if err := g.api(ctx, http.MethodGet, "/nodes", "", &nodes); err != nil {
		return false, err
	}
	var counts []int
	total := 0
	for _, n := range nodes.Items {
		counts = append(counts, len(n.Slots))
		total += len(n.Slots)
	}
	return len(counts) == g.nodes && total == slots && slices.Max(counts)-slices.Min(counts) <= 1, nil
}

// tellEndpoint applies an action, such as pause, to the first endpoint.
func (g *gateway) tellEndpoint(ctx context.Context, action string) error {
	return g.api(ctx, http.MethodPost, "/endpoints/"+g.endpoints[0]+"/"+action, "", nil)
}

const apiConnections = 64

var apiClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: apiConnections, TLSClientConfig: loopbackTLS}}

// api calls the first node.
func (g *gateway) api(ctx context.Context, method, path, body string, reply any) error {
	return g.call(ctx, method, g.running[0].url+"/v1"+path, body, reply)
}

func (g *gateway) call(ctx context.Context, method, url, body string, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+g.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := apiClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s: %.500s", method, url, response.Status, text)
	}
	if err != nil || reply == nil {
		return err
	} else if raw, ok := reply.(*string); ok {
		*raw = string(text)
		return nil
	}
	return json.Unmarshal(text, reply)
}
