package ingest_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestChangingSourcesTenantsAndTokensInUse(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		edited, bystander := addSource(s, "edited", "stripe"), addSource(s, "bystander", "stripe")
		passing := *bystander
		passing.url = s.URL + "/in/passing"
		receiver := testbed.NewReceiver(t)

		var traffic sync.WaitGroup
		done, sent := make(chan struct{}), map[*source]*int{edited: new(int), bystander: new(int), &passing: new(int)}
		stop := sync.OnceFunc(func() {
			close(done)
			traffic.Wait()
		})
		defer stop()
		repeat := func(what string, request func() int, allowed ...int) {
			traffic.Go(func() {
				for {
					if status := request(); !slices.Contains(allowed, status) {
						t.Errorf("%s: got %d", what, status)
						return
					}
					select {
					case <-done:
						return
					default:
					}
				}
			})
		}
		for src, allowed := range map[*source][]int{edited: {200}, bystander: {200}, &passing: {200, 401}} {
			repeat(src.url, func() int {
				*sent[src]++
				return post(t, s.URL, src.sign(fmt.Sprintf(`{"id":"evt_%d"}`, *sent[src]))).Status
			}, allowed...)
		}

		const event = `{"type":"a","data":1,"tenant":"passing"}`
		for round := range 4 {
			s.Must(201, "PUT /v1/tenants/passing", "")
			s.AddEndpoint(receiver.URL, `"tenant":"passing"`)
			token := testbed.Expect[client.Token](s.API, 201, "POST /v1/tokens", `{"name":"shop","role":"publish"}`)
			repeat("publishing", func() int {
				reply, _ := s.As(token.Token).Try("POST /v1/events", event) // a failure has no status
				return reply.Status
			}, 202, 401, 404)
			s.Must(201, "PUT /v1/sources/passing", fmt.Sprintf(`{"provider":"stripe","secret":%q}`, secret))
			s.AddEndpoint(receiver.URL, `"source":"passing"`)
			s.Must(201, "PUT /v1/event-types/a", `{"schema":{"type":"integer"}}`)

			s.Must(200, "PUT /v1/sources/edited", fmt.Sprintf(`{"provider":"stripe","tolerance":"%dh"}`, 1+round))
			rotated := testbed.Expect[client.Secret](s.API, 201, "POST /v1/sources/edited/secrets", fmt.Sprintf(`{"secret":%q}`, otherSecret))
			s.Must(204, "DELETE /v1/sources/edited/secrets/"+rotated.ID, "")

			s.Must(204, "DELETE /v1/event-types/a", "")
			s.Must(204, "DELETE /v1/sources/passing", "")
			passing.send(401, passing.sign(`{"id":"late"}`))
			s.Must(204, "DELETE /v1/tenants/passing", "")
			s.As(token.Token).Must(404, "POST /v1/events", event)
			s.Must(204, "DELETE /v1/tokens/"+token.ID, "")
			s.As(token.Token).Must(401, "POST /v1/events", event)
		}
		stop()
		for _, src := range []*source{edited, bystander} {
			equal(t, src.id+": forwarded, and distinct", []int{len(src.forwarded()), len(src.handler.Counts())}, []int{*sent[src], *sent[src]})
		}
	})
}
