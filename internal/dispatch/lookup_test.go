package dispatch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

// hideColumn makes every query that reads a column fail, until mend is called.
func hideColumn(s *testbed.Server, table, column string) (mend func()) {
	rename := func(from, to string) {
		statement := fmt.Sprintf(`ALTER TABLE %s RENAME COLUMN %s TO %s`, table, from, to)
		if s.Config.Database != "" {
			testbed.Query[string](s.T, s.Config.Database, statement)
		} else {
			alter(s, statement)
		}
	}
	rename(column, "hidden")
	return func() { rename("hidden", column) }
}

func TestStoreErrorIsNotARemovedEndpoint(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		r := testbed.NewReceiver(t).Answer(comeBackLater)
		s.AddEndpoint(r.URL)
		event := s.Publish("order.paid", `1`)
		awaitAttempts(s.API, event, 1)
		r.Answer(accept)

		s.Restart() // so that nothing is cached when the delivery falls due
		mend := hideColumn(s, "endpoints", "config")
		alter(s, `UPDATE deliveries SET due = 1`)
		testbed.Eventually(t, "the look-up has failed", func() bool { return strings.Contains(s.Log.String(), "column") })
		s.Must(503, "POST /v1/events", `{"type":"order.paid","data":2}`)

		mend()
		same(t, "attempts", s.AwaitDelivery(event, client.Completed).AttemptCount, 2)
		wantEach(t, r, 2, event)
	})
}

// A 401 or a 404 would make the caller give the event up.
func TestStoreErrorIsNotAnUnknownSourceTenantOrToken(t *testing.T) {
	testbed.Run(t, func(_ *testing.T, s *testbed.Server) {
		const event = `{"type":"a","data":1,"tenant":"acme"}`
		s.Must(201, "PUT /v1/tenants/acme", "")
		s.Must(201, "PUT /v1/sources/bot", `{"provider":"telegram","secret":"a-secret"}`)
		token := testbed.Expect[client.Token](s.API, 201, "POST /v1/tokens", `{"name":"shop","role":"publish"}`).Token
		receive := func(status int) {
			s.Must(status, "POST /in/bot", `{"update_id":1}`, "X-Telegram-Bot-Api-Secret-Token", "a-secret")
		}
		s.Restart()

		mend := hideColumn(s, "streams", "config")
		receive(503)
		s.Must(503, "POST /v1/events", event)
		mend()
		mend = hideColumn(s, "tokens", "hash")
		s.As(token).Must(503, "POST /v1/events", event)
		mend()

		receive(200)
		s.As(token).Must(202, "POST /v1/events", event)
	})
}
