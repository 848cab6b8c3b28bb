package egress

import (
	"bufio"
	"container/list"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	// Excerpt is how much of a reply's body is kept.
	Excerpt = 4 << 10
	// Reading this much more is cheaper than a new connection.
	drainLimit = 64 << 10
	// headLimit bounds a reply's status lines and headers.
	headLimit = 64 << 10
	// A socket takes a body up to this size whether or not the receiver reads it.
	smallBody = 32 << 10
)

// connection carries one request at a time.
type connection struct {
	to     place
	socket *net.TCPConn
	stream net.Conn         // the socket, or TLS over it
	left   io.LimitedReader // how much more of this reply may be read
	reader *bufio.Reader

	idleSince time.Time
	inPool    *list.Element
}

func newConnection(to place, stream net.Conn) *connection {
	socket := stream
	for secure, ok := socket.(*tls.Conn); ok; secure, ok = socket.(*tls.Conn) {
		socket = secure.NetConn()
	}
	c := &connection{to: to, socket: socket.(*net.TCPConn), stream: stream, left: io.LimitedReader{R: stream}}
	c.reader = bufio.NewReader(&c.left)
	return c
}

// close spares TLS its farewell, which could block.
func (c *connection) close() { _ = c.socket.Close() }

// heard reports whether any of the last reply arrived.
func (c *connection) heard() bool { return c.left.N < headLimit }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// roundTrip also reports whether the connection can carry another request.
func (c *connection) roundTrip(r Request) (reply Reply, reusable bool, err error) {
	c.left.N = headLimit
	sent, err := c.send(r)
	if err != nil {
		return reply, false, err
	}
	reply, reusable, err = c.receive(r.Keep)
	if sent != nil {
		// A receiver that has said yes gets the rest of the body. One that has said no need not.
		if reply.Status/100 != 2 {
			c.close()
			reusable = false
		}
		reusable = <-sent == nil && reusable
	}
	return reply, reusable, err
}

// send leaves a large body to a goroutine, since a receiver may refuse it unread. Then sent gets its result.
func (c *connection) send(r Request) (sent chan error, err error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if *buffer, err = appendHead((*buffer)[:0], r); err != nil {
		return nil, err
	}
	if len(r.Body) <= smallBody {
		*buffer = append(*buffer, r.Body...)
	}
	if _, err := c.stream.Write(*buffer); err != nil || len(r.Body) <= smallBody {
		return nil, err
	}
	sent = make(chan error, 1)
	go func() {
		_, err := c.stream.Write(r.Body)
		sent <- err
	}()
	return sent, nil
}

func appendHead(head []byte, r Request) ([]byte, error) {
	target := r.URL.RequestURI()
	if !httpguts.ValidHostHeader(r.URL.Host) || strings.ContainsFunc(target, func(r rune) bool { return r <= ' ' }) {
		return head, errors.New("the URL has a character that a request cannot carry")
	}
	head = append(append(append(append(head, r.Method...), ' '), target...), " HTTP/1.1\r\n"...)
	line := func(name, value string) {
		head = append(append(append(append(head, name...), ": "...), value...), "\r\n"...)
	}
	line("Host", r.URL.Host)
	if len(r.Body) > 0 || r.Method != http.MethodGet {
		line("Content-Length", strconv.Itoa(len(r.Body)))
	}
	if r.Header["User-Agent"] == nil {
		line("User-Agent", "Surehook")
	}
	for name, values := range r.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return head, fmt.Errorf("the header %.60q has a character that a request cannot carry", name)
			} else if !isFraming(name) {
				line(name, value)
			}
		}
	}
	return append(head, "\r\n"...), nil
}

// isFraming reports whether a header says where a request goes or ends, which is for this package alone to say.
func isFraming(name string) bool {
	return strings.EqualFold(name, "Host") || strings.EqualFold(name, "Content-Length") || strings.EqualFold(name, "Transfer-Encoding")
}

func (c *connection) receive(keep int) (reply Reply, reusable bool, err error) {
	res, err := http.ReadResponse(c.reader, nil)
	for err == nil && res.StatusCode/100 == 1 && res.StatusCode != http.StatusSwitchingProtocols {
		res, err = http.ReadResponse(c.reader, nil)
	}
	switch {
	case err == nil:
	case c.left.N == 0:
		return reply, false, errors.New("the reply's headers are over 64 KiB")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return reply, false, fmt.Errorf("the receiver closed the connection without a reply: %w", io.EOF)
	default:
		return reply, false, fmt.Errorf("no valid reply: %w", err)
	}
	// The body is not closed, which would read it to its end.
	if reply = (Reply{Status: res.StatusCode, Header: res.Header}); res.Body != http.NoBody {
		keep = max(keep, Excerpt)
		c.left.N = int64(8*keep + drainLimit) // small chunks take several times their size
		if reply.Body, err = io.ReadAll(io.LimitReader(res.Body, int64(keep))); err == nil {
			_, err = io.CopyN(io.Discard, res.Body, drainLimit)
		}
		if !errors.Is(err, io.EOF) {
			return reply, false, nil
		}
	}
	return reply, !res.Close && res.StatusCode != http.StatusSwitchingProtocols, nil
}

// silentFor reports whether nothing is there to read, or arrives in that time.
func (c *connection) silentFor(wait time.Duration) bool {
	c.left.N = 1
	_ = c.stream.SetReadDeadline(time.Now().Add(wait)) // if it is closed, the read says so
	_, err := c.reader.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded) && c.stream.SetReadDeadline(time.Time{}) == nil
}
