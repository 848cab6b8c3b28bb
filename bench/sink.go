package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// sink plays all the endpoints of a load, and notes when each delivery first arrives.
type sink struct {
	load
	listener   net.Listener
	arrivals   []atomic.Int64 // at seq*fanout + copy; 0 until it arrives, or failedOnce
	arrived    atomic.Int64
	duplicates atomic.Int64
	strays     atomic.Int64                            // requests with no event of ours, or another tenant's
	open       atomic.Int64                            // connections
	detour     atomic.Pointer[fasthttp.RequestHandler] // if set, gets the requests in place of receive
}

const failedOnce = -1

func newSink(l load) *sink {
	return &sink{load: l, arrivals: make([]atomic.Int64, l.events*l.fanout)}
}

func startSink(address string, l load) (*sink, error) {
	if err := checkLoopback("http://" + address); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	if l.https {
		listener = tls.NewListener(listener, loopbackTLS)
	}
	s := newSink(l)
	s.listener = listener
	server := &fasthttp.Server{
		Handler:               s.handle,
		ConnState:             s.countConnection,
		ReadBufferSize:        32 << 10, // one read for a request
		MaxRequestBodySize:    64 << 20,
		NoDefaultServerHeader: true,
		NoDefaultDate:         true,
		NoDefaultContentType:  true,
		Logger:                quiet{},
	}
	go server.Serve(listener) //nolint:errcheck // a sink that stops serving shows as missing deliveries
	return s, nil
}

// quiet drops fasthttp's complaints about the connections that a killed gateway leaves.
type quiet struct{}

func (quiet) Printf(string, ...any) {}

func (s *sink) close() { s.listener.Close() }

// url is the address of one of a tenant's endpoints.
func (s *sink) url(tenant, nth int) string {
	return fmt.Sprintf("%s%s/%d", s.scheme(), s.listener.Addr(), tenant*s.fanout+nth)
}

// divert lets a scenario answer in the sink's place.
func (s *sink) divert(handler fasthttp.RequestHandler) { s.detour.Store(&handler) }

func (s *sink) handle(c *fasthttp.RequestCtx) {
	if detour := s.detour.Load(); detour != nil {
		(*detour)(c)
	} else {
		s.receive(c)
	}
}

// reset makes ready for another load to the same endpoints, once all of the last has arrived.
func (s *sink) reset(l load) {
	s.load, s.arrivals = l, make([]atomic.Int64, l.events*l.fanout)
	s.arrived.Store(0)
	s.duplicates.Store(0)
}

func (s *sink) receive(c *fasthttp.RequestCtx) {
	time.Sleep(s.delay)
	endpoint := 0
	if s.tenants*s.fanout > 1 {
		endpoint, _ = strconv.Atoi(string(c.Path()[1:]))
	}
	if !s.note(endpoint, c.PostBody()) {
		c.SetStatusCode(fasthttp.StatusInternalServerError)
	}
}

// note counts a delivery, unless this attempt is one of those that are to fail.
func (s *sink) note(endpoint int, body []byte) (accepted bool) {
	seq, ok := sequenceOf(body)
	if !ok || seq >= s.events || endpoint < 0 || endpoint/s.fanout != seq%s.tenants {
		s.strays.Add(1)
		return true
	}
	i := seq*s.fanout + endpoint%s.fanout
	switch arrival, at := &s.arrivals[i], int64(now()); {
	case i*s.failures%100 < s.failures && arrival.CompareAndSwap(0, failedOnce): // evenly spaced
		return false
	case arrival.CompareAndSwap(0, at) || arrival.CompareAndSwap(failedOnce, at):
		s.arrived.Add(1)
	default:
		s.duplicates.Add(1)
	}
	return true
}

func (s *sink) countConnection(_ net.Conn, state fasthttp.ConnState) {
	switch state {
	case fasthttp.StateNew:
		s.open.Add(1)
	case fasthttp.StateClosed:
		s.open.Add(-1)
	}
}

// await waits for n deliveries, for as long as they keep coming.
func (s *sink) await(ctx context.Context, n int) error {
	for seen := s.arrived.Load(); seen < int64(n); seen = s.arrived.Load() {
		err := waitFor(ctx, "the next one", func() (bool, error) { return s.arrived.Load() > seen, nil })
		if err != nil {
			return fmt.Errorf("%d of %d acknowledged deliveries did not arrive (%d stray requests): %w",
				int64(len(s.arrivals))-seen, len(s.arrivals), s.strays.Load(), err)
		}
		// Without a pause, this loop would spin while deliveries stream in.
		if err := sleep(ctx, time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// awaitAll fails unless every delivery arrives, and nothing else does.
func (s *sink) awaitAll(ctx context.Context) error {
	if err := s.await(ctx, len(s.arrivals)); err != nil {
		return err
	}
	if n := s.strays.Load(); n > 0 {
		return fmt.Errorf("%d requests had no known event, or went to the wrong tenant", n)
	}
	return nil
}

// timeline lists the arrivals after start, in order and measured from it.
func (s *sink) timeline(start time.Duration) timeline {
	t := make(timeline, 0, len(s.arrivals))
	for i := range s.arrivals {
		if at := time.Duration(s.arrivals[i].Load()); at > start {
			t = append(t, at-start)
		}
	}
	slices.Sort(t)
	return t
}
