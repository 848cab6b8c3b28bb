package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// target says where and how to publish.
type target struct {
	urls      []string // connections are spread over these
	headers   []string // "Name: value"
	template  string
	keyHeader bool   // each request has a random Idempotency-Key
	secret    string // that the load's provider signs with
}

// load says what to publish. Event n belongs to tenant n % tenants, who has fanout endpoints.
type load struct {
	events, size, connections int
	tenants, fanout           int
	batch                     int           // events in a request, as {"events":[…]}; 0 sends each bare
	interval                  time.Duration // between events; 0 is flat out
	provider                  string        // whose webhooks the events are, stripe or github; empty to publish them
	svix                      bool          // publish through Svix's API
	orderingKeys              int           // event n has the key n % orderingKeys; 0 for none
	delay                     time.Duration // that the endpoints take to answer
	failures                  int           // percent of the deliveries whose first attempt gets a 500
	https                     bool          // for publishing and for delivery
}

func (l load) scheme() string {
	if l.https {
		return "https://"
	}
	return "http://"
}

// fullBatch is as many events of a size as the API takes in one request, with room to spare.
func fullBatch(size int) int { return min(1+(4<<20)/size, 1000) }

// generator publishes a load once.
type generator struct {
	target
	load
	bodies   *events
	start    time.Duration
	next     atomic.Int64
	refusals atomic.Int64
	sent     []publication // by sequence number
}

type publication struct {
	at   time.Duration
	node int // index into urls
}

// publish returns once every event is acknowledged.
func publish(ctx context.Context, t target, l load) (*generator, error) {
	for _, url := range t.urls {
		if err := checkLoopback(url); err != nil {
			return nil, err
		}
	}
	g := &generator{target: t, load: l, bodies: newEvents(t.template, l.size, l.tenants), sent: make([]publication, l.events)}
	g.bodies.orderingKeys = l.orderingKeys
	g.start = now()
	if err := inParallel(ctx, l.connections, g.connection); err != nil {
		return nil, fmt.Errorf("publishing: %w", err)
	}
	return g, nil
}

// claim gives a connection the first event of its next request, or one past the last.
// An ordering key belongs to one connection, so that its events are acknowledged in sequence.
func (g *generator) claim(connection, from, step int) int {
	if g.orderingKeys == 0 {
		return int(g.next.Add(int64(step))) - step
	}
	for from < g.events && from%g.orderingKeys%g.connections != connection {
		from++
	}
	return from
}

func (g *generator) connection(ctx context.Context, nth int) error {
	node := nth % len(g.urls)
	var request fasthttp.Request
	var response fasthttp.Response
	request.SetRequestURI(g.urls[node])
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.SetContentType("application/json")
	for _, header := range g.headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	client := newClient(ctx, string(request.URI().Host()))
	client.IsTLS, client.TLSConfig = g.https, loopbackTLS
	defer client.CloseIdleConnections()

	var body, key []byte
	signer := newSigner(g.provider, g.secret)
	step := max(g.batch, 1)
	for end := 0; ctx.Err() == nil; {
		first := g.claim(nth, end, step)
		if first >= g.events {
			break
		}
		end = min(first+step, g.events)
		body = g.appendBody(body[:0], first, end)
		request.SetBodyRaw(body)
		if g.keyHeader {
			key = fmt.Appendf(key[:0], "auto_%016x%016x", rand.Uint64(), rand.Uint64())
			request.Header.SetBytesV("Idempotency-Key", key)
		}
		signer.sign(&request.Header, body)
		if g.interval > 0 {
			if err := sleep(ctx, g.start+time.Duration(first)*g.interval-now()); err != nil {
				return err
			}
		}
		g.sent[first] = publication{now(), node}
		if err := g.send(ctx, client, &request, &response); err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) appendBody(body []byte, first, end int) []byte {
	if g.batch == 0 {
		return g.bodies.append(body, first)
	}
	body = append(body, `{"events":[`...)
	for seq := first; seq < end; seq++ {
		body = append(g.bodies.append(body, seq), ',')
	}
	return append(body[:len(body)-1], "]}"...)
}

// send repeats a request for as long as the gateway asks it to come back later.
func (g *generator) send(ctx context.Context, client *fasthttp.HostClient, request *fasthttp.Request, response *fasthttp.Response) error {
	for giveUp := now() + patience; ; {
		if err := client.Do(request, response); err != nil {
			return err
		}
		status := response.StatusCode()
		if status/100 == 2 {
			return nil
		}
		seconds, err := strconv.Atoi(string(response.Header.Peek("Retry-After")))
		wait := time.Duration(seconds) * time.Second
		if status != fasthttp.StatusServiceUnavailable || err != nil || now()+wait > giveUp {
			return fmt.Errorf("status %d: %.500s", status, response.Body())
		}
		g.refusals.Add(1)
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func newClient(ctx context.Context, host string) *fasthttp.HostClient {
	return &fasthttp.HostClient{
		Addr:                      fasthttp.AddMissingPort(host, false),
		ReadTimeout:               patience,
		WriteTimeout:              patience,
		WriteBufferSize:           64 << 10, // one write for a request
		MaxIdemponentCallAttempts: 1,        // a silent repeat would be blamed on the gateway as a duplicate
		Dial: func(address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err == nil {
				context.AfterFunc(ctx, func() { conn.Close() }) // fasthttp has no other way to cancel
			}
			return conn, err
		},
	}
}
