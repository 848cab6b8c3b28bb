package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

// Router is what /v1 shares with Svix's API: tokens, deadlines, bodies and unknown routes.
type Router struct {
	Mux     *http.ServeMux
	Gateway *gateway.Gateway
	Refuse  func(http.ResponseWriter, *http.Request, error)
}

// Call is one authenticated request.
type Call struct {
	context.Context
	Who     *model.Token
	Request *http.Request
	Body    []byte
	Status  int // of the reply
}

// Handle adds a route. It authenticates first, so that a stranger's body is never read.
func (r *Router) Handle(pattern string, status int, publishes bool, serve func(http.ResponseWriter, *Call) error) {
	r.Mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
		c := &Call{Context: r.Gateway.Tracer.Continue(req.Context(), req.Header), Request: req, Status: status}
		if !publishes { // which has deadlines of its own, and no time for another timer
			var cancel context.CancelFunc
			c.Context, cancel = context.WithTimeout(c.Context, time.Minute)
			defer cancel()
		}
		var err error
		if c.Who, err = r.Gateway.Authenticate(c, bearerToken(req)); err == nil {
			err = serve(w, c)
		}
		if err != nil {
			r.Refuse(w, req, err)
		}
	})
}

func bearerToken(req *http.Request) string {
	scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// BodyLimit is the most that a route reads.
func (r *Router) BodyLimit(takesEvent bool) int {
	if takesEvent {
		return r.Gateway.MaxBody + 64<<10 // its data, and room for what goes with it
	}
	return 256 << 10
}

// ReadBody decodes a body of up to limit bytes, whatever its Content-Type says.
func (c *Call) ReadBody(w http.ResponseWriter, limit int, in any) (err error) {
	switch size := c.Request.ContentLength; {
	case size > int64(limit):
		err = &http.MaxBytesError{}
	case size >= 0 && size <= 32<<10:
		c.Body = make([]byte, size)
		_, err = io.ReadFull(c.Request.Body, c.Body)
	default: // a claim of more is not believed: memory is spent only as the bytes arrive
		c.Body, err = io.ReadAll(http.MaxBytesReader(w, c.Request.Body, int64(limit)))
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return model.Refuse(http.StatusRequestEntityTooLarge, "", "the body is over %v; send less in one request, or for one large event raise --max-body", client.Size(limit))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return model.Refuse(http.StatusRequestTimeout, "", "the body took too long to arrive; send it again")
	case err != nil:
		return model.Refuse(http.StatusBadRequest, "", "the body was cut short; send it again")
	}
	return model.Decode(c.Body, in)
}

// HandleRest answers for a path that does not exist, with advice, or that does not take the method.
func (r *Router) HandleRest(advice string) {
	r.Mux.HandleFunc("/", func(w http.ResponseWriter, req *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if _, pattern := r.Mux.Handler(&http.Request{Method: method, URL: req.URL}); pattern != req.Pattern {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			r.Refuse(w, req, model.Refuse(http.StatusNotFound, "", "there is no such route; %s", advice))
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		r.Refuse(w, req, model.Refuse(http.StatusMethodNotAllowed, "", "this route does not take that method; use %s", strings.Join(allowed, " or ")))
	})
}
