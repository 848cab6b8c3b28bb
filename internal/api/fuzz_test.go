package api_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

// fuzzServer has a pull endpoint with one leased delivery, and sends nothing anywhere.
func fuzzServer(f *testing.F) (api *client.Client, receipt string) {
	ctx := context.Background()
	s, err := server.Start(ctx, server.Config{Listen: "127.0.0.1:0", Data: f.TempDir(), MaxBody: 1 << 20}, slog.New(slog.DiscardHandler))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = s.Stop() })
	api = &client.Client{URL: s.URL, Token: s.AdminToken}
	if _, err = api.PutEndpoint(ctx, "worker", client.EndpointSpec{Routing: client.Routing{Pull: true}}); err == nil {
		_, err = api.Publish(ctx, client.Publication{Type: "a", Data: []byte("1")})
	}
	if err != nil {
		f.Fatal(err)
	}
	pulled, err := api.Pull(ctx, "worker", client.Pull{Wait: 50e9, Lease: new(client.Duration(3600e9))})
	if err != nil {
		f.Fatal(err)
	}
	return api, pulled.Items[0].Receipt
}

// A token, a portal's grant or a receipt is refused once a part of it is replaced.
func FuzzCredentials(f *testing.F) {
	for _, part := range []string{"A", "", "shs_", "sho_", "=", "é", strings.Repeat("A", 100)} {
		f.Add(uint8(0), uint8(4), part)
		f.Add(uint8(30), uint8(255), part)
	}
	api, receipt := fuzzServer(f)
	link, err := api.CreatePortalLink(context.Background(), "default", client.PortalSpec{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, from, length uint8, part string) {
		if !httpguts.ValidHeaderFieldValue(part) || len(part) > 1000 {
			return
		}
		// The last character of base64 has bits that mean nothing.
		change := func(genuine string) (changed string, differs bool) {
			start := int(from) % len(genuine)
			changed = genuine[:start] + part + genuine[min(start+int(length), len(genuine)):]
			return changed, !strings.Contains(changed, genuine[:len(genuine)-1])
		}
		a := testbed.API{T: t, URL: api.URL, Token: api.Token}
		for _, genuine := range []string{api.Token, link.Token} {
			if token, differs := change(genuine); differs {
				a.As(token).Must(401, "GET /v1/endpoints", "")
			}
		}
		if changed, differs := change(receipt); differs {
			body, _ := json.Marshal(client.Receipts{Receipts: []string{changed}})
			a.Must(422, "POST /v1/endpoints/worker/ack", string(body))
		}
	})
}

// A query, with its cursor, is answered or refused, and never taken for a failure of the store.
func FuzzQuery(f *testing.F) {
	lists := []string{
		"/v1/events", "/v1/deliveries", "/v1/attempts", "/v1/dead-letters", "/v1/endpoints", "/v1/endpoints/worker/counts", "/v1/audit", "/v1/stats",
		"/api/v1/app", "/api/v1/app/default/msg", "/api/v1/app/default/endpoint", "/api/v1/app/default/attempt/endpoint/worker", "/api/v1/event-type",
	}
	for i := range lists {
		for _, query := range []string{
			"limit=1&cursor=1y2p0ij32e8e7-1", "cursor=1--1", "endpoint=worker&status=pending&since=0001-01-01T00:00:00.1Z&until=9999-12-31T23:59:59+00:00", "types=a,b&channel=%25",
			"tenant=%00", "period=1h1ns", "action=%F4%8F%BF%BF", "iterator=1-0&order=descending", "after=2027-01-31T09:30:00Z&event_types=a&event_types=b", "status=2&status_code_class=200&with_msg=1", "%",
		} {
			f.Add(uint8(i), query)
		}
	}
	api, _ := fuzzServer(f)
	f.Fuzz(func(t *testing.T, which uint8, query string) {
		if _, err := url.Parse("?" + query); err != nil || strings.Contains(query, " ") || len(query) > 4000 {
			return
		}
		a := testbed.API{T: t, URL: api.URL, Token: api.Token}
		if reply := a.Call("GET "+lists[int(which)%len(lists)]+"?"+query, ""); reply.Status >= 500 || !json.Valid([]byte(reply.Body)) {
			t.Errorf("got %d %s", reply.Status, reply.Body)
		}
	})
}
