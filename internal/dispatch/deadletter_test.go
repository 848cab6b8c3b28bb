package dispatch_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

// runJob replays or discards in bulk, and waits for the end.
func runJob(api testbed.API, kind, filter string) (job client.Job) {
	api.T.Helper()
	receipt := testbed.Expect[client.BulkReceipt](api, 202, "POST /v1/deliveries/"+kind, filter)
	testbed.Eventually(api.T, "the job has ended", func() bool {
		job = testbed.Get[client.Job](api, "/v1/jobs/"+receipt.JobID)
		return job.Status == client.Completed
	})
	return job
}

func TestDeadLetterKeepsWhatHappened(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		r := testbed.NewReceiver(t).Answer(func(w http.ResponseWriter, webhook testbed.Webhook) {
			w.Header().Set("X-Request-Id", fmt.Sprint("request ", webhook.Number))
			w.WriteHeader([]int{400, 500, 422}[webhook.Number%3])
			fmt.Fprint(w, "reply ", webhook.Number)
		})
		endpoint := s.AddEndpoint(r.URL+"/old-path", `"retry":{"base":"1ms","maxAttempts":3}`)
		event := s.Publish("order.paid", `{"card": "private-payload"}`)
		id := s.AwaitDelivery(event, client.Failed).ID
		s.Must(200, "PATCH /v1/endpoints/"+endpoint.ID, fmt.Sprintf(`{"url":"%s/new","body":"data"}`, r.URL))
		s.Restart()

		d := testbed.Get[client.Delivery](s.API, "/v1/deliveries/"+id)
		wantEach(t, r, 3, event)
		same(t, "event", d.EventID, event)
		same(t, "URL", d.URL, r.URL+"/old-path")
		same(t, "reason", d.Reason, "exhausted")
		same(t, "attempts", d.AttemptCount, 3)
		same(t, "last status", d.Attempts[2].StatusCode, 422)
		same(t, "last headers", d.Attempts[2].ResponseHeaders["X-Request-Id"], "request 2")
		same(t, "last reply", d.Attempts[2].ResponseBody, "reply 2")
		for i, code := range []string{"400", "500", "422"} {
			contains(t, "error", d.Attempts[i].Error, code)
		}
		same(t, "body", s.Must(200, "GET /v1/deliveries/"+id+"/body", "").Body, string(r.Webhooks()[2].Bytes))
		same(t, "the event's status", testbed.Get[client.Event](s.API, "/v1/events/"+event).Status, client.Failed)
		for _, private := range []string{"private-payload", "old-path", endpoint.Secret} {
			same(t, "the log has "+private, strings.Contains(s.Log.String(), private), false)
		}
	})
}

func TestDeadLetterKeepsTheCausesOfItsError(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		s.AddEndpoint(testbed.NewReceiver(t).Answer(raw("HTTP/1.1 fine\r\n\r\n")).URL, oneAttempt)
		d := s.AwaitDelivery(s.Publish("order.paid", `1`), client.Failed)
		contains(t, "error", d.LastError, `no valid reply: malformed HTTP status code "fine"`)
	})
}

func TestDeadLetterDegradesUntilTheNextSuccess(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		r := testbed.NewReceiver(t)
		endpoint := s.AddEndpoint(r.URL, oneAttempt)
		for _, step := range []struct {
			code    int
			restart bool
			status  string
		}{{200, false, "active"}, {500, false, "degraded"}, {200, false, "active"}, {500, true, "degraded"}, {200, false, "active"}} {
			r.AnswerWith(step.code)
			awaitAttempts(s.API, s.Publish("order.paid", `1`), 1)
			if step.restart {
				s.Restart()
			}
			shown := s.AwaitDrained(endpoint.ID)
			same(t, "status", shown.Status, step.status)
			same(t, "it shows an error", shown.LastError != "", step.code != 200)
		}
		same(t, "dead letters", s.AwaitDrained(endpoint.ID).DeadLetters, 2)
	})
}

func TestReplayStartsAfresh(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		r := testbed.NewReceiver(t).AnswerWith(500, 500, 500, 200)
		endpoint := s.AddEndpoint(r.URL, `"retry":{"base":"1ms","maxAttempts":2}`)
		event := s.Publish("order.paid", `1`)
		s.Must(202, "POST /v1/deliveries/"+s.AwaitDelivery(event, client.Failed).ID+"/replay", "")
		d := s.AwaitDelivery(event, client.Completed)
		wantEach(t, r, 4, event)
		same(t, "attempts kept", len(d.Attempts), 4)
		same(t, "reason", d.Reason, "")
		same(t, "dead letters", s.AwaitDrained(endpoint.ID).DeadLetters, 0)
	})
}

func TestBulkReplayAndDiscard(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		r := testbed.NewReceiver(t).AnswerWith(500)
		endpoint := s.AddEndpoint(r.URL, oneAttempt)
		other := s.AddEndpoint(testbed.NewReceiver(t).AnswerWith(500).URL, oneAttempt, `"eventTypes":["user.*"]`)
		orders, users := publishMany(s.API, "order.paid", 520), publishMany(s.API, "user.created", 3)
		s.AwaitDrained(endpoint.ID)
		s.AwaitDrained(other.ID)

		for _, kind := range []string{"replay", "discard"} {
			same(t, "dry run", testbed.Expect[client.BulkReceipt](s.API, 202, "POST /v1/deliveries/"+kind, `{"dryRun":true}`), client.BulkReceipt{Matched: 526})
		}
		// They all fail again, and the job must not take them a second time.
		same(t, "replayed", runJob(s.API, "replay", `{"type":"order.paid"}`).Processed, 520)
		same(t, "dead letters", s.AwaitDrained(endpoint.ID).DeadLetters, 523)
		same(t, "requests", len(r.Webhooks()), 2*len(orders)+len(users))
		same(t, "requests for an event outside the filter", r.Counts()[users[0]], 1)

		same(t, "discarded", runJob(s.API, "discard", fmt.Sprintf(`{"endpoint":%q}`, endpoint.ID)).Processed, 523)
		same(t, "reason", s.AwaitDelivery(orders[519], client.Cancelled).Reason, "discarded")
		same(t, "dead letters", s.AwaitDrained(endpoint.ID).DeadLetters, 0)
		same(t, "dead letters outside the filter", s.AwaitDrained(other.ID).DeadLetters, 3)
	})
}
