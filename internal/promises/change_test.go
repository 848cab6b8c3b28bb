//go:build linux

package promises

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/surehook/surehook/client"
)

// change asks for an endpoint's next version.
func (w *world) change(e *endpoint, next version, route, body string) {
	w.note("  %s", route)
	next.from = time.Now()
	w.insist(route, body)
	next.holds = w.holdsFrom()
	e.versions = append(e.versions, next)
}

func (w *world) newPath(e *endpoint) string {
	return fmt.Sprintf("/%s/%s%d", e.id, secretMark, w.number())
}

func (w *world) create(e *endpoint, types string) *endpoint {
	e.id = fmt.Sprint("e", w.number())
	first, limit := version{path: w.newPath(e), types: types, secrets: []string{w.newSecret()}}, ""
	if e.givesUp {
		limit = fmt.Sprint(`,"maxAttempts":`, maxAttempts)
	}
	w.change(e, first, "PUT /v1/endpoints/"+e.id, fmt.Sprintf(`{"tenant":%q,"source":%q,"url":%q,"internal":true,"eventTypes":[%q],"ordered":%t,
		"secret":%q,"schemes":["standard-webhooks"],"headers":{"X-Type":"{type}","X-Key":%q},"timeout":"2m","retry":{"base":"20ms","cap":"200ms"%s}}`,
		e.stream.Tenant, e.stream.Source, w.receiver+first.path, types, e.ordered, first.secrets[0], secretMark, limit))
	w.locked(func() { w.endpoints = append(w.endpoints, e) })
	return e
}

func (w *world) someTypes() string { return pick(w, "*", "*", "order.*", "user.*") }

// addEndpoint also removes some, with whatever they have pending, to keep their number level.
func (w *world) addEndpoint() {
	w.create(&endpoint{stream: pick(w, append(tenants, shop)...), ordered: w.chance(50), givesUp: w.chance(50)}, w.someTypes())
	for len(w.endpoints) > 8 {
		e := pick(w, w.endpoints...)
		w.locked(func() {
			w.endpoints = slices.DeleteFunc(w.endpoints, func(other *endpoint) bool { return other == e })
			e.mood = well
		})
		w.change(e, version{removed: true}, "DELETE /v1/endpoints/"+e.id, "")
	}
}

func (w *world) edit() {
	e := pick(w, w.endpoints...)
	next := e.current()
	next.path, next.types = w.newPath(e), w.someTypes()
	w.change(e, next, "PATCH /v1/endpoints/"+e.id, fmt.Sprintf(`{"url":%q,"eventTypes":[%q],"maxConcurrency":%d}`, w.receiver+next.path, next.types, pick(w, 1, 4, 64)))
}

func (w *world) pauseOrResume() {
	e := pick(w, w.endpoints...)
	if i := slices.IndexFunc(w.endpoints, func(e *endpoint) bool { return e.current().paused }); i >= 0 && w.chance(50) {
		e = w.endpoints[i]
	}
	w.setPaused(e, !e.current().paused)
}

func (w *world) setPaused(e *endpoint, paused bool) {
	next, verb := e.current(), "/resume"
	if next.paused = paused; paused {
		verb = "/pause"
	}
	w.change(e, next, "POST /v1/endpoints/"+e.id+verb, "")
}

func (w *world) rotate() {
	e, secret := pick(w, w.endpoints...), w.newSecret()
	next, overlap := e.current(), "365d"
	if w.chance(50) || len(next.secrets) > 2 {
		next.secrets, overlap = nil, "0s"
	}
	next.secrets = append([]string{secret}, next.secrets...)
	w.change(e, next, "POST /v1/endpoints/"+e.id+"/secrets", fmt.Sprintf(`{"secret":%q,"overlap":%q}`, secret, overlap))
}

// rotateSource adds a secret, receives under the old one, and then revokes that.
func (w *world) rotateSource() {
	at, secret := w.IntN(len(w.nodes)), w.newSecret()
	w.insistOn(w.nodes[at], "POST /v1/sources/shop/secrets", `{"secret":"`+secret+`"}`)
	w.receive()
	for _, old := range decode[client.List[client.SourceSecret]](w, w.insistOn(w.nodes[at], "GET /v1/sources/shop/secrets", "")).Items[1:] {
		w.insistOn(w.nodes[at], "DELETE /v1/sources/shop/secrets/"+old.ID, "")
	}
	w.source = source{secret: secret, revoked: w.source.secret, node: at, holds: w.holdsFrom()}
	w.forge()
}

func (w *world) revokeToken() {
	n := pick(w, w.nodes...)
	token := decode[client.Token](w, w.insistOn(n, "POST /v1/tokens", `{"name":"brief","role":"read"}`))
	use := func(want int) {
		if status, reply := w.persist(n, "GET /v1/tenants/acme", "", "Authorization", "Bearer "+token.Token); status != want {
			w.broke(changes, "a token gave %d %s, want %d", status, reply, want)
		}
	}
	use(http.StatusOK)
	w.insistOn(n, "DELETE /v1/tokens/"+token.ID, "")
	use(http.StatusUnauthorized)
	w.tokens = append(w.tokens[max(0, len(w.tokens)-10):], token.Token)
}

// someDelivery picks a dead letter or a recent delivery, in any state. It returns nil if that is not stored.
func (w *world) someDelivery() *delivery {
	var recent, dead []*delivery
	for i, e := range w.events {
		for _, d := range e.deliveries {
			if d.stored.Status == client.Failed {
				dead = append(dead, d)
			} else if i >= len(w.events)-40 {
				recent = append(recent, d)
			}
		}
	}
	if w.chance(60) && len(dead) > 0 {
		return pick(w, dead...)
	} else if len(recent) == 0 {
		return nil
	}
	return w.find(pick(w, recent...))
}

// find looks up a delivery's id.
func (w *world) find(d *delivery) *delivery {
	found := list[client.Delivery](w, "/v1/deliveries?type="+d.name+"&tenant="+d.request.stream.Tenant+"&source="+d.request.stream.Source)
	i := slices.IndexFunc(found, func(row client.Delivery) bool { return row.EndpointID == d.endpoint.id })
	if i < 0 {
		return nil
	}
	d.id = found[i].ID
	return d
}

func (w *world) replay() {
	if d := w.someDelivery(); d != nil {
		w.replayOne(d)
	}
}

func (w *world) replayOne(d *delivery) {
	began := time.Now()
	w.locked(func() { d.spare, d.replayed, d.stored = d.spare+1, true, client.Delivery{} })
	status, reply := pick(w, w.nodes...).ask("POST /v1/deliveries/"+d.id+"/replay", "")
	w.note("  %v: %d", d, status)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch status {
	case http.StatusAccepted:
		d.owedSince, d.cancelled, d.mayCancel = began, false, false
		w.tally["replayed"]++
	case http.StatusConflict: // it is unfinished, or its endpoint is gone
		d.spare--
	case http.StatusServiceUnavailable, http.StatusNotFound: // it may have been replayed, and retention may have been quick
		d.cancelled = false
	default:
		w.broke(delivered, "replaying %v gave %d %s", d, status, reply)
	}
}

func (w *world) cancel() {
	if d := w.someDelivery(); d != nil {
		w.cancelOne(d)
	}
}

func (w *world) cancelOne(d *delivery) {
	w.locked(func() {
		d.mayCancel, d.stored = true, client.Delivery{}
		d.yielded = true
	})
	status, reply := w.persist(pick(w, w.nodes...), "POST /v1/deliveries/"+d.id+"/cancel", "")
	w.note("  %v: %d", d, status)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch status {
	case http.StatusOK:
		d.cancelled = true
		w.voidOpen(d)
	case http.StatusConflict, http.StatusNotFound: // it was completed, or retention took it
	default:
		w.broke(delivered, "cancelling %v gave %d %s", d, status, reply)
	}
}

// overtake cancels and replays a delivery while an attempt is under way.
func (w *world) overtake() {
	d := w.hang()
	if w.find(d) == nil {
		w.broke(stored, "%v is being sent, and is not stored", d)
		return
	}
	w.cancelOne(d)
	w.replayOne(d)
	w.setMood(d.endpoint, well)
}

// hang returns a delivery to a new endpoint, with an attempt that the receiver does not answer.
func (w *world) hang() *delivery {
	e := w.create(&endpoint{stream: pick(w, tenants...), ordered: w.chance(50), mood: hung}, "*")
	r := w.newRequest(e.stream, 1, true)
	w.resend([]*request{r})
	d := w.owed[pair{r.events[0].name, e.id}]
	w.awaitOpen(d)
	return d
}
