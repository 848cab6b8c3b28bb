package server

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/dispatch"
)

const (
	maxConnections = 4096
	// clientBytes is what the requests and replies of one address may hold together.
	clientBytes = 96 << 20

	// A header of up to this size is read even when memory is full, so that it can get a 503.
	smallHeader = 4 << 10
	// Parsed, a header of many tiny fields takes this many times its text.
	headerGrowth = 16
)

// door is a listener that bounds what its clients can make the server hold.
type door struct {
	*net.TCPListener
	seats, memory room
}

func newDoor(listener *net.TCPListener) *door {
	// There may be two doors, and deliveries and the store need files too.
	return &door{TCPListener: listener, seats: room{free: min(maxConnections, dispatch.FileLimit()/4)}, memory: room{free: clientBytes}}
}

func (d *door) Accept() (net.Conn, error) {
	for {
		tcp, err := d.AcceptTCP()
		if err != nil {
			return nil, err
		}
		c := &conn{TCPConn: tcp}
		c.seat, c.header = guest{room: &d.seats, conn: c}, guest{room: &d.memory, conn: c}
		if c.seat.take(1) {
			c.seat.wait(true)
			return c, nil
		}
		_ = tcp.Close()
	}
}

// conn is a client's connection, beneath any TLS.
type conn struct {
	*net.TCPConn
	seat, header guest
	active       atomic.Bool  // it has a request, whose header has been read
	headerRead   atomic.Int64 // bytes of the next header that have been accounted for
	lastRead     atomic.Int64 // and those that have not
	working      atomic.Int32 // its requests that wait on us
	dismissed    atomic.Bool
}

// Read accounts for a header that arrives in parts, which no handler can.
func (c *conn) Read(p []byte) (int, error) {
	if last := c.lastRead.Swap(0); last > 0 {
		if !c.header.take(int(last)*headerGrowth) && c.headerRead.Load() > smallHeader {
			_ = c.Close()
			return 0, net.ErrClosed
		}
		c.headerRead.Add(last)
		c.header.wait(true)
	}
	n, err := c.TCPConn.Read(p)
	if !c.active.Load() {
		c.lastRead.Store(int64(n))
	}
	return n, err
}

func (c *conn) Close() error {
	c.seat.leave()
	c.header.leave()
	return c.TCPConn.Close()
}

// dismiss stops the reading at once, and leaves a moment to answer 503.
func (c *conn) dismiss() {
	if !c.dismissed.Swap(true) {
		_ = c.SetReadDeadline(time.Now()) // fails only if it is closed already
		time.AfterFunc(100*time.Millisecond, func() { _ = c.Close() })
	}
}

func beneath(c net.Conn) *conn {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c.(*conn)
}

func noteState(outer net.Conn, state http.ConnState) {
	c := beneath(outer)
	c.active.Store(state == http.StateActive)
	if c.lastRead.Store(0); c.headerRead.Swap(0) > 0 {
		c.header.leave()
	}
}

type connKey struct{}

func withConn(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, beneath(c))
}
