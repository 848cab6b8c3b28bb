package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// pastLimits sends inputs that are just too much, or far too much, and wants a quick 4xx for each.
func (o *overload) pastLimits(ctx context.Context) (string, error) {
	x := func(n int) string { return strings.Repeat("x", n) }
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	event := func(fields string) string { return o.request("POST /v1/events", `{"type":"refused",`+fields+`}`) }
	endpoint := func(fields string) string { return o.request("POST /v1/endpoints", `{"pull":true,`+fields+`}`) }
	pull := func(body string) string { return o.request("POST /v1/endpoints/empty/pull", body) }
	claimed := func(route string) string { return o.head(route) + "Content-Length: 10000000000\r\n\r\n" }
	chunked := func(route string, n int) string {
		return fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", o.head(route), n, x(n))
	}
	const tooLarge, invalid = http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity
	inputs := []struct {
		name, text string
		status     int
	}{
		{"a header", o.head("GET /healthz") + "X-Long: " + x(70<<10) + "\r\n\r\n", http.StatusRequestHeaderFieldsTooLarge},
		{"a URL", o.request("GET /"+x(70<<10), ""), http.StatusRequestHeaderFieldsTooLarge},
		{"an event's data", event(`"data":"` + x(1<<20) + `"`), tooLarge},
		{"a claimed event", claimed("POST /v1/events"), tooLarge},
		{"a chunked event", chunked("POST /v1/events", 20<<20), tooLarge},
		{"a claimed webhook", claimed("POST /in/crowded0"), tooLarge},
		{"a chunked webhook", chunked("POST /in/crowded0", 20<<20), tooLarge},
		{"a claimed Svix message", claimed("POST /api/v1/app/default/msg"), tooLarge},
		{"a batch's bytes", chunked("POST /v1/events/batch", 17<<20), tooLarge},
		{"a batch's events", o.request("POST /v1/events/batch", `{"events":`+list(`{"type":"refused","data":1}`, 1001)+`}`), invalid},
		{"a batch of millions", o.request("POST /v1/events/batch", `{"events":`+list(`{}`, 5_000_000)+`}`), invalid},
		{"a plan", chunked("POST /v1/plan", 17<<20), tooLarge},
		{"channels by the million", o.request("POST /v1/events/batch", `{"events":[{"type":"refused","data":1,"channels":`+list(`""`, 5_000_000)+`}]}`), invalid},
		{"nesting", event(`"data":` + strings.Repeat("[", 500_000) + strings.Repeat("]", 500_000)), http.StatusBadRequest},
		{"an idempotency key", event(`"data":1,"idempotencyKey":"` + x(257) + `"`), invalid},
		{"an ordering key", event(`"data":1,"orderingKey":"` + x(257) + `"`), invalid},
		{"an event type", o.request("POST /v1/events", `{"data":1,"type":"`+x(257)+`"}`), invalid},
		{"an endpoint", endpoint(`"description":"` + x(256<<10) + `"`), tooLarge},
		{"a filter", endpoint(`"filter":"` + strings.Repeat("(", 100_000) + `"`), invalid},
		{"a page", o.request("GET /v1/events?limit=251", ""), invalid},
		{"a pull's max", pull(`{"max":1001}`), invalid},
		{"a pull's wait", pull(`{"wait":"51s"}`), invalid},
		{"receipts", o.request("POST /v1/endpoints/empty/ack", `{"receipts":`+list(`"r"`, 1001)+`}`), invalid},
	}
	var failures error
	var longest time.Duration
	for _, input := range inputs {
		start := now()
		status, err := o.statusOf(ctx, input.text)
		took := now() - start
		if longest = max(longest, took); err != nil || status != input.status || took > quick {
			failures = errors.Join(failures, fmt.Errorf("%s: status %d after %s, want a quick %d", input.name, status, took, input.status), err)
		}
	}
	return fmt.Sprintf("%d inputs, answered within %.0f ms", len(inputs), milliseconds(longest)), failures
}

func (o *overload) statusOf(ctx context.Context, text string) (int, error) {
	ctx, hangUp := context.WithTimeout(ctx, patience)
	defer hangUp()
	conn, err := o.dial(ctx, text)
	if err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
