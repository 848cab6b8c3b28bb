package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// The budget for unverified bodies is one source's, so a crowd is spread over several.
const crowdedSources = 10

// head is a request up to the last of its headers, with no blank line.
func (o *overload) head(route string) string {
	return route + " HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer " + o.token + "\r\n"
}

func (o *overload) request(route, body string) string {
	return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", o.head(route), len(body), body)
}

// crowds are clients that send something, and then neither finish nor read.
func (o *overload) crowds(ctx context.Context) ([]trial, error) {
	large, err := o.prepareCrowds(ctx)
	var fields strings.Builder
	for i := 0; fields.Len() < 60_000; i++ {
		fmt.Fprintf(&fields, "%x:\r\n", i)
	}
	halfBody := "Content-Length: 1000000\r\n\r\n" + strings.Repeat(" ", 500_000)
	var received []string
	for i := range crowdedSources {
		received = append(received, o.head(fmt.Sprint("POST /in/crowded", i))+halfBody)
	}
	return []trial{
		o.crowd("silent", o.Clients, ""),
		o.crowd("idle", o.Clients, o.request("GET /healthz", "")),
		o.crowd("slow-headers", o.Clients, o.head("POST /v1/events")+"X-Long: "+strings.Repeat("x", 60_000)),
		o.crowd("many-headers", o.Clients/5, o.head("POST /in/crowded0")+fields.String()),
		o.crowd("short-headers", o.Clients, o.head("POST /in/crowded0")+fields.String()[:3900]),
		o.crowd("promised-bodies", o.Clients, o.head("POST /v1/events")+"Content-Length: 1000000\r\n\r\n{"),
		o.crowd("slow-bodies", o.Clients/2, o.head("POST /v1/events")+halfBody),
		o.crowd("slow-webhooks", o.Clients/2, received...),
		o.crowd("waiting-pulls", o.Clients, o.request("POST /v1/endpoints/empty/pull", `{"wait":"50s"}`)),
		o.crowd("unread-pulls", o.Clients/50, o.request("POST /v1/endpoints/full/pull", `{"max":100,"wait":"50s","lease":"1ms"}`)),
		o.crowd("unread-bodies", o.Clients/50, strings.Repeat(o.request("GET /v1/events/"+large+"/body", ""), 8)),
	}, err
}

// prepareCrowds returns the id of a large event.
func (o *overload) prepareCrowds(ctx context.Context) (string, error) {
	err := errors.Join(
		o.api(ctx, http.MethodPut, "/endpoints/empty", `{"pull":true,"eventTypes":["never"]}`, nil),
		o.api(ctx, http.MethodPut, "/endpoints/full", `{"pull":true,"eventTypes":["large"]}`, nil),
		o.createMany(ctx, crowdedSources, http.MethodPut, func(i int) (string, string) {
			return fmt.Sprint("/sources/crowded", i), fmt.Sprintf(`{"provider":"stripe","secret":%q}`, o.secret)
		}))
	var event struct{ EventID string }
	for range 8 {
		err = cmp.Or(err, o.api(ctx, http.MethodPost, "/events", `{"type":"large","data":"`+strings.Repeat("x", 1_000_000)+`"}`, &event))
	}
	return event.EventID, err
}

// crowd fails unless a bystander, who connects anew for each event, is served all the while.
func (o *overload) crowd(name string, clients int, texts ...string) trial {
	return trial{name, func(ctx context.Context) (string, error) {
		var waits []time.Duration
		f := o.newOffers(0, 1024)
		bystander := func(ctx context.Context) error {
			wait, err := f.publishOne(ctx)
			waits = append(waits, wait)
			return cmp.Or(err, sleep(ctx, 20*time.Millisecond))
		}
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		var arrived atomic.Int64
		err := alongside(ctx, []func(context.Context) error{bystander}, func(stay context.Context) error {
			err := inParallel(stay, 16, func(stay context.Context, _ int) (err error) {
				for n := int(arrived.Add(1)); n <= clients && err == nil; n = int(arrived.Add(1)) {
					_, err = o.dial(ctx, texts[n%len(texts)])
				}
				return cmp.Or(err, stay.Err())
			})
			return cmp.Or(err, sleep(stay, o.Length))
		})
		if err != nil {
			return "", err
		}
		longest := slices.Max(waits)
		if longest > quick {
			err = errors.New("the bystander had to wait")
		}
		sockets, _ := openFiles(o.running[0].cmd.Process.Pid)
		return fmt.Sprintf("%d clients, %d sockets kept; a bystander waited %.0f ms at p50 and %.0f ms at most, and tried again %d times",
			clients, sockets, milliseconds(percentile(waits, 50)), milliseconds(longest), len(f.refused)+f.cutOff), err
	}}
}

// publishOne returns how long it took to have an event accepted.
func (f *offers) publishOne(ctx context.Context) (time.Duration, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	start, before, send := now(), len(f.accepted), f.connect(ctx)
	err := waitFor(ctx, "an event to be accepted", func() (bool, error) {
		err := send()
		return len(f.accepted) > before, err
	})
	return now() - start, err
}

// dial opens a connection that lasts until ctx ends, and sends as much of a text as the server takes.
func (o *overload) dial(ctx context.Context, text string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(o.running[0].url, "http://"))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	go io.WriteString(conn, text) //nolint:errcheck // the server may hang up
	return conn, nil
}

// hang sets up the endpoints that never answer, and returns what lets them go.
func (o *overload) hang(ctx context.Context) (release func(), err error) {
	s, err := startSink(anyPort, load{})
	if err != nil {
		return nil, err
	}
	released := make(chan struct{})
	s.divert(func(*fasthttp.RequestCtx) { <-released })
	release = func() { close(released); s.close() }
	err = o.createMany(ctx, o.Hanging, http.MethodPost, func(int) (string, string) {
		return "/endpoints", "{" + pushTo(s.url(0, 0)) + `,"eventTypes":["hanging"]}`
	})
	if err == nil && o.Hanging > 0 {
		_, err = o.publishAs(ctx, "hanging", load{events: 200, size: 1024, connections: 4, tenants: 1}, false)
	}
	if err != nil {
		release()
	}
	return release, err
}
