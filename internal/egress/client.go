// Package egress is the one way out: an HTTP client that checks the address it
// really dials, follows no redirect and reads only so much of a reply.
//
// It speaks HTTP/1.1 on the caller's goroutine. net/http's transport would add two
// goroutines to each socket, and pass every request through both.
package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

// Client makes guarded requests.
type Client struct {
	guard Guard
	proxy *url.URL
	tls   *tls.Config
	idle  pool
}

const dialTimeout = 30 * time.Second

// New makes a client that obeys guard. With a proxy, every request goes through it.
func New(guard Guard, proxy *url.URL) *Client {
	return &Client{guard: guard, proxy: proxy, tls: &tls.Config{MinVersion: tls.VersionTLS12}}
}

// WithTLS makes a client with the same guard, other TLS settings, and connections of its own.
func (c *Client) WithTLS(config *tls.Config) *Client {
	return &Client{guard: c.guard, proxy: c.proxy, tls: config}
}

// Request is an outgoing request.
type Request struct {
	Method   string
	URL      *url.URL
	Header   http.Header
	Body     []byte
	Keep     int  // how much of the reply's body to return, if more than Excerpt
	Internal bool // it may go to a private address, and over plain HTTP
}

// Reply is what came back.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte // its start
}

// place is where a connection leads. One that an internal endpoint was allowed to open never serves another.
type place struct {
	host                string
	internal, plainHTTP bool
}

// Do makes one request. Once a status has arrived there is a reply, whatever becomes of its body.
func (c *Client) Do(ctx context.Context, r Request) (Reply, error) {
	to := place{r.URL.Host, r.Internal, r.URL.Scheme == "http"}
	if kept := c.idle.take(to); kept != nil {
		// A receiver may close an idle connection just as we use it, which is no failure of theirs.
		if reply, err := c.exchange(ctx, kept, r); err == nil || ctx.Err() != nil || kept.heard() {
			return reply, err
		}
	}
	fresh, err := c.connect(ctx, to, r.URL)
	if err != nil {
		return Reply{}, err
	}
	return c.exchange(ctx, fresh, r)
}

// exchange makes the request on conn, which it then keeps or closes.
func (c *Client) exchange(ctx context.Context, conn *connection, r Request) (Reply, error) {
	if err := ctx.Err(); err != nil { // the request would be on its way before the watcher ran
		c.idle.put(conn)
		return Reply{}, err
	}
	unwatch := context.AfterFunc(ctx, conn.close)
	reply, reusable, err := conn.roundTrip(r)
	if unwatch() && reusable {
		c.idle.put(conn)
	} else {
		conn.close()
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return reply, err
}

func (c *Client) connect(ctx context.Context, to place, u *url.URL) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	port := "443"
	if to.plainHTTP {
		port = "80"
	}
	socket, err := c.dial(ctx, to, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
	if err != nil {
		return nil, err
	}
	if to.plainHTTP {
		return newConnection(to, socket), nil
	}
	config := c.tls.Clone()
	config.ServerName = u.Hostname()
	secure := tls.Client(socket, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return newConnection(to, secure), nil
}

func (c *Client) dial(ctx context.Context, to place, address string) (net.Conn, error) {
	check := func(addr netip.Addr) error { return c.guard.Check(addr, to.internal, to.plainHTTP) }
	if c.proxy != nil {
		return dialThrough(ctx, c.proxy, address, check)
	}
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return check(target.Addr())
	}}
	return dialer.DialContext(ctx, "tcp", address)
}

// Close closes the idle connections.
func (c *Client) Close() { c.idle.expire(time.Now()) }
