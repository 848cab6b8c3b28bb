package notify_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
	"github.com/surehook/surehook/signature"
)

const oneTry = `"retry":{"maxAttempts":1}`

func alerts(a testbed.API) []client.Event {
	a.T.Helper()
	return testbed.Items[client.Event](a, "/v1/events?source=surehook&limit=250")
}

// awaitTold waits until there are n alerts, and the operator's mail has none left to send.
func awaitTold(a testbed.API, n int) {
	a.T.Helper()
	testbed.Eventually(a.T, "the alerts are raised", func() bool { return len(alerts(a)) >= n })
	a.AwaitDrained("surehook-email")
}

func useOldSecret(s *testbed.Server, source string) {
	s.T.Helper()
	s.Must(201, "PUT /v1/sources/"+source, `{"provider":"stripe","secret":"whsec_private_old"}`)
	s.Must(201, "POST /v1/sources/"+source+"/secrets", `{"secret":"whsec_private_new"}`)
	const body = `{"id":"1","type":"a","note":"private"}`
	signed, err := signature.SignRequest(signature.Scheme{Name: "stripe"}, "whsec_private_old", signature.Message{Time: time.Now(), URL: s.URL, Body: []byte(body)})
	if err != nil {
		s.T.Fatal(err)
	}
	s.Must(200, "POST /in/"+source, body, "Stripe-Signature", signed.Header.Get("Stripe-Signature"))
}

func TestEveryAlertReachesThoseItIsFor(t *testing.T) {
	testbed.OnEachDatabase(t, func(t *testing.T, config server.Config) {
		box, slack, subscriber := newMailbox(t, &config), testbed.NewReceiver(t), testbed.NewReceiver(t)
		config.AlertURL, config.AllowNet = slack.URL+"/private", []string{"127.0.0.1/32"}
		s := testbed.Start(t, config)
		s.AddEndpoint(subscriber.URL, `"source":"surehook"`)
		s.Must(201, "PUT /v1/tenants/acme", `{"contactEmail":"acme@example.test"}`)
		s.Must(201, "PUT /v1/tenants/other", `{"contactEmail":"other@example.test"}`)
		bystander := s.AddEndpoint(testbed.NewReceiver(t).URL).ID

		flaky := testbed.NewReceiver(t).Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			http.Error(w, "private", http.StatusInternalServerError)
		})
		for id, url := range map[string]string{"flaky": flaky.URL, "gone": testbed.NewReceiver(t).AnswerWith(410).URL, "inside": flaky.URL} {
			s.Must(201, "PUT /v1/endpoints/"+id, fmt.Sprintf(`{"tenant":"acme","url":"%s/private?private","internal":%t,%s}`, url, id == "inside", oneTry))
		}
		s.Publish("a", `"private"`, `"tenant":"acme"`)
		useOldSecret(s, "shop")
		for range 10 {
			s.Must(401, "POST /in/shop", `"private"`)
		}
		box.await(operator, "endpoint inside", "flaky ("+flaky.URL+") of the tenant acme is degraded", "was disabled", "new dead letters: 1", "has rejected 10", "older secret")
		flaky.AnswerWith(200)
		s.Publish("a", `"private"`, `"tenant":"acme"`)
		lacks(t, "the operator's mail", box.await(operator, "has recovered"), "private")
		lacks(t, "the tenant's mail", box.await("acme@example.test", "endpoint flaky", "was disabled", "has recovered"), "private", "inside", "shop")
		if got := box.of("other@example.test"); len(got) > 0 {
			t.Errorf("another tenant got %q", got)
		}

		for _, kind := range []string{client.AlertDegraded, client.AlertDisabled, client.AlertRecovered, client.AlertDeadLetters, client.AlertRejecting, client.AlertOldSecret} {
			testbed.Eventually(t, kind+" has arrived", func() bool { return strings.Contains(bodies(subscriber), `"type":"`+kind+`"`) })
		}
		slack.Await(1)
		lacks(t, "the events and Slack", bodies(subscriber)+bodies(slack), "private")

		app := s.As(testbed.Expect[client.Token](s.API, 201, "POST /v1/tokens", `{"name":"n","role":"app"}`).Token)
		app.Must(404, "POST /v1/endpoints", `{"source":"surehook","pull":true}`)
		app.Must(404, "POST /v1/endpoints/surehook-email/pull", "")
		app.Must(404, "GET /v1/events/"+alerts(s.API)[0].ID, "")
		for _, list := range []string{"events", "endpoints", "deliveries"} {
			lacks(t, "an app token's "+list, app.Must(200, "GET /v1/"+list, "").Body, "surehook")
		}
		s.Must(401, "POST /in/surehook", "{}")
		if got := testbed.Items[client.Delivery](s.API, "/v1/deliveries?endpoint="+bystander); len(got) > 0 {
			t.Errorf("a catch-all endpoint got %v", got)
		}
	})
}

func bodies(r *testbed.Receiver) (all string) {
	for _, webhook := range r.Webhooks() {
		all += string(webhook.Bytes)
	}
	return all
}

func TestSlackTextMentionsNobody(t *testing.T) {
	slack, config := testbed.NewReceiver(t), testbed.SQLite(t)
	config.AlertURL, config.AlertQuiet = slack.URL, 100*time.Millisecond
	s := testbed.Start(t, config)
	s.Must(201, "PUT /v1/endpoints/worker", `{"pull":true,`+oneTry+`}`)
	s.Publish("a", "1")
	item := testbed.Expect[client.PulledItems](s.API, 200, "POST /v1/endpoints/worker/pull", `{"wait":"50s"}`).Items[0]
	s.Must(200, "POST /v1/endpoints/worker/nack", `{"receipts":["`+item.Receipt+`"],"error":"<!channel> & co"}`)
	var message struct{ Text string }
	if err := json.Unmarshal(slack.Await(1)[0].Bytes, &message); err != nil || !strings.Contains(message.Text, "&lt;!channel&gt; &amp; co") {
		t.Errorf("got %q, %v", message.Text, err)
	}
}

func TestOutageIsOneMessageThroughARestartAndAMailFailure(t *testing.T) {
	testbed.OnEachDatabase(t, func(t *testing.T, config server.Config) {
		box := newMailbox(t, &config)
		box.down.Store(true)
		s, dead := testbed.Start(t, config), testbed.NewReceiver(t).AnswerWith(500)
		for range 20 {
			s.AddEndpoint(dead.URL, oneTry)
		}
		s.Publish("a", "1")
		testbed.Eventually(t, "every alert has been refused by the mail server", func() bool {
			all := s.Must(200, "GET /v1/deliveries?endpoint=surehook-email", "").Body
			return strings.Count(all, `"attemptCount":`) == 40 && !strings.Contains(all, `"attemptCount":0`)
		})
		s.Stop()
		box.down.Store(false)
		s.Config.AlertQuiet = time.Second
		s.Start()
		awaitTold(s.API, 40)
		if got := box.of(operator); len(got) != 1 || !strings.Contains(got[0], "and 10 more") || len(alerts(s.API)) != 40 {
			t.Errorf("got %d alerts in %q", len(alerts(s.API)), got)
		}
	})
}

func TestTwoNodesTellOnce(t *testing.T) {
	t.Parallel()
	config := testbed.Postgres(t)
	box := newMailbox(t, &config)
	first := testbed.Start(t, config)
	config.Data = t.TempDir()
	second, dead := testbed.Start(t, config), testbed.NewReceiver(t).AnswerWith(500)
	for range 10 {
		second.AddEndpoint(dead.URL, oneTry)
	}
	first.Publish("a", "1")
	awaitTold(second.API, 20)
	if text := box.await(operator, "is degraded"); strings.Count(text, "is degraded") != 10 || strings.Count(text, "dead letters") != 10 {
		t.Errorf("got %s", text)
	}
}

func TestNoAlertIsAboutAlerts(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		dead := testbed.NewReceiver(t).AnswerWith(500)
		subscriber := s.AddEndpoint(dead.URL, `"source":"surehook"`, oneTry).ID
		// The monitor has seen the subscriber's first failure by the time it tells of the second endpoint.
		for _, eventType := range []string{"first", "second"} {
			before := len(alerts(s.API))
			s.AddEndpoint(dead.URL, `"eventTypes":["`+eventType+`"]`, oneTry)
			s.Publish(eventType, "1")
			testbed.Eventually(t, "the alerts are dead letters", func() bool {
				return testbed.Get[client.Endpoint](s.API, "/v1/endpoints/"+subscriber).DeadLetters >= int64(before+2)
			})
		}
		if got := alerts(s.API); len(got) != 4 {
			t.Errorf("got %v", got)
		}
	})
}

func TestNodesWithoutTheFlagsKeepNoAlertFromGoingOut(t *testing.T) {
	t.Parallel()
	plain := testbed.Postgres(t)
	mailing := plain
	mailing.Data = t.TempDir()
	box := newMailbox(t, &mailing)
	leader := testbed.Start(t, plain)
	testbed.Start(t, mailing)
	plain.Data = t.TempDir()
	if late := testbed.Start(t, plain); !strings.Contains(late.Log.String(), "lacks the flags") {
		t.Errorf("it logged %s", late.Log)
	}
	leader.Must(202, "POST /v1/endpoints/surehook-email/test", "")
	box.await(operator, "This is a test")
}

func TestTheOnlyNodeDropsAChannelWithItsFlags(t *testing.T) {
	t.Parallel()
	config := testbed.SQLite(t)
	newMailbox(t, &config)
	s := testbed.Start(t, config)
	s.Config.AlertEmail = nil
	s.Restart()
	s.Must(404, "GET /v1/endpoints/surehook-email", "")
	s.Must(200, "GET /v1/endpoints/surehook-tenant-email", "")
}

func TestATenantIsNotToldWhatTheGuardFound(t *testing.T) {
	t.Parallel()
	config := testbed.SQLite(t)
	box := newMailbox(t, &config)
	config.AllowNet = []string{"127.0.0.1/32"}
	s := testbed.Start(t, config)
	s.Must(201, "PUT /v1/tenants/acme", `{"contactEmail":"acme@example.test"}`)
	s.Must(201, "POST /v1/endpoints", fmt.Sprintf(`{"tenant":"acme","url":%q,%s}`, testbed.NewReceiver(t).URL, oneTry))
	s.Config.AllowNet = nil
	s.Restart()
	s.Publish("a", "1", `"tenant":"acme"`)
	box.await(operator, "--allow-net")
	lacks(t, "the tenant's mail", box.await("acme@example.test", "only to public addresses"), "allow-net", "is not a public address")
}
