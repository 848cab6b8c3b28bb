package egress_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/surehook/surehook/internal/egress"
)

const (
	yes = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
	no  = "HTTP/1.1 500 No\r\nContent-Length: 0\r\n\r\n"
)

// bare runs a test against a receiver that writes its replies itself, with and without TLS.
// Answer is called once each request's head is in.
func bare(t *testing.T, answer func(conn net.Conn, r *http.Request), test func(*testing.T, doer)) {
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			certified := httptest.NewTLSServer(nil)
			certified.Close()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			if scheme == "https" {
				listener = tls.NewListener(listener, certified.TLS)
			}
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					context.AfterFunc(t.Context(), func() { _ = conn.Close() })
					go func() {
						reader := bufio.NewReader(conn)
						for r, err := http.ReadRequest(reader); err == nil; r, err = http.ReadRequest(reader) {
							answer(conn, r)
						}
					}()
				}
			}()
			c := egress.New(egress.Guard{}, nil).WithTLS(certified.Client().Transport.(*http.Transport).TLSClientConfig)
			defer c.Close()
			test(t, func(ctx context.Context, r egress.Request) (egress.Reply, error) {
				r.Method, r.URL, r.Internal = http.MethodPost, &url.URL{Scheme: scheme, Host: listener.Addr().String()}, true
				return c.Do(ctx, r)
			})
		})
	}
}

type doer = func(context.Context, egress.Request) (egress.Reply, error)

func TestAStrayReplyIsNotTakenForTheNext(t *testing.T) {
	for _, late := range []bool{false, true} {
		var requests atomic.Int32
		answered, strayed := make(chan struct{}), make(chan struct{})
		bare(t, func(conn net.Conn, _ *http.Request) {
			if _, _ = io.WriteString(conn, no); requests.Add(1)%2 == 1 {
				if late {
					<-answered
				}
				_, _ = io.WriteString(conn, yes)
				strayed <- struct{}{}
			}
		}, func(t *testing.T, do doer) {
			_, _ = do(t.Context(), egress.Request{})
			if late {
				answered <- struct{}{}
			}
			<-strayed
			if reply, err := do(t.Context(), egress.Request{}); err != nil || reply.Status != 500 {
				t.Errorf("late %t: got %d, %v; want the 500 that answers this request", late, reply.Status, err)
			}
		})
	}
}

func TestALargeBodyThatIsRefusedUnread(t *testing.T) {
	bare(t, func(conn net.Conn, _ *http.Request) {
		_, _ = io.WriteString(conn, no)
		<-t.Context().Done()
	}, func(t *testing.T, do doer) {
		if reply, err := do(t.Context(), egress.Request{Body: make([]byte, 32<<20)}); err != nil || reply.Status != 500 {
			t.Errorf("got %d, %v", reply.Status, err)
		}
	})
}

func TestALargeBodyThatIsAcceptedEarlyArrivesWhole(t *testing.T) {
	arrived := make(chan int64, 1)
	bare(t, func(conn net.Conn, r *http.Request) {
		_, _ = io.WriteString(conn, yes)
		size, _ := io.Copy(io.Discard, r.Body)
		arrived <- size
	}, func(t *testing.T, do doer) {
		reply, err := do(t.Context(), egress.Request{Body: make([]byte, 32<<20)})
		if size := <-arrived; err != nil || reply.Status != 200 || size != 32<<20 {
			t.Errorf("got %d, %v, and %d bytes arrived", reply.Status, err, size)
		}
	})
}

func TestOddReplies(t *testing.T) {
	for _, c := range []struct{ reply, body, err string }{
		{reply: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + yes},
		{reply: "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", body: "ok"},
		{reply: "HTTP/1.0 200 OK\r\n\r\nto the end", body: "to the end"},
		{reply: "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\ncut", body: "cut"},
		{reply: strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", 4000), err: "over 64 KiB"},
		{reply: "HTTP/1.1 200 OK\r\nLong: " + strings.Repeat("a", 70<<10) + "\r\n\r\n", err: "over 64 KiB"},
		{reply: "220 mail.test ESMTP\r\n", err: "malformed"},
		{reply: "", err: "without a reply"},
	} {
		bare(t, func(conn net.Conn, _ *http.Request) {
			_, _ = io.WriteString(conn, c.reply)
			_ = conn.Close()
		}, func(t *testing.T, do doer) {
			reply, err := do(t.Context(), egress.Request{})
			if c.err != "" && (err == nil || !strings.Contains(err.Error(), c.err)) || c.err == "" && (err != nil || reply.Status != 200 || string(reply.Body) != c.body) {
				t.Errorf("%.40q: got %d %q, %v", c.reply, reply.Status, reply.Body, err)
			}
		})
	}
}

func TestHeadersCannotShapeTheRequest(t *testing.T) {
	bodies := make(chan string, 1)
	bare(t, func(conn net.Conn, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		_, _ = io.WriteString(conn, yes)
	}, func(t *testing.T, do doer) {
		for _, header := range []http.Header{{"A": {"b\r\nC: d"}}, {"A: b\r\nC": {"d"}}} {
			if _, err := do(t.Context(), egress.Request{Header: header}); err == nil || len(bodies) > 0 {
				t.Errorf("%q was sent", header)
			}
		}
		_, err := do(t.Context(), egress.Request{Header: http.Header{"content-length": {"1"}, "Transfer-Encoding": {"chunked"}, "Host": {"other.test"}}, Body: []byte("whole")})
		if err != nil || <-bodies != "whole" {
			t.Errorf("the body did not arrive whole: %v", err)
		}
	})
}

func TestAContextEndsTheWaitForAReply(t *testing.T) {
	arrived := make(chan struct{})
	bare(t, func(net.Conn, *http.Request) { arrived <- struct{}{} }, func(t *testing.T, do doer) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-arrived
			cancel()
		}()
		if _, err := do(ctx, egress.Request{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestNothingIsSentOnceTheContextHasEnded(t *testing.T) {
	var requests atomic.Int32
	bare(t, func(conn net.Conn, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(conn, yes)
	}, func(t *testing.T, do doer) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		requests.Store(0)
		for range 20 {
			_, _ = do(ended, egress.Request{})
			_, _ = do(t.Context(), egress.Request{})
		}
		if requests.Load() != 20 {
			t.Errorf("%d requests arrived, want the 20 whose context was live", requests.Load())
		}
	})
}

func TestAContextEndsTheWaitForAProxy(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer proxy.Close()
	address, _ := url.Parse(proxy.URL)
	if _, err := egress.New(egress.Guard{}, address).Do(ctx, egress.Request{Method: http.MethodPost, URL: address, Internal: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
