package retention_test

import (
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

func TestRemovedEndpointsGoOnceNothingNeedsThem(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		db := open(s)
		pending, dead := addUnfinished(s)
		s.Must(201, "PUT /v1/tenants/acme", "")
		s.Must(201, "PUT /v1/endpoints/erased", `{"pull":true,"tenant":"acme"}`)
		s.Must(201, "PUT /v1/endpoints/recent", `{"pull":true}`)
		s.Must(201, "PUT /v1/endpoints/idle", `{"pull":true,"eventTypes":["none"]}`)
		for _, path := range []string{"tenants/acme", "endpoints/recent", "endpoints/" + pending.EndpointID, "endpoints/" + dead.EndpointID} {
			s.Must(204, "DELETE /v1/"+path, "")
		}
		testbed.Eventually(t, "the removals are noted", func() bool { return db.number(`SELECT count(*) FROM endpoints WHERE removed_at > 0`) == 4 })
		if _, err := db.Exec(`UPDATE endpoints SET removed_at = 1 WHERE removed AND id <> 'recent'`); err != nil {
			t.Fatal(err)
		}
		left := func(n int) func() bool {
			return func() bool { return db.rows()["endpoints"] == n && db.rows()["health"] == n }
		}
		testbed.Eventually(t, "the idle one, the recent one and the dead letter's are left", left(3))
		if got := testbed.Get[client.Delivery](s.API, "/v1/deliveries/"+dead.ID); got.EndpointID != dead.EndpointID {
			t.Errorf("got %+v", got)
		}
		s.Must(200, "POST /v1/deliveries/"+dead.ID+"/cancel", "")
		testbed.Eventually(t, "the dead letter's has gone", left(2))
		s.Must(200, "GET /v1/endpoints/idle", "")
	}, func(c *server.Config) { c.Retention = moment })
}
