package web_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestMistakeIsShownBesideItsField(t *testing.T) {
	t.Parallel()
	s := start(t)
	v := signIn(s, s.Token)
	for name, typed := range map[string]string{"url": "ftp://x", "eventTypes": "a.b\nno such", "retry.base": "soon", "maxConcurrency": "many", "rateLimit": "-1", "headers": "Host: x", "filter": "((", "tenant": "nobody"} {
		reply := v.call("POST /new/endpoint", name, typed, "url", "http://127.0.0.1:1/", "description", "kept")
		contains(t, reply.Body, `id="`+name+`-note" class="error"`, typed, `value="kept"`)
	}
	contains(t, v.must(422, "POST /new/tenant", "id", "default").Body, `id="id-note" class="error">Is taken`)
	contains(t, v.must(422, "GET /events?since=yesterday").Body, `id="since-note" class="error"`)
	equal(t, "endpoints", len(testbed.Items[client.Endpoint](s.API, "/v1/endpoints")), 0)
}

func TestEmptyInstallationLeadsToADeliveredEvent(t *testing.T) {
	t.Parallel()
	s := start(t)
	v, receiver := signIn(s, s.Token), testbed.NewReceiver(t)
	for _, path := range append([]string{"/events", "/sources", "/tenants/default", "/tokens", "/reference?group=plan"}, sharedLists...) {
		v.must(200, "GET "+path)
	}
	contains(t, v.must(200, "GET /").Body, `href="/new/endpoint"`)
	endpoint := v.submit("/new/endpoint", "url", receiver.URL)
	contains(t, v.must(200, "GET /").Body, `action="`+endpoint+`/test"`)
	delivery := v.submit(endpoint + "/test")
	testbed.Eventually(t, "the page says so", func() bool { return strings.Contains(v.must(200, "GET "+delivery).Body, "Delivered") })
	equal(t, "looking up the event", v.must(303, "GET /find?q="+receiver.Await(1)[0].ID).Header.Get("Location"), "/events/"+receiver.Await(1)[0].ID)
	equal(t, "looking up a key", v.must(303, "GET /find?q=pi_1").Header.Get("Location"), "/events?idempotencyKey=pi_1")
}

func TestDeadLettersAreCountedThenSettled(t *testing.T) {
	t.Parallel()
	s := start(t)
	v, a, b, c := signIn(s, s.Token), addCustomer(s, "a"), addCustomer(s, "b"), addCustomer(s, "c")
	contains(t, v.must(200, "GET /dead-letters/replay").Body, "3 dead letters match")
	contains(t, v.must(200, "GET /dead-letters/replay?tenant=a&reason=exhausted").Body, "1 dead letter matches")
	a.receiver.AnswerWith(200)
	job := v.submit("/dead-letters/replay?tenant=a&reason=exhausted")
	s.AwaitDelivery(a.event, client.Completed)
	contains(t, v.must(200, "GET "+job).Body, "1 of 1 queued")
	v.submit("/dead-letters", "action", "discard", "id", b.delivery)
	s.AwaitDelivery(b.event, client.Cancelled)
	equal(t, "attempts of the one left", s.AwaitDelivery(c.event, client.Failed).AttemptCount, 1)

	late := v.submit("/new/endpoint", "url", a.receiver.URL, "tenant", "b")
	contains(t, v.must(200, "GET "+late+"/backfill?since=2020-01-01T00:00:00Z").Body, "1 event is missing")
	v.submit(late + "/backfill?since=2020-01-01T00:00:00Z")
	s.AwaitDelivery(b.event, client.Completed)
	contains(t, v.must(200, "POST "+late+"/try", "event", b.event, "transform", "event.data.order + 1").Body, "This would be sent", ">43<")
}

func TestOperatorsForms(t *testing.T) {
	t.Parallel()
	s := start(t)
	v := signIn(s, s.Token)
	source := v.submit("/new/source", "provider", "github", "secret", "first", "maxBody", "2MiB")
	s.Must(401, "POST /in/github", "{}")
	v.submit(source+"/secrets", "secret", "second")
	contains(t, v.must(200, "GET "+source).Body, s.URL+"/in/github", "Waiting for the first request", "Missing signature: 1", "no newer secret has verified")
	contains(t, v.must(200, "GET "+source+"/edit").Body, `value="2097152"`)
	v.submit(source+"/edit", "provider", "github", "maxBody", "2097152", "description", "edited")
	equal(t, "the source", testbed.Get[client.Source](s.API, "/v1"+source).Description, "edited")
	v.submit(source + "/remove")

	tenant := v.submit("/new/tenant", "id", "acme", "name", "Acme")
	contains(t, v.must(200, "POST "+tenant+"/portal").Body, s.URL+"/portal/#shp_")
	v.submit("/new/event-type", "name", "order.paid", "example", `{"order": 9007199254740993}`)
	contains(t, v.must(200, "GET /event-types/order.paid/edit").Body, "9007199254740993")
	token := regexp.MustCompile(`shk_\w+`).FindString(v.must(200, "POST /new/token", "name", "shop", "role", "publish", "tenant", "acme").Body)
	s.As(token).Publish("order.paid", "1")
}

// A setting that its form lacks cannot be chosen there and, where saving replaces the whole, is lost.
func TestFormsHaveEverySetting(t *testing.T) {
	t.Parallel()
	s := start(t)
	v := signIn(s, s.Token)
	for path, spec := range map[string]any{"/new/endpoint": client.EndpointSpec{}, "/new/source": client.SourceSpec{}, "/new/tenant": client.TenantSpec{},
		"/new/event-type": client.EventTypeSpec{}, "/new/token": client.TokenSpec{}} {
		page := v.must(200, "GET "+path).Body
		for _, setting := range reflect.VisibleFields(reflect.TypeOf(spec)) {
			name, _, _ := strings.Cut(setting.Tag.Get("json"), ",")
			if name != "" && name != "disabled" && !regexp.MustCompile(` name="`+name+`[".]`).MatchString(page) { // buttons pause and enable
				t.Errorf("%s has no field for %s", path, name)
			}
		}
	}
}

func TestStatsCountWhatEachTokenMaySee(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		s.AddEndpoint(testbed.NewReceiver(t).URL)
		s.AwaitDelivery(s.Publish("a", "1"), client.Completed)
		addCustomer(s, "acme")
		total := func(a testbed.API, period string) string {
			var sum client.Point
			stats := testbed.Get[client.Stats](a, "/v1/stats?period="+period)
			for _, point := range stats.Points {
				sum.Add(point)
			}
			equal(t, "what the points span", client.Duration(time.Duration(stats.Step)*time.Duration(len(stats.Points))).String(), period)
			return fmt.Sprint(sum.Events, sum.Successes, sum.Failures, sum.DeadLetters)
		}
		s.Restart() // which writes down what was counted
		for _, period := range []string{"1h", "24h", "7d", "30d"} {
			equal(t, "an admin's", total(s.API, period), "2 1 1 1")
		}
		equal(t, "without internal endpoints", total(s.As(addToken(s, "read").Token), "1h"), "2 0 1 1")
		equal(t, "a portal's", total(s.As(portalLink(s.API, "acme", "").Token), "1h"), "1 0 1 1")
		contains(t, signIn(s, s.Token).must(200, "GET /?period=1h").Body, "<strong>50%</strong>")
	}, allowLoopback)
}
