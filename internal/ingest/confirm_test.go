package ingest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

// addConfirmed makes a source whose provider's API is the receiver that it returns.
func addConfirmed(s *testbed.Server, more string) (*source, *testbed.Receiver) {
	api := testbed.NewReceiver(s.T)
	confirm := fmt.Sprintf(`"confirm":{"url":"%s/payments/{json:data.id}?of={json:id}","headers":{"Authorization":"Bearer api-key"},"internal":true%s}`, api.URL, more)
	return addSource(s, "stripe", "stripe", confirm), api
}

// refusedAs sends a body and returns the error of the dead letter that it must become.
func (s *source) refusedAs(body string) string {
	s.T.Helper()
	s.send(200, s.sign(body))
	dead := s.AwaitDelivery(s.events()[0].ID, client.Failed)
	equal(s.T, "reason and attempts", []any{dead.Reason, dead.AttemptCount}, []any{"unconfirmed", 1})
	return dead.LastError
}

func TestAnAPIThatIsDownIsAskedAgain(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		src, api := addConfirmed(s, "")
		api.AnswerWith(503, 401, 302, 200)
		src.send(200, src.sign(`{"id":"a&b=c","data":{"id":"../x y?#%"}}`))
		done := s.AwaitDelivery(src.events()[0].ID, client.Completed)
		contains(t, done.Attempts[0].Error, "cannot confirm it yet")
		equal(t, "asked and forwarded", []int{len(api.Webhooks()), len(src.forwarded())}, []int{4, 1})
		asked := api.Webhooks()[0]
		equal(t, "the question", []string{asked.Method, asked.RequestURI, asked.Header.Get("Authorization")},
			[]string{"GET", "/payments/..%2Fx%20y%3F%23%25?of=a%26b%3Dc", "Bearer api-key"})
		equal(t, "the key reaches the handler or the log", strings.Contains(fmt.Sprint(src.forwarded()[0].Header, s.Log), "api-key"), false)
	})
}

func TestADefiniteNoCannotBeReplayedAway(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		src, api := addConfirmed(s, "")
		contains(t, src.refusedAs(`{"id":"a"}`), "data.id")
		contains(t, src.refusedAs(`{"id":"b","data":{"id":".."}}`), "data.id")
		equal(t, "asked", len(api.Webhooks()), 0)

		api.AnswerWith(404)
		contains(t, src.refusedAs(`{"id":"c","data":{"id":1}}`), "404")
		src.replay(client.Failed)
		equal(t, "forwarded and asked", []int{len(src.forwarded()), len(api.Webhooks())}, []int{0, 2})
		api.AnswerWith(200)
		src.replay(client.Failed)
		equal(t, "forwarded once the API knows it", len(src.forwarded()), 1)
	})
}

func TestExpectAndEventTypes(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		src, api := addConfirmed(s, `,"eventTypes":["payment.*"],"expect":"response.amount == event.data.amount"`)
		api.Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			_, _ = io.WriteString(w, `{"amount":9007199254740993}`)
		})
		contains(t, src.refusedAs(`{"id":"a","type":"payment.made","data":{"id":1,"amount":9007199254740992}}`), "expect is false")
		contains(t, src.refusedAs(`{"id":"b","type":"payment.made","data":{"id":1}}`), "amount")
		src.send(200, src.sign(`{"id":"c","type":"payment.made","data":{"id":1,"amount":9007199254740993}}`))
		src.send(200, src.sign(`{"id":"d","type":"customer.made"}`))
		equal(t, "forwarded and asked", []int{len(src.forwarded()), len(api.Webhooks())}, []int{2, 3})
	})
}

func TestAnEditHoldsForADeliveryThatIsBeingConfirmed(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		src, api := addConfirmed(s, "")
		edited, moved := make(chan struct{}), testbed.NewReceiver(t)
		api.Answer(func(http.ResponseWriter, testbed.Webhook) { <-edited })
		src.send(200, src.sign(`{"id":"a","data":{"id":"b"}}`))
		api.Await(1)
		endpoint := testbed.Get[client.List[client.Endpoint]](s.API, "/v1/endpoints?source=stripe").Items[0].ID
		s.Must(200, "PATCH /v1/endpoints/"+endpoint, `{"url":"`+moved.URL+`"}`)
		close(edited)
		equal(t, "sent to", s.AwaitDelivery(src.events()[0].ID, client.Completed).Attempts[0].URL, moved.URL+"/")
	})
}
