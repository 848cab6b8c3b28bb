package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// kind is one sort of traffic, with an event type and an endpoint of its name.
type kind struct {
	name     string
	percent  int    // of the events
	load     load   // what differs from single events and a prompt receiver
	keyed    bool   // its events have idempotency keys, so each must arrive under one id
	endpoint string // more fields
	failures int    // percent of attempts
}

const quickRetries = `"retry":{"base":"100ms","cap":"2s"}`

var kinds = []kind{
	{name: "plain", percent: 20},
	{name: "keyed", percent: 15, keyed: true},
	{name: "batch", percent: 20, keyed: true, load: load{batch: 10}},
	{name: "received", percent: 12, keyed: true, load: load{provider: "stripe"}},
	{name: "ordered", percent: 10, keyed: true, load: load{orderingKeys: 20}, endpoint: `"ordered":true,` + quickRetries, failures: 5},
	{name: "pulled", percent: 8, endpoint: `"pull":true,` + quickRetries},
	{name: "failing", percent: 4, endpoint: quickRetries, failures: 30},
	{name: "slow", percent: 4, load: load{delay: 1500 * time.Millisecond}},
	{name: "replayed", percent: 3, endpoint: `"retry":{"maxAttempts":1}`, failures: 50},
	{name: "edited", percent: 4},
}

// flow is a kind of traffic in one run.
type flow struct {
	kind
	*sink
	highest atomic.Int64 // sequence number that has arrived
	ids     sync.Map     // by sequence number
	doubled atomic.Int64 // arrivals under a second id
}

func (f *flow) newest() int64 { return f.highest.Load() }

func (s *soak) openFlows(ctx context.Context) error {
	err := s.insist(ctx, http.MethodPut, "/sources/"+sourceID, fmt.Sprintf(`{"provider":"stripe","secret":%q}`, s.secret), nil)
	for _, k := range kinds {
		if err != nil {
			break
		}
		l := k.load
		l.size, l.tenants, l.fanout, l.connections = 1024, 1, 1, 20
		l.interval = 100 * time.Second / time.Duration(s.Rate*k.percent)
		l.events = int(s.Length / l.interval)
		f := &flow{kind: k}
		if f.sink, err = startSink(anyPort, l); err == nil {
			f.divert(f.answer)
			s.flows = append(s.flows, f)
			err = s.insist(ctx, http.MethodPut, "/endpoints/"+f.name, f.spec(), nil)
		}
	}
	return err
}

func (s *soak) closeFlows() {
	for _, f := range s.flows {
		f.close()
	}
}

func (s *soak) flow(name string) *flow {
	for _, f := range s.flows {
		if f.name == name {
			return f
		}
	}
	panic("no flow is called " + name)
}

func (f *flow) spec() string {
	fields := fmt.Sprintf(`"eventTypes":[%q]`, f.name)
	if f.provider != "" {
		fields = fmt.Sprintf(`"source":%q`, sourceID)
	}
	if f.name != "pulled" {
		fields += "," + pushTo(f.url(0, 0))
	}
	if f.endpoint != "" {
		fields += "," + f.endpoint
	}
	return "{" + fields + "}"
}

func (f *flow) answer(c *fasthttp.RequestCtx) {
	if rand.N(100) < f.failures {
		c.SetStatusCode([]int{500, 500, 500, 503}[rand.N(4)])
		return
	}
	seq, _ := sequenceOf(c.PostBody())
	if id := string(c.Request.Header.Peek("webhook-id")); f.keyed {
		if first, _ := f.ids.LoadOrStore(seq, id); first != id {
			f.doubled.Add(1)
		}
	}
	f.receive(c)
	f.highest.Store(max(f.highest.Load(), int64(seq)))
}

// drive sends a flow's events at their times, each until it is acknowledged, and checks how they arrive.
func (s *soak) drive(ctx context.Context, f *flow) error {
	path, template := "/v1/events", `{"type":"`+f.name+`",`
	if f.keyed {
		template += `"idempotencyKey":"{key}",`
	}
	if f.orderingKeys > 0 {
		template += `"orderingKey":"{order}",`
	}
	template += `"data":{data}}`
	if f.batch > 0 {
		path += "/batch"
	} else if f.provider != "" {
		path, template = "/in/"+sourceID, receivedTemplate
	}
	g := &generator{load: f.sink.load, bodies: newEvents(template, f.size, 1)}
	g.bodies.orderingKeys = f.orderingKeys
	err := inParallel(ctx, f.connections, func(ctx context.Context, nth int) error {
		signer, step := newSigner(f.provider, s.secret), max(f.batch, 1)
		for first := g.claim(nth, 0, step); first < f.events; first = g.claim(nth, first+step, step) {
			if err := sleep(ctx, s.start+time.Duration(first)*f.interval-now()); err != nil {
				return err
			}
			r := request{http.MethodPost, path, g.appendBody(nil, first, min(first+step, f.events)), signer}
			_, err := s.repeat(ctx, r)
			if err == nil && f.keyed && rand.N(10) == 0 {
				_, err = s.repeat(ctx, r) // as if the reply had been lost
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = cmp.Or(f.awaitAll(ctx), f.checkArrivals())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

func (f *flow) checkArrivals() error {
	if n := f.doubled.Load(); n > 0 {
		return fmt.Errorf("%d events were stored twice despite their keys", n)
	}
	for seq := f.orderingKeys; f.orderingKeys > 0 && seq < f.events; seq++ {
		if before := seq - f.orderingKeys; f.arrivals[seq].Load() < f.arrivals[before].Load() {
			return fmt.Errorf("event %d arrived before event %d of the same key", seq, before)
		}
	}
	return nil
}

// request carries events if it has a signer, which for a publish signs nothing.
type request struct {
	method, path string
	body         []byte
	signer       *signer
}

var soakClient = &fasthttp.Client{ReadTimeout: patience, WriteTimeout: patience, MaxIdemponentCallAttempts: 1}

// repeat sends a request until it gets an answer other than 503. That must be a 2xx.
func (s *soak) repeat(ctx context.Context, r request) ([]byte, error) {
	var out fasthttp.Request
	var in fasthttp.Response
	out.Header.SetMethod(r.method)
	out.Header.Set("Authorization", "Bearer "+s.token)
	out.SetBodyRaw(r.body)
	count := func(counter *atomic.Int64) {
		if r.signer != nil {
			counter.Add(1)
		}
	}
	for giveUp := now() + patience + s.Length*(diskFreed-diskFull)/100; now() < giveUp; {
		if server := s.server.Load(); server != nil {
			out.SetRequestURI(server.url + r.path)
			if r.signer != nil {
				r.signer.sign(&out.Header, r.body)
			}
			err := soakClient.Do(&out, &in)
			switch status := in.StatusCode(); {
			case err != nil:
				count(&s.cutOff)
			case status == http.StatusServiceUnavailable:
				count(&s.refused)
			case status/100 == 2, status == http.StatusNotFound && r.method == http.MethodDelete: // an earlier try went through
				count(&s.acknowledged)
				return in.Body(), nil
			default:
				return nil, fmt.Errorf("%s %s: status %d: %.500s", r.method, r.path, status, in.Body())
			}
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s %s: the server did not come back", r.method, r.path)
}

// insist is repeat for the API.
func (s *soak) insist(ctx context.Context, method, path, body string, reply any) error {
	text, err := s.repeat(ctx, request{method: method, path: "/v1" + path, body: []byte(body)})
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(text, reply)
}
