package api_test

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestEventStatesAndFilters(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		good, bad := testbed.NewReceiver(t), testbed.NewReceiver(t).Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		s.Must(201, "PUT /v1/tenants/acme", "")
		s.AddEndpoint(good.URL, `"eventTypes":["done","dead"]`)
		dying := s.AddEndpoint(bad.URL, `"eventTypes":["dead","mixed"]`, `"retry":{"maxAttempts":1}`)
		s.AddEndpoint(bad.URL, `"eventTypes":["retried"]`)
		paused := s.AddEndpoint(good.URL, `"eventTypes":["waiting","mixed"]`)
		s.Must(200, "POST /v1/endpoints/"+paused.ID+"/pause", "")

		unwanted := s.Publish("unwanted", "1", `"tenant":"acme"`, `"idempotencyKey":"a b&c"`)
		done, dead, mixed := s.Publish("done", "1"), s.Publish("dead", "1"), s.Publish("mixed", "1")
		retried, waiting := s.Publish("retried", "1"), s.Publish("waiting", "1")
		s.AwaitDelivery(done, client.Completed)
		s.AwaitDelivery(dead, client.Completed)
		first, second := s.AwaitDelivery(dead, client.Failed).ID, s.AwaitDelivery(mixed, client.Failed).ID
		testbed.Eventually(t, "a retry is waiting", func() bool { return s.AwaitDelivery(retried, client.Pending).AttemptCount == 1 })

		reader := s.As(addToken(s.API, client.RoleRead, "").Token) // who does not see the alerts that follow
		equal(t, "events", listed(reader, "/v1/events"), []string{waiting, retried, mixed, dead, done, unwanted})
		for status, ids := range map[client.Status][]string{
			client.Received: {waiting}, client.Processing: {retried, mixed}, client.Failed: {dead}, client.Completed: {done, unwanted},
		} {
			equal(t, string(status), listed(reader, "/v1/events?status="+string(status)), ids)
			for _, id := range ids {
				equal(t, "status", testbed.Get[client.Event](s.API, "/v1/events/"+id).Status, status)
			}
		}
		for path, want := range map[string][]string{
			"events?status=failed":                      {dead},
			"events?type=done":                          {done},
			"events?type=done&status=FAILED":            nil,
			"events?tenant=acme":                        {unwanted},
			"events?idempotencyKey=a+b%26c":             {unwanted},
			"events?idempotencyKey=a":                   nil,
			"events?until=1960-01-01T00:00:00Z":         nil,
			"events?since=9999-01-01T00:00:00Z":         nil,
			"deliveries?status=Failed":                  {second, first},
			"deliveries?status=FAILED&type=dead":        {first},
			"deliveries?tenant=acme":                    nil,
			"deliveries?endpoint=" + dying.ID:           {second, first},
			"deliveries?status=FAILED&event=" + mixed:   {second},
			"deliveries?status=CANCELLED&event=" + dead: nil,
			"endpoints?tenant=acme":                     nil,
		} {
			equal(t, path, listed(s.API, "/v1/"+path), want)
		}
		equal(t, "an empty list", s.Must(200, "GET /v1/events?type=none", "").Body, `{"items":[],"nextCursor":""}`+"\n")
	})
}

func TestDeadLettersByEndpointAndReason(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		groups := func(query string) []client.DeadLetterGroup {
			return testbed.Items[client.DeadLetterGroup](s.API, "/v1/dead-letters"+query)
		}
		s.Must(201, "PUT /v1/tenants/acme", "")
		bad := testbed.NewReceiver(t).AnswerWith(500)
		many := s.AddEndpoint(bad.URL, `"retry":{"maxAttempts":1}`)
		few := s.AddEndpoint(bad.URL, `"retry":{"maxAttempts":1}`, `"tenant":"acme"`)
		s.AwaitDelivery(s.Publish("a", "1"), client.Failed)
		newest := s.AwaitDelivery(s.Publish("b", "1"), client.Failed)
		only := s.AwaitDelivery(s.Publish("a", "1", `"tenant":"acme"`), client.Failed)

		want := []client.DeadLetterGroup{
			{Stream: newest.Stream, EndpointID: many.ID, Reason: "exhausted", Count: 2, LatestAt: newest.AcceptedAt, LastError: newest.LastError},
			{Stream: only.Stream, EndpointID: few.ID, Reason: "exhausted", Count: 1, LatestAt: only.AcceptedAt, LastError: only.LastError},
		}
		equal(t, "groups", groups(""), want)
		equal(t, "of a tenant", groups("?tenant=acme"), want[1:])
		equal(t, "of an endpoint", groups("?endpoint="+many.ID), want[:1])
		equal(t, "of a type", groups("?type=b")[0].Count, 1)
		equal(t, "of another reason", len(groups("?reason=expired")), 0)
		refused(s.API, 422, "status", "GET /v1/dead-letters?status=PENDING", "")

		awaitJob(s.API, s.Must(202, "POST /v1/deliveries/discard", `{"reason":"expired"}`))
		awaitJob(s.API, s.Must(202, "POST /v1/deliveries/discard", `{"reason":"exhausted","tenant":"acme"}`))
		equal(t, "what is left", groups(""), want[:1])
		equal(t, "discarded", listed(s.API, "/v1/deliveries?reason=discarded"), []string{only.ID})
	})
}

func TestTimeFilterWithPaging(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		s.AddEndpoint(testbed.NewReceiver(t).URL)
		var events, deliveries []string
		var times []time.Time
		for range 7 {
			id := s.Publish("a", "1", `"createdAt":"2001-01-01T00:00:00Z"`)
			at := testbed.Get[client.Event](s.API, "/v1/events/"+id).AcceptedAt
			events, deliveries, times = append(events, id), append(deliveries, listed(s.API, "/v1/deliveries?event="+id)...), append(times, at)
			testbed.Eventually(t, "the next millisecond", func() bool { return time.Since(at) > time.Millisecond })
		}
		utc := func(i int) string { return times[i].Format(time.RFC3339Nano) }
		east := func(i int) string { return times[i].In(time.FixedZone("", 2*60*60)).Format(time.RFC3339Nano) }

		for path, id := range map[string][]string{"/v1/events?limit=2&": events, "/v1/deliveries?limit=2&": deliveries} {
			five := [][]string{{id[5], id[4]}, {id[3], id[2]}, {id[1]}}
			for query, want := range map[string][][]string{
				"since=" + utc(1) + "&until=" + utc(6):                                     five,
				"since=" + east(1) + "&until=" + east(6):                                   five,
				"since=" + url.QueryEscape(east(1)) + "&until=" + url.QueryEscape(east(6)): five,
				"since=" + utc(3):                      {{id[6], id[5]}, {id[4], id[3]}},
				"until=" + utc(3):                      {{id[2], id[1]}, {id[0]}},
				"since=" + utc(3) + "&until=" + utc(3): {nil},
			} {
				equal(t, path+query, pages(s.API, path+query, func() {}), want)
			}
		}
	})
}

func TestPagingWhileRowsArrive(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		receiver, added := testbed.NewReceiver(t), 0
		// Each round fans an event out further, so pages also end among one event's deliveries.
		add := func() {
			added++
			s.Must(201, "PUT /v1/tenants/t"+strconv.Itoa(added), "")
			addToken(s.API, client.RoleRead, "")
			s.AddEndpoint(receiver.URL)
			s.Publish("a", "1")
		}
		for range 4 {
			add()
		}
		for _, list := range []string{"deliveries", "events", "endpoints", "tenants", "tokens"} {
			want := listed(s.API, "/v1/"+list+"?limit=250")
			got := pages(s.API, "/v1/"+list+"?limit=3", add)
			equal(t, list, slices.Concat(got...), want)
			equal(t, "pages of "+list, len(got), (len(want)+2)/3)
		}
	})
}

// More than a list looks at when it chooses an index, or first tries the newest of a backlog.
func TestFiltersReachPastABacklog(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		endpoint := testbed.Expect[row](s.API, 201, "POST /v1/endpoints", `{"pull":true}`).ID
		oldest := s.Publish("old", "1")
		for range 2 {
			s.Must(202, "POST /v1/events/batch", batchOf(slices.Repeat([]string{`{"type":"a","data":1}`}, 600)...))
		}
		for list, unfinished := range map[string]string{"events": "RECEIVED", "deliveries": "PENDING"} {
			path := "/v1/" + list + "?limit=250"
			all := slices.Concat(pages(s.API, path, func() {})...)
			equal(t, list, len(all), 1201)
			for query, want := range map[string][]string{
				"&status=" + unfinished:          all,
				"&type=a&status=" + unfinished:   all[:1200],
				"&type=old&status=" + unfinished: all[1200:],
				"&type=a&tenant=default":         all[:1200],
				"&type=old&tenant=default":       all[1200:],
				"&status=FAILED&tenant=default":  nil,
			} {
				equal(t, list+query, slices.Concat(pages(s.API, path+query, func() {})...), want)
			}
		}
		testbed.Expect[row](s.API, 200, "POST /v1/endpoints/"+endpoint+"/pull", `{"max":1}`)
		equal(t, "the one that was tried", slices.Concat(pages(s.API, "/v1/events?status=PROCESSING", func() {})...), []string{oldest})
	})
}

func TestBadQueriesAreRefused(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		for _, list := range []string{"events", "deliveries", "endpoints", "tenants", "tokens"} {
			for query, field := range map[string]string{
				"limit=0": "limit", "limit=251": "limit", "limit=-1": "limit", "limit=ten": "limit", "limit=1&limit=2": "limit", "cursor=x": "cursor", "page=2": "page",
			} {
				refused(s.API, 422, field, "GET /v1/"+list+"?"+query, "")
			}
		}
		for _, list := range []string{"GET /v1/events?", "GET /v1/deliveries?"} {
			for query, field := range map[string]string{
				"status=done": "status", "since=yesterday": "since", "until=2020-01-01T00:00:00": "until", "type=%00": "type",
				"since=2021-01-01T00:00:00Z&until=2020-01-01T00:00:00Z": "until",
			} {
				refused(s.API, 422, field, list+query, "")
			}
			refused(s.API, 404, "tenant", list+"tenant=nobody", "")
			refused(s.API, 400, "", list+"type=%ff", "")
			refused(s.API, 400, "", list+"type=%zz", "")
		}
		refused(s.API, 422, "event", "GET /v1/deliveries?event=1", "")
		refused(s.API, 404, "endpoint", "GET /v1/deliveries?endpoint=none", "")
		refused(s.API, 404, "", "GET /v1/nothing", "")
		refused(s.API, 405, "", "DELETE /v1/events", "")
		equal(t, "Allow", s.Call("DELETE /v1/events", "").Header.Get("Allow"), "GET, POST")
	})
}
