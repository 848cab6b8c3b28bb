package ingest_test

import (
	"errors"
	"net/http"
	"net/netip"
	"testing"

	"github.com/surehook/surehook/internal/ingest"
)

// Whatever a client says of itself, it is the one that the proxy saw.
func FuzzForwarded(f *testing.F) {
	for _, claim := range []string{"10.0.0.2", "[::ffff:10.0.0.2]:80, 192.0.2.1", "unknown,,", "[", "fe80::1%a", ""} {
		f.Add(claim, false)
		f.Add(claim, true)
	}
	proxies, seen := ingest.Proxies{netip.MustParsePrefix("10.0.0.0/8")}, netip.MustParseAddr("203.0.113.7")
	f.Fuzz(func(t *testing.T, claim string, ownLine bool) {
		r := &http.Request{RemoteAddr: "10.0.0.1:1", Header: http.Header{"X-Forwarded-For": {claim + ", 203.0.113.7, 10.0.0.3"}}}
		if ownLine {
			r.Header["X-Forwarded-For"] = []string{claim, "203.0.113.7:5"}
		}
		if got, err := proxies.Client(r); err != nil || got != seen {
			t.Errorf("got %v, %v", got, err)
		}
		r.Header["X-Forwarded-For"] = []string{claim}
		if got, err := proxies.Client(r); err != nil || got.Is4In6() || got.Zone() != "" {
			t.Errorf("got %v, %v", got, err)
		}
		r.RemoteAddr = "203.0.113.7:1"
		if got, err := proxies.Client(r); !errors.Is(err, ingest.ErrUntrustedPeer) || got != seen {
			t.Errorf("past the proxy, got %v, %v", got, err)
		}
	})
}
