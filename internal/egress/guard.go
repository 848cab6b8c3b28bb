package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"code.dny.dev/ssrf"

	"github.com/surehook/surehook/internal/model"
)

var (
	public = ssrf.New()

	// Clouds serve credentials here, outside the link-local ranges: AWS and Google on IPv6, and Alibaba.
	metadata = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd20:ce::254"), netip.MustParseAddr("100.100.100.200")}
)

// Guard decides where requests may go.
type Guard struct {
	// Allowed are private ranges that any endpoint may reach, over plain HTTP too.
	Allowed model.Networks
}

const (
	allowPrivate = `to allow it, have an admin set "internal": true, or start the server with --allow-net %s`
	needsHTTPS   = `plain HTTP is refused; use https://, or for a receiver of your own have an admin set "internal": true, or start the server with --allow-net and its range`
)

// Check judges the address that is about to be dialled. A refusal says how to allow it.
func (g Guard) Check(addr netip.Addr, internal, plainHTTP bool) error {
	addr = addr.Unmap().WithZone("")
	switch {
	case addr.IsLinkLocalUnicast() || slices.Contains(metadata, addr):
		return fmt.Errorf("%s is a link-local or cloud metadata address, which nothing can allow; use another address", addr)
	case addr.IsUnspecified() || addr.IsMulticast():
		return fmt.Errorf("%s is not the address of one host; use the receiver's own, such as 127.0.0.1", addr)
	case internal || g.Allowed.Contains(addr):
		return nil
	case public.SafeAddr(addr) != nil:
		return fmt.Errorf("%s is not a public address; "+allowPrivate, addr, netip.PrefixFrom(addr, addr.BitLen()))
	case plainHTTP:
		return errors.New(needsHTTPS)
	}
	return nil
}

var refusal = regexp.MustCompile(`(\S+ is not a public address|\S+ is not the address of one host|\S+ is a link-local|plain HTTP is refused).*`)

// ForCustomers rewrites a refusal of Check in a text. A customer can set no flag, and
// is not to learn what a name resolves to inside the operator's network.
func ForCustomers(text string) string {
	return refusal.ReplaceAllString(text, "webhooks go only to public addresses, over HTTPS; use a public https:// URL")
}

// CheckURL refuses, when a URL is saved, what Check is sure to refuse later. It
// resolves no names: what they resolve to now proves nothing.
func (g Guard) CheckURL(address string, internal bool) error {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return err
	}
	host, plainHTTP := strings.TrimSuffix(u.Hostname(), "."), u.Scheme == "http"
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		if g.Check(netip.IPv6Loopback(), internal, plainHTTP) == nil {
			return nil
		}
		host = "127.0.0.1"
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return g.Check(addr, internal, plainHTTP)
	}
	if plainHTTP && !internal && len(g.Allowed) == 0 {
		return errors.New(needsHTTPS)
	}
	return nil
}
