package egress_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/surehook/surehook/internal/egress"
)

// site is a server that counts its connections and requests.
type site struct {
	*httptest.Server
	connections, requests atomic.Int32
}

type usesKey struct{}

// newSite prepares a site. Its handler is told how many requests the connection has carried before.
func newSite(t *testing.T, handle func(w http.ResponseWriter, earlier int)) *site {
	s := &site{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		handle(w, int(r.Context().Value(usesKey{}).(*atomic.Int32).Add(1))-1)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		s.connections.Add(1)
		return context.WithValue(ctx, usesKey{}, new(atomic.Int32))
	}
	t.Cleanup(s.Close)
	return s
}

func ok(http.ResponseWriter, int) {}

func (s *site) named(scheme string) string {
	return fmt.Sprintf("%s://receiver.test:%d/", scheme, s.Listener.Addr().(*net.TCPAddr).Port)
}

// startOnOnly starts the site on IPv4 or IPv6. Taking the port in both first shows that the silent one is nobody else's.
func (s *site) startOnOnly(t *testing.T, family string) {
	silent, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: s.Listener.Addr().(*net.TCPAddr).Port})
	if err != nil {
		t.Skip("no IPv6 loopback:", err)
	}
	unused := net.Listener(silent)
	if family == "IPv6" {
		s.Listener, unused = unused, s.Listener
	}
	_ = unused.Close()
	s.Start()
}

func newClient(t *testing.T, allowed ...netip.Prefix) *egress.Client {
	c := egress.New(egress.Guard{Allowed: allowed}, nil)
	t.Cleanup(c.Close)
	return c
}

func post(t *testing.T, c *egress.Client, address string, internal bool) error {
	u, err := url.Parse(address)
	if err == nil {
		_, err = c.Do(t.Context(), egress.Request{Method: http.MethodPost, URL: u, Header: http.Header{}, Body: []byte("{}"), Internal: internal})
	}
	return err
}

func mustPost(t *testing.T, c *egress.Client, address string) {
	t.Helper()
	if err := post(t, c, address, true); err != nil {
		t.Error(err)
	}
}

func TestNameOfAPrivateAddressIsRefusedWhenDialled(t *testing.T) {
	s, c := newSite(t, ok), newClient(t)
	s.Start()
	mustPost(t, c, s.named("http")) // leaves a connection that others must not get to use
	for _, scheme := range []string{"http", "https"} {
		if err := post(t, c, s.named(scheme), false); err == nil || !strings.Contains(err.Error(), "not a public address") {
			t.Errorf("%s: got %v, want a refusal", scheme, err)
		}
	}
	if s.connections.Load() != 1 || s.requests.Load() != 1 {
		t.Errorf("%d connections and %d requests, want only the internal one", s.connections.Load(), s.requests.Load())
	}
	if err := post(t, newClient(t, netip.MustParsePrefix("127.0.0.1/32")), s.named("http"), false); err != nil {
		t.Errorf("in an allowed range: %v", err)
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	s, proxy := newSite(t, ok), newSite(t, ok)
	s.Start()
	proxy.Start()
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "")
	mustPost(t, newClient(t), s.named("http"))
	if s.requests.Load() != 1 || proxy.connections.Load() != 0 {
		t.Errorf("%d direct requests and %d connections to the proxy", s.requests.Load(), proxy.connections.Load())
	}
}

func TestInternalEndpointStillNeedsATrustedCertificate(t *testing.T) {
	s := newSite(t, ok)
	s.StartTLS()
	err := post(t, newClient(t), s.URL, true)
	if _, refused := errors.AsType[*tls.CertificateVerificationError](err); !refused || s.requests.Load() != 0 {
		t.Errorf("got %v and %d requests", err, s.requests.Load())
	}
}

func TestNameWithOneListeningAddress(t *testing.T) {
	for _, listening := range []string{"IPv4", "IPv6"} {
		t.Run(listening, func(t *testing.T) {
			s := newSite(t, ok)
			s.startOnOnly(t, listening)
			mustPost(t, newClient(t), s.named("http"))
			if s.requests.Load() != 1 {
				t.Errorf("%d requests, want 1", s.requests.Load())
			}
		})
	}
}

func TestConnectionsAreReused(t *testing.T) {
	s, c := newSite(t, func(w http.ResponseWriter, earlier int) {
		w.WriteHeader([]int{200, 500}[earlier%2])
		_, _ = w.Write(make([]byte, earlier%3*2*egress.Excerpt))
	}), newClient(t)
	s.Start()
	for range 30 {
		mustPost(t, c, s.URL)
	}
	if s.connections.Load() != 1 {
		t.Errorf("30 requests took %d connections", s.connections.Load())
	}
}

// A burst leaves several idle connections, and the receiver's idle timeout ends them all
// at one moment: here, just as each is used again.
func TestClosedIdleConnectionsAreNoFailure(t *testing.T) {
	for _, idle := range []int32{1, 4} {
		t.Run(fmt.Sprint(idle), func(t *testing.T) {
			var arrived atomic.Int32
			all := make(chan struct{})
			s, c := newSite(t, func(_ http.ResponseWriter, earlier int) {
				if earlier > 0 {
					panic(http.ErrAbortHandler)
				}
				if arrived.Add(1) == idle {
					close(all)
				}
				<-all
			}), newClient(t)
			s.Start()
			var burst sync.WaitGroup
			for range idle {
				burst.Go(func() { mustPost(t, c, s.URL) })
			}
			burst.Wait()
			mustPost(t, c, s.URL)
			if got := arrived.Load(); got != idle+1 {
				t.Errorf("%d requests were answered, want %d", got, idle+1)
			}
		})
	}
}
