package svix_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestPatchesAtOnceAllHold(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		for round := range 5 {
			id := fmt.Sprint("round", round)
			app, eventType := "/api/v1/app/"+id, "/api/v1/event-type/"+id
			headers := app + "/endpoint/" + id + "/headers"
			s.Must(201, "PUT "+app, `{"name":"old"}`)
			s.Must(201, "PUT "+eventType, `{"description":"old"}`)
			s.Must(201, "PUT /v1/endpoints/"+id, `{"pull":true,"tenant":"`+id+`"}`)
			patches := []struct{ path, body, shown string }{
				{app, `{"name":"new"}`, `"name":"new"`},
				{app, `{"metadata":{"a":"b"}}`, `"a":"b"`},
				{eventType, `{"description":"new"}`, `"description":"new"`},
				{eventType, `{"deprecated":true}`, `"deprecated":true`},
				{eventType, `{"archived":true}`, `"archived":true`},
				{headers, `{"headers":{"X-A":"1"}}`, `"X-A"`},
				{headers, `{"headers":{"X-B":"1"}}`, `"X-B"`},
			}
			var requests sync.WaitGroup
			for _, p := range patches {
				requests.Go(func() {
					if reply, err := s.Try("PATCH "+p.path, p.body); err != nil || reply.Status/100 != 2 {
						t.Errorf("got %+v, %v", reply, err)
					}
				})
			}
			requests.Wait()
			for _, p := range patches {
				if got := s.Must(200, "GET "+p.path, "").Body; !strings.Contains(got, p.shown) {
					t.Fatalf("%s was undone: %s", p.body, got)
				}
			}
		}
		s.Must(404, "PATCH /api/v1/app/missing", `{"name":"new"}`)
		s.Must(404, "PATCH /api/v1/event-type/missing", `{}`)
		s.Must(404, "DELETE /api/v1/event-type/missing", "")
	})
}

func TestOnlyTheOperatorSetsTheContact(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		token := func(spec string) testbed.API {
			return s.As(testbed.Expect[client.Token](s.API, 201, "POST /v1/tokens", spec).Token)
		}
		token(`{"name":"n","role":"app"}`).Must(201, "PUT /v1/tenants/acme", `{"contactEmail":"ops@acme.test"}`)
		pinned := token(`{"name":"n","role":"app","tenant":"acme"}`)
		pinned.Must(403, "PUT /v1/tenants/acme", `{"contactEmail":"other@example.test"}`)
		pinned.Must(422, "PATCH /api/v1/app/acme", `{"contactEmail":"other@example.test"}`)
		pinned.Must(200, "PUT /v1/tenants/acme", `{"contactEmail":"ops@acme.test"}`)
		for _, route := range []string{"PUT /v1/tenants/acme", "PUT /api/v1/app/acme", "PATCH /api/v1/app/acme"} {
			pinned.Must(200, route, `{"name":"`+route+`"}`)
			if got := testbed.Get[client.Tenant](s.API, "/v1/tenants/acme"); got.Name != route || got.ContactEmail != "ops@acme.test" {
				t.Errorf("got %+v", got)
			}
		}
		if got := testbed.Expect[client.Tenant](s.API, 200, "PUT /v1/tenants/acme", ""); got.ContactEmail != "" {
			t.Errorf("the operator cannot clear it: %+v", got)
		}
	})
}
