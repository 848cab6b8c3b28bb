package dispatch_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

func TestHugeReplyIsNotRead(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		const size = 50 << 20 // far more than two sockets buffer
		written := make(chan int, 1)
		r := testbed.NewReceiver(t).Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			w.Header().Set("Content-Length", strconv.Itoa(size))
			n, _ := w.Write(make([]byte, size))
			written <- n
		})
		s.AddEndpoint(r.URL, `"timeout":"2m"`)
		event := s.Publish("order.paid", `1`)
		same(t, "the excerpt", len(s.AwaitDelivery(event, client.Completed).Attempts[0].ResponseBody), 4<<10)
		same(t, "the receiver was cut off", <-written < size, true)
		wantEach(t, r, 1, event)
	})
}
