//go:build linux

package promises

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/seal"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

// writer fills a database with one of everything, through the API, and keeps the record.
type writer struct {
	record
	*installation
	*node
	receiver *testbed.Receiver
	secrets  map[string]map[string][]string // by endpoint and scheme
	reads    []string                       // paths whose replies are recorded
}

func writeStored(t *testing.T, config server.Config, path string) {
	config.EncryptionKey = seal.NewKey().Encode()
	w := &writer{installation: install(t, config), receiver: newCustomer(t), secrets: map[string]map[string][]string{}}
	w.Key = config.EncryptionKey
	w.setTime(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	w.node = w.startBehind(w.receiver)

	w.settings()
	w.finishedWork()
	w.pendingWork()
	w.retries()
	w.received()
	w.pulledWork()
	finishJob := w.jobs()

	w.stopOrFail() // which writes the statistics, and the use of secrets
	w.node = w.startBehind(w.receiver)
	for _, path := range append(w.reads, "/v1/audit?limit=250") {
		w.remember(call{Route: "GET " + path, Status: http.StatusOK})
	}
	// Some calls leave a trace, in the audit log or in a count. Last to first, each is made before those that would change its reply.
	slices.Reverse(w.Calls)
	w.stopOrFail()
	finishJob()
	w.WrittenAt = w.now().Truncate(time.Second).Add(time.Second)
	w.save(path)
}

func (w *writer) stopOrFail() {
	if code := w.stop(syscall.SIGTERM); code != 0 {
		w.T.Fatalf("exit code %d:\n%s", code, w.tail())
	}
}

// remember makes a call and records its reply, less the wording and the workings that a later version may change.
func (w *writer) remember(c call) {
	must(w.T, json.Unmarshal([]byte(c.on(w.API)), &c.Reply))
	var trim func(any)
	trim = func(value any) {
		items, _ := value.([]any)
		members, _ := value.(map[string]any)
		for _, name := range []string{"advice", "warnings", "signs", "slot", "nextCursor"} {
			delete(members, name)
		}
		for _, member := range members {
			items = append(items, member)
		}
		for _, item := range items {
			trim(item)
		}
	}
	if trim(c.Reply); c.Status >= http.StatusBadRequest {
		c.Reply = nil
	}
	w.Calls = append(w.Calls, c)
}

// endpoint creates one whose id is also its path, and the only type that it takes.
func (w *writer) endpoint(id string, members ...string) {
	members = append(members, fmt.Sprintf(`"eventTypes":[%q]`, id))
	if !slices.Contains(members, `"pull":true`) {
		members = append(members, fmt.Sprintf(`"url":"%s/%s","internal":true`, customer, id))
	}
	e := testbed.Expect[client.Endpoint](w.API, http.StatusCreated, "PUT /v1/endpoints/"+id, "{"+strings.Join(members, ",")+"}")
	w.secrets[id] = map[string][]string{"standard-webhooks": {e.Secret}}
	if e.PublicKey != "" {
		w.secrets[id]["ed25519"] = []string{e.PublicKey}
	}
}

// paused creates an endpoint that holds its work until the database is opened again.
func (w *writer) paused(id string, members ...string) {
	w.endpoint(id, members...)
	w.Must(http.StatusOK, "POST /v1/endpoints/"+id+"/pause", "")
	w.Release = append(w.Release, call{Route: "POST /v1/endpoints/" + id + "/resume", Status: http.StatusOK})
}

// owe records that an endpoint is still to get an event as it is stored. The caller may amend the entry.
func (w *writer) owe(endpoint, event string) *owed {
	body := w.Must(http.StatusOK, "GET /v1/events/"+event+"/body", "").Body
	w.Owed = append(w.Owed, owed{Path: "/" + endpoint, Event: event, SHA256: digest(body), Signed: w.secrets[endpoint]})
	return &w.Owed[len(w.Owed)-1]
}

// failing has the receiver fail, and ask for an hour's rest, while do runs.
func (w *writer) failing(status int, do func()) {
	w.receiver.Answer(func(out http.ResponseWriter, _ testbed.Webhook) {
		out.Header().Set("Retry-After", "3600")
		http.Error(out, "not now", status)
	})
	do()
	w.receiver.Answer(answerAsCustomer)
}

func (w *writer) settings() {
	w.Must(200, "PUT /v1/settings", `{"endpointDefaults":{"timeout":"90s"}}`)
	w.Must(201, "PUT /v1/tenants/acme", `{"name":"Acmé","contactEmail":"hooks@example.com","metadata":{"plan":"gold"}}`)
	w.Must(201, "PUT /v1/tenants/gone", `{}`)
	w.Must(204, "DELETE /v1/tenants/gone", "")
	w.Must(201, "PUT /v1/event-types/order.paid", `{"description":"Paid in full","schema":{"required":["order"]},"example":{"order":1}}`)
	w.remember(call{Route: "POST /v1/events", Body: `{"type":"order.paid","data":{}}`, Status: 422})

	token := func(spec string) client.Token {
		return testbed.Expect[client.Token](w.API, 201, "POST /v1/tokens", spec)
	}
	pinned, revoked := token(`{"name":"acme","role":"app","tenant":"acme","expiresAt":"2027-06-01T00:00:00Z"}`), token(`{"name":"old","role":"read"}`)
	w.Must(204, "DELETE /v1/tokens/"+revoked.ID, "")
	w.remember(call{Route: "GET /v1/tenants/acme", Token: pinned.Token, Status: 200})
	w.remember(call{Route: "GET /v1/tenants/default", Token: pinned.Token, Status: 404})
	w.remember(call{Route: "GET /v1/tenants/acme", Token: revoked.Token, Status: 401})
	w.remember(call{Route: "GET /v1/endpoints", Token: testbed.Expect[client.Link](w.API, 201, "POST /v1/tenants/acme/portal", `{}`).Token, Status: 200})

	withTLS := httptest.NewTLSServer(nil)
	withTLS.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: withTLS.Certificate().Raw})
	w.endpoint("idle", fmt.Sprintf(`"tls":{"ca":%q}`, ca), `"alias":"spare","metadata":{"a":"b"},"channels":["eu"],"rateLimit":5`,
		`"schemes":[{"header":"Acme-Signature","content":"{body}"}]`)
	w.endpoint(client.AlertOutbox, `"source":"surehook"`)

	w.reads = []string{"/v1/settings", "/v1/tenants", "/v1/event-types", "/v1/tokens", "/v1/sources", "/v1/endpoints?source=surehook"}
	for _, list := range []string{"endpoints", "events", "deliveries"} {
		for _, stream := range []string{"tenant=default", "tenant=acme", "source=shop"} {
			w.reads = append(w.reads, "/v1/"+list+"?"+stream)
		}
	}
}

func (w *writer) finishedWork() {
	w.endpoint("done", `"tenant":"acme"`, `"filter":"event.data != 0"`)
	const keyed = `{"tenant":"acme","type":"done","data":{"n": 12345678901234567890},"idempotencyKey":"k","apiVersion":"2","channels":["eu"]}`
	done := testbed.Expect[client.Receipt](w.API, 202, "POST /v1/events", keyed).EventID
	w.AwaitDelivery(done, client.Completed)
	w.remember(call{Route: "POST /v1/events", Body: keyed, Status: 200})
	w.remember(call{Route: "POST /v1/events", Body: strings.Replace(keyed, "123", "321", 1), Status: 409})
	w.reads = append(w.reads, "/v1/events/"+done, "/v1/stats?tenant=acme&period=30d")
	w.AwaitDelivery(w.Publish("done", `0`, `"tenant":"acme"`), client.Cancelled)
	erased := w.Publish("done", `"private"`, `"tenant":"acme"`)
	w.AwaitDelivery(erased, client.Completed)
	w.Must(204, "DELETE /v1/events/"+erased+"/body", "")

	w.endpoint("removed")
	w.AwaitDelivery(w.Publish("removed", `1`), client.Completed)
	w.Must(204, "DELETE /v1/endpoints/removed", "")

	w.endpoint("dead", `"retry":{"maxAttempts":1}`)
	w.endpoint("disabled")
	w.failing(http.StatusInternalServerError, func() {
		letter := w.AwaitDelivery(w.Publish("dead", `1`), client.Failed)
		w.Release = append(w.Release, call{Route: "POST /v1/deliveries/" + letter.ID + "/replay", Status: 202})
		w.owe("dead", letter.EventID)
	})
	w.failing(http.StatusGone, func() { w.AwaitDelivery(w.Publish("disabled", `1`), client.Failed) })
	testbed.Eventually(w.T, "the endpoint is disabled", func() bool {
		return testbed.Get[client.Endpoint](w.API, "/v1/endpoints/disabled").Status == "disabled"
	})
}

func (w *writer) pendingWork() {
	w.paused("plain", `"schemes":["standard-webhooks","ed25519"]`, `"headers":{"X-Key":"open sesame"}`)
	newer := testbed.Expect[client.Secret](w.API, 201, "POST /v1/endpoints/plain/secrets", `{"overlap":"365d"}`)
	w.secrets["plain"]["standard-webhooks"] = append(w.secrets["plain"]["standard-webhooks"], newer.Secret)
	w.remember(call{Route: "GET /v1/endpoints/plain/secrets", Status: 200})
	for _, data := range []string{"[" + strings.Join(awkward, " , ") + "]", `"` + strings.Repeat("large ", 50_000) + `"`} {
		w.owe("plain", w.Publish("plain", data)).Headers = map[string]string{"X-Key": "open sesame"}
	}

	w.paused("oauth", `"oauth2":{"tokenUrl":"`+customer+`/token","clientId":"us","clientSecret":"sesame"}`, `"body":"data"`)
	o := w.owe("oauth", w.Publish("oauth", `"a,b"`, `"contentType":"text/csv"`))
	o.SHA256, o.Headers = digest("a,b"), map[string]string{"Authorization": "Bearer for-sesame", "Content-Type": "text/csv"}

	// The line is not in the order of acceptance, since a replay joins its tail.
	w.paused("ordered", `"ordered":true`)
	var line []string
	for i := range 4 {
		line = append(line, w.Publish("ordered", fmt.Sprint(i), `"orderingKey":"order-42"`))
	}
	first := w.AwaitDelivery(line[0], client.Pending).ID
	w.Must(200, "POST /v1/deliveries/"+first+"/cancel", "")
	w.Must(202, "POST /v1/deliveries/"+first+"/replay", "")
	ahead := ""
	for _, event := range append(line[1:], line[0]) {
		w.owe("ordered", event).After, ahead = ahead, event
	}

	w.endpoint("scheduled")
	w.owe("scheduled", w.Publish("scheduled", `1`, `"deliverAt":"2027-02-15T00:00:00Z"`)).Scheduled = true
}

// retries leaves one that has to send what an older transform made.
func (w *writer) retries() {
	w.endpoint("retried", `"transform":"{'first': event.data}"`)
	w.Must(200, "PATCH /v1/endpoints/retried", `{"url":"`+strings.Replace(customer, "//", "//us:sesame@", 1)+`/retried"}`)
	w.failing(http.StatusInternalServerError, func() {
		event := w.Publish("retried", `1`)
		testbed.Eventually(w.T, "it has failed once", func() bool { return w.AwaitDelivery(event, client.Pending).AttemptCount == 1 })
		o := w.owe("retried", event)
		o.SHA256, o.Headers = digest(`{"first":1}`), map[string]string{"Authorization": "Basic dXM6c2VzYW1l"}
	})
	w.Must(200, "PATCH /v1/endpoints/retried", `{"transform":"{'second': event.data}"}`)
}

func (w *writer) received() {
	w.Must(201, "PUT /v1/sources/code", `{"provider":"github","secret":"for-github","allowIps":["127.0.0.0/8"]}`)
	w.Must(201, "PUT /v1/sources/shop", `{"provider":"timestamped","secret":"older","tolerance":"1h","forwardHeaders":["X-Region"],
		"confirm":{"url":"`+customer+`/confirm/{json:id}","expect":"response.ok","internal":true}}`)
	w.Must(201, "POST /v1/sources/shop/secrets", `{"secret":"newer"}`)
	w.paused("received", `"source":"shop"`)

	const body = `{ "id":"r1", "type":"received" }`
	w.Must(200, "POST /in/shop", body, "X-Signature", signed("older", w.now(), body), "X-Region", "eu")
	for _, secret := range []string{"older", "newer"} {
		w.remember(call{Route: "POST /in/shop", Body: body, Headers: []string{"X-Signature", signed(secret, w.now(), body)}, Status: 200})
	}
	w.secrets["received"]["timestamped"] = []string{"older"}
	o := w.owe("received", testbed.Items[client.Event](w.API, "/v1/events?source=shop")[0].ID)
	o.SHA256, o.Headers = digest(body), map[string]string{"X-Region": "eu"}
	w.reads = append(w.reads, "/v1/sources/shop/secrets", "/v1/events/"+o.Event)
}

// pulledWork leaves one delivery leased, and one waiting.
func (w *writer) pulledWork() {
	w.endpoint("pulled", `"pull":true`)
	token := testbed.Expect[client.Token](w.API, 201, "POST /v1/tokens", `{"name":"worker","role":"pull","endpoint":"pulled"}`).Token
	w.Pull = call{Route: "POST /v1/endpoints/pulled/pull", Body: `{"lease":"1h"}`, Token: token, Status: 200}
	w.owe("pulled", w.Publish("pulled", `1`))
	w.Pull.on(w.API)
	w.owe("pulled", w.Publish("pulled", `2`))
}

// jobs leaves one that is finished, and one that the store holds up until release is called.
// That one goes on as soon as the database is opened, so its tenant's lists are not recorded.
func (w *writer) jobs() (release func()) {
	finished := "/v1/jobs/" + testbed.Expect[client.BulkReceipt](w.API, 202, "POST /v1/deliveries/discard", `{"endpoint":"disabled"}`).JobID
	testbed.Eventually(w.T, "the job is done", func() bool { return testbed.Get[client.Job](w.API, finished).Status == client.Completed })
	w.reads = append(w.reads, finished)

	w.Must(201, "PUT /v1/tenants/late", `{}`)
	event := w.Publish("backfilled", `1`, `"tenant":"late"`)
	w.endpoint("backfilled", `"tenant":"late"`)
	w.owe("backfilled", event)
	release = w.refuse("UPDATE", "jobs")
	w.Must(202, "POST /v1/endpoints/backfilled/backfill", `{"since":"2027-01-01T00:00:00Z"}`)
	return release
}

// Comments, psql's own commands, and settings that not every PostgreSQL has.
var notPlainSQL = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n`)

func (w *writer) save(path string) {
	contents := w.contents()
	if w.postgres() {
		contents = notPlainSQL.ReplaceAll(contents, nil)
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(contents)
	must(w.T, errors.Join(err, zipper.Close(), os.MkdirAll(filepath.Dir(path), 0o755)))
	text, err := json.Marshal(w.record)
	must(w.T, err)
	text = regexp.MustCompile(`\{"(route|path)"`).ReplaceAll(text, []byte("\n$0")) // a line each
	must(w.T, errors.Join(os.WriteFile(w.storedAs(path), zipped.Bytes(), 0o644), os.WriteFile(path+".json", append(text, '\n'), 0o644)))
}
