//go:build linux

package promises

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/surehook/surehook/client"
)

// request is a publish, a batch or a provider's webhook. Its events are stored together or not at all.
type request struct {
	stream client.Stream
	route  string
	body   string
	events []*event
	keyed  bool // it can be sent again
	began  time.Time
	wall   time.Time // by the nodes' clock

	acked time.Time
	sure  bool // it was acknowledged, or one of its events was seen
}

// awkward is JSON that would not survive being parsed and written again.
var awkward = []string{`123456789012345678901234567890`, `1.10`, `1E+2`, `-0`, `"\u00e9\/<&>é"`, `{ "z":1,  "a":[ ] }`, "[\n\t1 ,\r\n2]"}

// newRequest makes events that each endpoint of the stream is owed if it wants them now. A plain one has a key, and is due at once.
func (w *world) newRequest(stream client.Stream, events int, plain bool) *request {
	r := &request{stream: stream, route: "POST /v1/events", keyed: plain || stream == shop || w.chance(60), began: time.Now(), wall: w.now()}
	var bodies []string
	for range events {
		kind := pick(w, "order", "user")
		e := &event{name: fmt.Sprintf("%s.n%d", kind, w.number()), step: w.step, request: r, line: pick(w, "", "x", "y"), poison: w.chance(10)}
		padding := 0
		if w.chance(3) {
			padding = pick(w, 40<<10, 300<<10) // too large to be queued, and to be stored in one part
		}
		e.data = fmt.Sprintf(`{"z": %s ,"a":"%s%s"}`, pick(w, awkward...), payloadMark, strings.Repeat("x", padding))
		members := fmt.Sprintf(`"tenant":%q,"type":%q,"data":%s`, stream.Tenant, e.name, e.data)
		switch {
		case stream == shop:
			members = fmt.Sprintf(` "id": %q, "type":%[1]q,"line":%q,"data":%s`, e.name, e.line, e.data)
		case !plain && w.chance(5):
			e.deliverAt = w.now().Add(retention * 3 / 2).Truncate(time.Second)
			members += `,"deliverAt":"` + e.deliverAt.Format(time.RFC3339) + `"`
		default:
			members += fmt.Sprintf(`,"orderingKey":%q`, e.line)
		}
		if r.keyed && stream != shop {
			members += fmt.Sprintf(`,"idempotencyKey":%q`, e.name)
		}
		bodies, r.events = append(bodies, "{"+members+"}"), append(r.events, e)

		w.mu.Lock()
		for _, to := range w.endpoints {
			if types := to.current().types; to.stream == stream && (types == "*" || types == kind+".*") {
				d := &delivery{event: e, endpoint: to, spare: 1}
				e.deliveries, w.owed[pair{e.name, to.id}] = append(e.deliveries, d), d
			}
		}
		w.events = append(w.events, e)
		w.mu.Unlock()
	}
	if r.body = bodies[0]; stream == shop {
		r.route = "POST /in/shop"
	} else if events > 1 {
		r.route, r.body = "POST /v1/events/batch", `{"events":[`+strings.Join(bodies, ",")+`]}`
	}
	if r.keyed {
		w.recent = append(w.recent[max(0, len(w.recent)-200):], r)
	}
	return r
}

// signed is a provider's X-Signature, written here so that the program does not check its own work.
func signed(secret string, at time.Time, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}

// send makes a request once, and learns from the reply. Any goroutine may call it.
func (w *world) send(n *node, r *request) (acked bool) {
	var headers []string
	if r.stream == shop {
		headers = []string{"X-Signature", signed(w.source.secret, w.now(), r.body)}
	}
	status, reply := n.ask(r.route, r.body, headers...)

	w.mu.Lock()
	defer w.mu.Unlock()
	if status == http.StatusServiceUnavailable {
		w.tally["unanswered or refused"]++
		return false
	}
	receipts := decode[client.BatchReceipt](w, reply).Results
	if len(r.events) == 1 {
		receipts = []client.Receipt{decode[client.Receipt](w, reply)}
	}
	if status/100 != 2 || len(receipts) != len(r.events) {
		w.broke(stored, "%s gave %d %s, which is neither an acknowledgement nor a 503", r.events[0].name, status, reply)
		return false
	}
	if r.sure = true; r.acked.IsZero() {
		r.acked = time.Now()
	}
	for i, e := range r.events {
		if w.tally[receipts[i].Status]++; receipts[i].Status == client.Accepted {
			e.accepted++
		}
		if e.accepted > 1 {
			w.broke(onceIn, "%s of step %d was accepted twice", e.name, e.step)
		}
		if r.stream != shop { // a provider is told its own id
			w.identify(e, receipts[i].EventID)
		}
	}
	return true
}

// identify takes an event's id from wherever it shows. It needs the lock.
func (w *world) identify(e *event, id string) {
	if e.id != "" && e.id != id {
		w.broke(onceIn, "%s of step %d is both %s and %s", e.name, e.step, e.id, id)
	}
	e.id, e.request.sure = id, true
}

// nodeFor picks a node that knows the stream's secret.
func (w *world) nodeFor(stream client.Stream) *node {
	if n := pick(w, w.nodes...); stream != shop || time.Now().After(w.source.holds) {
		return n
	}
	return w.nodes[w.source.node]
}

// burst sends new requests at the same instant, some of them twice. It calls meanwhile after a few have been answered.
func (w *world) burst(count int, streams []client.Stream, meanwhile func()) (requests []*request) {
	var sends []func()
	for range count {
		stream, events := pick(w, streams...), 1
		if stream != shop && w.chance(20) {
			events += w.IntN(6)
		}
		r := w.newRequest(stream, events, false)
		for again := true; again; again = r.keyed && w.chance(25) {
			n := w.nodeFor(stream)
			sends = append(sends, func() { w.send(n, r) })
		}
		requests = append(requests, r)
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	answered := make(chan struct{}, len(sends))
	for _, send := range sends {
		sending.Go(func() { send(); answered <- struct{}{} })
	}
	for range w.IntN(count) {
		<-answered
	}
	meanwhile()
	return requests
}

// amid makes trouble in the middle of heavy traffic.
func (w *world) amid(trouble func()) []*request { return w.burst(12, append(tenants, shop), trouble) }

// resend does what a careful sender does with requests that were not acknowledged. No endpoint may have changed since.
func (w *world) resend(requests []*request) {
	for _, r := range requests {
		if n := w.nodeFor(r.stream); r.keyed && r.acked.IsZero() {
			w.await(stored, "a request is acknowledged at last", func() bool { return w.send(n, r) })
		}
	}
}

func (w *world) publish() { w.resend(w.burst(1+w.IntN(4), tenants, func() {})) }

func (w *world) receive() { w.resend(w.burst(1+w.IntN(3), []client.Stream{shop}, func() {})) }

// repeat sends an earlier request again, which retention may have removed, and then its key with other content.
func (w *world) repeat() {
	if len(w.recent) == 0 {
		return
	}
	r := pick(w, w.recent...)
	if r.acked.IsZero() {
		return // it might be stored only now, for other endpoints than the model has
	}
	w.locked(func() {
		for _, e := range r.events {
			e.accepted = 1 // even if the reply that said so was lost
		}
	})
	if w.send(w.nodeFor(r.stream), r); r.stream != shop {
		if status, reply := w.persist(pick(w, w.nodes...), r.route, strings.Replace(r.body, payloadMark, "other", 1)); status != http.StatusConflict {
			w.broke(onceIn, "the key %s with other content gave %d %s", r.events[0].name, status, reply)
		}
	}
}

// forged is the type of what the provider did not send.
const forged = "order.forged"

func (w *world) forge() {
	body := fmt.Sprintf(`{"id":"forged%d","type":%q,"data":%q}`, w.number(), forged, payloadMark)
	if i := slices.IndexFunc(w.recent, func(r *request) bool { return r.stream == shop }); i >= 0 && w.chance(30) {
		body = w.recent[i].body // not even a duplicate is acknowledged unverified
	}
	n := w.nodeFor(shop)
	for how, signature := range map[string]string{
		"no signature":     "",
		"a wrong secret":   signed("guess", w.now(), body),
		"a revoked secret": signed(w.source.revoked, w.now(), body),
		"another body":     signed(w.source.secret, w.now(), body+" "),
		"an old timestamp": signed(w.source.secret, w.now().Add(-6*time.Minute), body),
	} {
		if status, reply := w.persist(n, "POST /in/shop", body, "X-Signature", signature); status != http.StatusUnauthorized || reply != "" {
			w.broke(verified, "a request with %s gave %d %s", how, status, reply)
		}
		w.locked(func() { w.tally["forged"]++ })
	}
}
