package egress_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

// Each name has two addresses, and the receiver listens on one.
func TestPastedNamesAreDeliveredToAtTheFirstAttempt(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		for pasted, want := range map[string]string{"bücher.test": "xn--bcher-kva.test", "my_svc.test": "my_svc.test"} {
			for _, listening := range []string{"IPv4", "IPv6"} {
				hosts := make(chan string, 10)
				receiver := newSite(t, ok)
				receiver.Config.Handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { hosts <- r.Host })
				receiver.startOnOnly(t, listening)
				id := s.AddEndpoint(strings.Replace(receiver.named("http"), "receiver.test", pasted, 1)).ID

				delivery := s.AwaitDelivery(s.Publish("a", "1"), client.Completed)
				endpoint := s.AwaitDrained(id)
				if host := <-hosts; delivery.AttemptCount != 1 || endpoint.Status != "active" || endpoint.LastError != "" || !strings.HasPrefix(host, want+":") {
					t.Errorf("%s on %s: %d attempts to %s, and the endpoint is %s with %q", pasted, listening, delivery.AttemptCount, host, endpoint.Status, endpoint.LastError)
				}
				s.Must(204, "DELETE /v1/endpoints/"+id, "")
			}
		}
	})
}

func TestServerSendsOnlyWhatItAllowsThroughItsProxy(t *testing.T) {
	testbed.OnEachDatabase(t, func(t *testing.T, config server.Config) {
		receiver := testbed.NewReceiver(t)
		target, _ := url.Parse(receiver.URL)
		proxy, asked := newProxy(t, target.Host)
		config.EgressProxy = "http://user:word@" + proxy
		s := testbed.Start(t, config)

		s.Must(201, "POST /v1/endpoints", fmt.Sprintf(`{"url":"https://receiver.test:%s","eventTypes":["refused"],"retry":{"maxAttempts":1}}`, target.Port()))
		if d := s.AwaitDelivery(s.Publish("refused", "1"), client.Failed); !strings.Contains(d.LastError, "not a public address") || len(asked) > 0 {
			t.Errorf("the proxy got %d requests, and the error is %q", len(asked), d.LastError)
		}

		s.AddEndpoint(receiver.URL, `"eventTypes":["allowed"]`)
		s.AwaitDelivery(s.Publish("allowed", "1"), client.Completed)
		if len(asked) != 1 || <-asked != "CONNECT "+target.Host {
			t.Error("the webhook did not go through the proxy")
		}
	})
}
