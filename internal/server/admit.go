package server

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/dispatch"
)

const (
	// requestBytes is what a request counts for, besides its header and body. It leaves seats for those that get a 503.
	requestBytes = 32 << 10
	smallReply   = 4 << 10 // is covered by that
)

var errFull = errors.New(api.Overloaded.Detail)

// admit serves the requests that there is memory for, and refuses the others before any work is spent on them.
func (d *door) admit(next http.Handler, log *slog.Logger) http.Handler {
	logged, problems := rate.Sometimes{Interval: 10 * time.Second}, api.NewProblems(log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(connKey{}).(*conn)
		// A copy, since net/http goes by the type of the original's body.
		v := &visit{ResponseWriter: w, ReadCloser: r.Body, request: *r, problems: problems, memory: guest{room: &d.memory, conn: c}}
		v.request.Body = v
		defer func() {
			v.memory.leave()
			v.wait(true)
			if v.refused || c.dismissed.Load() {
				logged.Do(func() { log.Warn("clients hold all the memory or connections that they may; turning some away") })
			}
		}()
		// A busy server is alive.
		if !v.take(requestBytes+headerBytes(r)) && r.URL.Path != "/healthz" {
			v.refuse()
			return
		}
		if v.pulls = strings.HasPrefix(r.URL.Path, "/v1/endpoints/") && strings.HasSuffix(r.URL.Path, "/pull"); v.pulls {
			v.request = *v.request.WithContext(dispatch.WithRoom(r.Context(), v.reserve))
		}
		v.wait(false)
		next.ServeHTTP(v, &v.request)
	})
}

func headerBytes(r *http.Request) int {
	size := len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value) + 80
		}
	}
	return size
}

// visit is the body and the reply of one request. It counts their bytes, and knows when it waits on the client.
type visit struct {
	http.ResponseWriter
	io.ReadCloser
	request        http.Request
	problems       *api.Problems
	memory         guest
	read           int64
	reserved       int // for the reply
	pulls, working bool
	refused        bool
}

func (v *visit) wait(onClient bool) {
	c := v.memory.conn
	if onClient && v.working {
		c.working.Add(-1)
	} else if !onClient && !v.working {
		c.working.Add(1)
	}
	v.working = !onClient
	v.memory.wait(onClient)
	c.seat.wait(onClient)
}

// reserve makes room for a reply before the work for it is done.
func (v *visit) reserve(n int) bool {
	v.wait(false)
	if !v.take(n) {
		return false
	}
	v.reserved += n
	return true
}

func (v *visit) take(n int) bool {
	return !v.refused && !v.memory.conn.dismissed.Load() && v.memory.take(n)
}

// refuse answers in the handler's place, which can store nothing without its body.
func (v *visit) refuse() {
	if v.memory.conn.dismissed.Load() {
		v.Header().Set("Connection", "close")
	}
	v.problems.Write(v, &v.request, api.Overloaded)
	v.refused = true
}

func (v *visit) Read(p []byte) (int, error) {
	v.wait(true)
	n, err := v.ReadCloser.Read(p)
	if !v.take(n) {
		v.refuse()
		return 0, errFull
	}
	v.read += int64(n)
	whole := err != nil || v.read == v.request.ContentLength // HTTP/2 tells only a reader that asks for more
	// A pull can wait for most of a minute, and until it reserves, it loses nothing if it has to ask again.
	if whole && !v.pulls {
		v.wait(false)
	}
	return n, err
}

func (v *visit) WriteHeader(status int) {
	if !v.refused {
		v.ResponseWriter.WriteHeader(status)
	}
}

// Write gives up only on a large reply that was not reserved for, and an acknowledgement is never that.
func (v *visit) Write(p []byte) (int, error) {
	if v.refused {
		return 0, errFull
	}
	if more := len(p) - v.reserved; more > smallReply && !v.take(min(more, clientBytes/2)) && more > large && !v.pulls {
		v.refused = true
		panic(http.ErrAbortHandler)
	}
	v.wait(true)
	return v.ResponseWriter.Write(p)
}

// Unwrap is for http.ResponseController.
func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }
