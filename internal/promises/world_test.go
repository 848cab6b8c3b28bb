//go:build linux

package promises

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

const (
	// Every secret and every payload has one of these in it, so that a leak is a search away.
	secretMark  = "hushed"
	payloadMark = "confidential"

	retention   = time.Hour
	maxAttempts = 3 // of the endpoints that give up
	// staleFor is how long another node may miss a change.
	staleFor = 2 * time.Second
)

var (
	shop    = client.Stream{Source: "shop"}
	tenants = []client.Stream{{Tenant: "default"}, {Tenant: "acme"}}
)

// world is a running installation, and the model of what it owes. The model never predicts when
// something happens. It keeps the bounds that it has seen, and asks what any run within them allows.
type world struct {
	*installation
	*rand.Rand
	cluster  *testbed.Cluster // nil on SQLite
	nodes    []*node
	receiver string // its URL
	step     int
	account  []string
	breaches atomic.Int64
	made     int    // numbers events, endpoints and secrets
	mend     func() // ends the store's failure, if there is one
	source   source
	recent   []*request // to repeat
	tokens   []string   // the latest that were made

	// Steps run one at a time, and alone add events and endpoints. So they need the
	// lock only to write, and to read what requests and the receiver write.
	mu        sync.Mutex
	endpoints []*endpoint // that are not removed
	events    []*event    // that may still be stored, oldest first
	owed      map[pair]*delivery
	furthest  int64     // that the clock has been ahead, in seconds
	steadyAt  time.Time // when the machine was last seen to keep up
	tally     map[string]int
}

// source is the state of the one source's secrets.
type source struct {
	secret, revoked string
	node            int // that took the last change
	holds           time.Time
}

type endpoint struct {
	id       string
	stream   client.Stream
	ordered  bool
	givesUp  bool
	versions []version
	mood     mood
}

// version is an endpoint's settings between two changes.
type version struct {
	from, holds     time.Time // it may be in force from the one, and the version before is not after the other
	path            string
	types           string   // "*", "order.*" or "user.*"
	secrets         []string // that sign
	paused, removed bool
}

func (e *endpoint) current() version { return e.versions[len(e.versions)-1] }

type event struct {
	name       string // its type, which no other has
	step       int
	request    *request
	data       string
	line       string // its ordering key
	deliverAt  time.Time
	poison     bool // endpoints that give up get a 500 for it, until it is replayed
	deliveries []*delivery

	id       string // once it is known
	accepted int    // replies that called it new
	sent     string // the body of its first arrival
}

// pair names a delivery by its event and its endpoint.
type pair struct{ event, endpoint string }

type delivery struct {
	*event
	endpoint *endpoint
	stored   client.Delivery // as of the last check, unless a person has touched it since
	id       string

	arrivals  []*arrival // since the last check
	void      []string   // answers that came too late to count
	tries     int
	failures  int
	failedAt  time.Time // when the receiver last answered with a failure
	success   time.Time // when it last took it
	owedSince time.Time // a success before its last replay does not count
	yielded   bool      // it may have stopped holding up its line
	passed    *delivery // one that was ahead in its line, and unfinished, when it first arrived
	spare     int       // how many more successes there may be

	replayed             bool
	cancelled, mayCancel bool // a cancel was acknowledged; one was asked for
	shaken               bool // something crashed while it was unfinished
	stalled              bool // the machine stood still, so an attempt may have timed out unseen
}

func (d *delivery) String() string {
	return fmt.Sprintf("%s of step %d to %s", d.name, d.step, d.endpoint.id)
}

func newWorld(in *installation, cluster *testbed.Cluster, nodes int) *world {
	return &world{installation: in, cluster: cluster, nodes: make([]*node, 0, nodes), mend: func() {}, owed: map[pair]*delivery{}, tally: map[string]int{}}
}

func (w *world) setUp() {
	w.reseed()
	w.startReceiver()

	// An endpoint that was allowed when it was saved, and that only the guard on dialling stops later.
	w.nodes = append(w.nodes, w.startNode("--allow-net", "127.0.0.1/32"))
	w.insist("PUT /v1/tenants/outsider", `{}`)
	w.insist("PUT /v1/endpoints/outsider", `{"tenant":"outsider","url":"`+w.receiver+forbidden+`"}`)
	w.stopCleanly(w.nodes[0])
	w.nodes = w.nodes[:0]
	for range cap(w.nodes) {
		w.nodes = append(w.nodes, w.startNode())
	}
	w.watchPace()
	w.insist("POST /v1/events", `{"tenant":"outsider","type":"a","data":1}`)

	w.insist("PUT /v1/tenants/acme", `{}`)
	w.source.secret, w.source.revoked = w.newSecret(), w.newSecret()
	w.insist("PUT /v1/sources/shop", `{"provider":"timestamped","orderingKey":"line","secret":"`+w.source.secret+`"}`)
	for _, stream := range append(tenants, shop) {
		w.create(&endpoint{stream: stream, ordered: true}, "*")
		w.create(&endpoint{stream: stream, givesUp: true}, "*")
	}
}

func (w *world) startNode(flags ...string) *node {
	return w.start(append(flags, "--retention", retention.String(), "--log-level", "debug")...)
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) number() int {
	w.made++
	return w.made
}

func (w *world) newSecret() string {
	return "whsec_" + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%025d", secretMark, w.number()))
}

// latest is no earlier than anything that the nodes' clock has shown.
func (w *world) latest() time.Time { return time.Now().Add(time.Duration(w.furthest) * time.Second) }

// holdsFrom is when a change that was just answered is in force everywhere.
func (w *world) holdsFrom() time.Time {
	return time.Now().Add(time.Duration(len(w.nodes)-1) * staleFor)
}

// persist asks a node until it answers, and mends the store if that is in the way. A slow machine may cause a 503 at any time.
func (w *world) persist(n *node, route, body string, headers ...string) (status int, reply string) {
	w.await(stored, route+" is answered", func() bool {
		if status, reply = n.ask(route, body, headers...); status == http.StatusServiceUnavailable {
			w.mend()
		}
		return status != http.StatusServiceUnavailable
	})
	return status, reply
}

// insistOn makes a request that bears repeating, and that has to succeed.
func (w *world) insistOn(n *node, route, body string) string {
	status, reply := w.persist(n, route, body)
	// An earlier try may have removed it.
	if status/100 != 2 && (status != http.StatusNotFound || route[:6] != "DELETE") {
		w.broke(changes, "%s %s gave %d %s", route, body, status, reply)
		w.t.FailNow()
	}
	return reply
}

func (w *world) insist(route, body string) string {
	return w.insistOn(pick(w, w.nodes...), route, body)
}

func decode[T any](w *world, reply string) (value T) {
	if err := json.Unmarshal([]byte(reply), &value); err != nil {
		w.t.Errorf("%v: %s", err, reply)
	}
	return value
}

// list reads all pages, from a path that has a query.
func list[T any](w *world, path string) (all []T) {
	for cursor := ""; ; {
		page := decode[client.List[T]](w, w.insistOn(w.nodes[0], "GET "+path+"&limit=250"+cursor, ""))
		if all, cursor = slices.Concat(all, page.Items), "&cursor="+page.NextCursor; page.NextCursor == "" {
			return all
		}
	}
}
