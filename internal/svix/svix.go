// Package svix serves Svix's API under /api/v1. It only translates: what is stored,
// and who may do what, is the gateway's business.
package svix

import (
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/gateway"
)

const prefix = "/api/v1"

type server struct {
	api.Router
	problems *api.Problems
}

// Register adds the API to mux.
func Register(mux *http.ServeMux, g *gateway.Gateway, log *slog.Logger) {
	s := &server{problems: api.NewProblems(log)}
	s.Router = api.Router{Mux: http.NewServeMux(), Gateway: g, Refuse: s.refuse}
	s.routes()
	s.HandleRest("docs/svix.md lists those of Svix that Surehook has")
	mux.Handle(prefix, s)
	mux.Handle(prefix+"/", s)
}

func (s *server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	// Older SDKs end every path with a slash.
	req.URL.Path, req.URL.RawPath = strings.TrimSuffix(req.URL.Path, "/"), strings.TrimSuffix(req.URL.RawPath, "/")
	s.Mux.ServeHTTP(w, req)
}

type call struct {
	*api.Call
	g     *gateway.Gateway
	app   string // from the path
	query query
}

// none is the input of a route that takes none, and the output of one that has no body.
type none struct{}

// handle adds a route, with the status of its success and the query parameters that it takes.
func handle[In, Out any](s *server, pattern string, status int, parameters string, do func(*call, In) (Out, error)) {
	publishes, allowed := pattern == "POST /app/{app}/msg", strings.Fields(parameters)
	s.Handle(strings.Replace(pattern, "/", prefix+"/", 1), status, publishes, func(w http.ResponseWriter, request *api.Call) error {
		c := &call{Call: request, g: s.Gateway, app: request.Request.PathValue("app")}
		if err := c.query.parse(c.Request.URL.RawQuery, allowed); err != nil {
			return err
		}
		var in In
		if err := c.ReadBody(w, s.BodyLimit(publishes), &in); err != nil {
			return err
		}
		out, err := do(c, in)
		if err == nil {
			reply(w, c.Status, out)
		}
		return err
	})
}

// mentions reports whether the body has one of these fields, even as null.
func (c *call) mentions(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return gjson.GetBytes(c.Body, field).Exists() })
}

func (c *call) idempotencyKey() string { return c.Request.Header.Get("Idempotency-Key") }

// retried reports whether an SDK is sending this request again, by itself.
func (c *call) retried() bool {
	count := c.Request.Header.Get("Svix-Retry-Count")
	return count != "" && count != "0"
}

var strictAgent = regexp.MustCompile(`^svix-libs/1\.[1-5]?\d\.[^/]*/go`)

// strict reports whether the caller is a Go SDK before 1.60, which may fail on a field that is newer than itself.
func (c *call) strict() bool { return strictAgent.MatchString(c.Request.UserAgent()) }
