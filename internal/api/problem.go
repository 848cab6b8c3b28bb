package api

import (
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// Problems turns errors into answers. Whatever is not the caller's to mend is a 503, and worth sending again.
type Problems struct {
	log    *slog.Logger
	logged rate.Sometimes
}

// Overloaded refuses a request that there is no room for just now.
var Overloaded = &model.Refusal{Status: http.StatusServiceUnavailable, Detail: "the server is overloaded, and stored nothing of this request; send it again shortly"}

// NewProblems logs the cause of a 503 once a second at most.
func NewProblems(log *slog.Logger) *Problems {
	return &Problems{log, rate.Sometimes{Interval: time.Second}}
}

// Refusal returns what the caller is told of an error, and sets the headers that go with it.
func (p *Problems) Refusal(w http.ResponseWriter, req *http.Request, err error) *model.Refusal {
	refusal, ok := errors.AsType[*model.Refusal](err)
	if !ok {
		refusal = &model.Refusal{Status: http.StatusServiceUnavailable, Detail: "the store is not available; send the same request again shortly"}
		if errors.Is(err, store.ErrBusy) {
			refusal = Overloaded
		}
		if req.Context().Err() == nil {
			p.logged.Do(func() { p.log.Error("answering 503", "route", req.Pattern, "error", err) })
		}
	}
	switch refusal.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	return refusal
}

// Write answers with an RFC 9457 problem.
func (p *Problems) Write(w http.ResponseWriter, req *http.Request, err error) {
	refusal := p.Refusal(w, req, err)
	w.Header().Set("Content-Type", "application/problem+json")
	Reply(w, refusal.Status, client.Problem{Title: http.StatusText(refusal.Status), Status: refusal.Status, Detail: refusal.Error(), Field: refusal.Field})
}
