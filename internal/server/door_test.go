package server

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// hall is a site behind a small door. POST /work holds a request until the test lets it go.
type hall struct {
	*door
	t       *testing.T
	working chan struct{}
	finish  chan struct{}
}

func newHall(t *testing.T, seats, bytes int) *hall {
	t.Parallel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	h := &hall{newDoor(listener), t, make(chan struct{}), make(chan struct{})}
	h.seats.free, h.memory.free = seats, bytes
	s := &site{door: h.door, listener: h.door, mux: http.NewServeMux()}
	s.addHealth(nil)
	s.mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			http.Error(w, "cut short", http.StatusBadRequest)
		} else if r.URL.Path == "/work" {
			h.working <- struct{}{}
			<-h.finish
		} else if r.URL.Path == pullPath {
			h.working <- struct{}{}
			<-r.Context().Done()
		}
	})
	s.mux.HandleFunc("GET /large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 30<<20)) })
	stop := s.serve(slog.New(slog.DiscardHandler), make(chan error, 1))
	t.Cleanup(func() { // after the clients have gone
		h.await("all the seats to be given back", &h.seats, func(r *room) bool { return r.free == seats && r.waiting.Len() == 0 })
		h.await("all the memory to be given back", &h.memory, func(r *room) bool { return r.free == bytes && r.waiting.Len() == 0 })
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
	return h
}

func (h *hall) await(what string, r *room, holds func(*room) bool) {
	h.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		r.mu.Lock()
		done := holds(r)
		r.mu.Unlock()
		if done {
			return
		}
	}
	h.t.Fatal("waited in vain for", what)
}

func (h *hall) awaitWaiting(r *room, n int) {
	h.t.Helper()
	h.await(fmt.Sprint(n, " slow clients"), r, func(r *room) bool { return r.waiting.Len() == n })
}

func (h *hall) send(text string) net.Conn {
	h.t.Helper()
	c, err := net.Dial("tcp", h.Addr().String())
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { c.Close() })
	go func() { _, _ = io.WriteString(c, text) }() // the server may hang up
	return c
}

// post promises a body of one size, and sends another.
func post(path string, promised, sent int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n%s", path, promised, strings.Repeat("x", sent))
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: h\r\n\r\n" }

const (
	hungUp   = 0
	pullPath = "/v1/endpoints/e/pull"
)

func (h *hall) want(c net.Conn, status int) {
	h.t.Helper()
	res, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		if status != hungUp {
			h.t.Fatalf("got %v, want %d", err, status)
		}
		return
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != status {
		h.t.Fatalf("got %d %.200s (%v), want %d", res.StatusCode, body, err, status)
	}
	if status == http.StatusServiceUnavailable && (res.Header.Get("Retry-After") == "" || !strings.HasSuffix(string(body), "shortly\"}\n")) {
		h.t.Fatalf("a 503 with %v and %s", res.Header, body)
	}
}

func TestLongestIdleConnectionMakesWayButNoneAtWork(t *testing.T) {
	h := newHall(t, 3, clientBytes)
	busy := h.send(post("/work", 1, 1))
	<-h.working
	older := h.send("")
	h.awaitWaiting(&h.seats, 1)
	newer := h.send("")
	h.awaitWaiting(&h.seats, 2)

	h.want(h.send(post("/", 1, 1)), http.StatusOK)
	h.want(older, hungUp)
	fmt.Fprint(newer, post("/", 1, 1))
	h.want(newer, http.StatusOK)
	close(h.finish)
	h.want(busy, http.StatusOK)
}

func TestFullServerRefusesAtOnceAndStaysAlive(t *testing.T) {
	h := newHall(t, 10, requestBytes*3/2)
	busy := h.send(post("/work", 1, 1))
	<-h.working
	h.want(h.send(post("/", 1, 1)), http.StatusServiceUnavailable)
	h.want(h.send(get("/healthz")), http.StatusOK)
	close(h.finish)
	h.want(busy, http.StatusOK)
	h.want(h.send(post("/", 1, 1)), http.StatusOK)
}

func TestSlowBodyMakesWay(t *testing.T) {
	h := newHall(t, 10, requestBytes*3/2)
	slow := h.send(post("/", 100, 1))
	h.awaitWaiting(&h.memory, 1)
	h.want(h.send(post("/", 1, 1)), http.StatusOK)
	h.wantPutOut(slow)
}

// wantPutOut takes a 503 or nothing, since a dismissed connection has only a moment left.
func (h *hall) wantPutOut(c net.Conn) {
	h.t.Helper()
	if text, _ := io.ReadAll(c); len(text) > 0 && !strings.HasPrefix(string(text), "HTTP/1.1 503") {
		h.t.Fatalf("got %s", text)
	}
}

func TestWaitingPullMakesWay(t *testing.T) {
	h := newHall(t, 10, requestBytes*3/2)
	pull := h.send(post(pullPath, 2, 2))
	<-h.working
	h.want(h.send(post("/", 1, 1)), http.StatusOK)
	_, _ = io.Copy(io.Discard, pull) // ends when the server hangs up
}

func TestUnfinishedHeaderCounts(t *testing.T) {
	h := newHall(t, 10, reserve+large)
	h.want(h.send("GET /healthz HTTP/1.1\r\nHost: h\r\n"+strings.Repeat("a:\r\n", 10_000)+"\r\n"), hungUp)
	h.want(h.send("GET /healthz HTTP/1.1\r\nHost: h\r\nCookie: "+strings.Repeat("a", 10_000)+"\r\n\r\n"), http.StatusOK)
}

func TestLargeBodiesLeaveRoomForSmallOnes(t *testing.T) {
	h := newHall(t, 10, reserve+3<<19)
	busy := h.send(post("/work", 1<<20, 1<<20))
	<-h.working
	h.want(h.send(post("/", 1<<20, 1<<20)), http.StatusServiceUnavailable)
	h.want(h.send(post("/", 100<<10, 100<<10)), http.StatusOK)
	close(h.finish)
	h.want(busy, http.StatusOK)
}

func TestUnreadReplyCountsUntilItsClientProvesSlow(t *testing.T) {
	h := newHall(t, 10, reserve+40<<20)
	h.send(get("/large"))
	h.awaitWaiting(&h.memory, 1)
	h.want(h.send(get("/large")), hungUp)

	h.await("the reply to age", &h.memory, func(r *room) bool {
		r.waiting.Front().Value.(*guest).since = time.Now().Add(-time.Minute)
		return true
	})
	h.want(h.send(get("/large")), http.StatusOK)
}

// With HTTP/2, putting out one request would end all those of its connection.
func TestAConnectionWithARequestAtWorkIsNotPutOut(t *testing.T) {
	memory, shared := &room{free: 2}, &conn{}
	polling, working := visit{memory: guest{room: memory, conn: shared}}, visit{memory: guest{room: memory, conn: shared}}
	shared.seat.room = &room{}
	shared.dismissed.Store(true) // it has no socket to close
	polling.memory.take(2)
	polling.wait(true)
	working.wait(false)

	stranger := guest{room: memory, conn: &conn{}}
	if stranger.take(1) {
		t.Fatal("it was put out beside a request at work")
	}
	if working.wait(true); working.memory.take(1) {
		t.Fatal("it was put out for a request of its own connection")
	}
	if !stranger.take(1) {
		t.Fatal("it kept its room with nothing at work")
	}
}
