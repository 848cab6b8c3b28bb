package web_test

import (
	"fmt"
	"html"
	"net/http"
	"testing"
	"unicode/utf8"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestPagesShowAPayloadAsItWasWritten(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		c := addCustomer(s, "acme")
		event := s.Publish("a", `{"z":1,"id":9007199254740993,"x":1.10,"y":1e400,"s":"\u001B\u001b\/<&>`+"\u2028"+`"}`, `"tenant":"acme"`)
		delivery := "/deliveries/" + s.AwaitDelivery(event, client.Failed).ID
		admin, portal := signIn(s, s.Token), inPortal(s, portalLink(s.API, c.id, "").Token)
		for _, page := range []testbed.Reply{admin.must(200, "GET /events/"+event), admin.must(200, "GET "+delivery), portal.must(200, "GET "+delivery)} {
			contains(t, html.UnescapeString(page.Body), ">9007199254740993<", ">1.10<", ">1e400<", `>"\u001B\u001b\/<&>`+"\u2028"+`"<`)
		}
	}, allowLoopback)
}

func TestPagesShowBytesThatAreNotText(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		const body = "Z\xfcrich\x00"
		receiver := testbed.NewReceiver(t).Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			w.Header().Set("X-Odd", "\xff")
			http.Error(w, body, http.StatusInternalServerError)
		})
		s.Must(201, "PUT /v1/sources/shop", `{"provider":"sha256","secret":"the-secret","eventId":"digest"}`)
		s.AddEndpoint(receiver.URL, `"source":"shop","retry":{"maxAttempts":1}`)
		s.Must(200, "POST /in/shop", body, "X-Signature-SHA256", fmt.Sprintf("%x", sign("the-secret", body)), "Content-Type", "text/\xff")
		delivery := s.AwaitDelivery(receiver.Await(1)[0].ID, client.Failed)

		admin := signIn(s, s.Token)
		for _, path := range []string{"/events/" + delivery.EventID, "/deliveries/" + delivery.ID} {
			page := admin.must(200, "GET "+path).Body
			contains(t, page, "Z\ufffdrich", "</html>")
			equal(t, path+" is UTF-8", utf8.ValidString(page), true)
		}
		for _, path := range []string{"/events", "/deliveries", "/dead-letters", "/sources/shop"} {
			contains(t, admin.must(200, "GET "+path).Body, "</html>")
		}
		equal(t, "the download", admin.must(200, "GET /events/"+delivery.EventID+"/body").Body, body)
	})
}
