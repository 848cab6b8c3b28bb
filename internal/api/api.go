// Package api serves /v1: it turns HTTP into calls of the gateway, and describes itself in OpenAPI.
package api

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

// API is the set of /v1 routes.
type API struct {
	gateway *gateway.Gateway
	mux     *http.ServeMux
	log     *slog.Logger
	logged  rate.Sometimes
	spec    *huma.OpenAPI
}

// Register adds the API and its OpenAPI document to mux, and returns that document.
func Register(mux *http.ServeMux, g *gateway.Gateway, log *slog.Logger) *huma.OpenAPI {
	a := &API{gateway: g, mux: mux, log: log, logged: rate.Sometimes{Interval: time.Second}, spec: newSpec()}
	a.routes()
	mux.HandleFunc("GET /openapi.json", a.serveSpec)
	mux.HandleFunc("GET /metrics", a.serveMetrics)
	mux.HandleFunc("/", a.noRoute)
	return a.spec
}

// call is one authenticated request.
type call struct {
	context.Context
	who     *model.Token
	request *http.Request
	id      string // from the path
	body    []byte
	status  int // of the reply
}

// route is what is said of an operation, apart from its types.
type route struct {
	pattern string // such as "GET /v1/events"
	status  int
	name    string
	summary string
}

// none is the input of a route that takes none, and the output of one that answers 204.
type none struct{}

// handle adds a route. Its input is read from the query of a GET, and otherwise from
// the body, whatever the Content-Type says. The same types make its OpenAPI entry.
func handle[In, Out any](a *API, r route, do func(*call, In) (Out, error)) {

	describe[In, Out](a.spec, r)

	publishes := strings.HasPrefix(r.pattern, "POST /v1/events")
	limit := 256 << 10
	if publishes || strings.HasSuffix(r.pattern, "/test") {
		limit = a.gateway.MaxBody + 64<<10 // an event's data, and room for what goes with it
	}
	if strings.HasSuffix(r.pattern, "/batch") || strings.HasSuffix(r.pattern, "/plan") {
		limit = max(limit, gateway.MaxBatchBytes)
	}
	a.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, req *http.Request) {
		c := &call{Context: a.gateway.Tracer.Continue(req.Context(), req.Header), request: req, id: req.PathValue("id"), status: r.status}
		if !publishes { // which has deadlines of its own, and no time for another timer
			var cancel context.CancelFunc
			c.Context, cancel = context.WithTimeout(c.Context, time.Minute)
			defer cancel()
		}
		var in In
		var out Out
		err := a.read(w, c, limit, &in)
		if err == nil {
			out, err = do(c, in)
		}
		if err != nil {
			a.refuse(w, req, err)
			return
		}
		reply(w, c.status, out)
	})
}

// read authenticates first, so that a stranger's body is never read.
func (a *API) read(w http.ResponseWriter, c *call, limit int, in any) (err error) {
	req := c.request
	if c.who, err = a.authenticate(req); err != nil {
		return err
	}
	if req.Method == http.MethodGet || req.Method == http.MethodHead {
		return decodeQuery(req, in)
	}
	// A plan can decode to many times its text, so it is not read for one whom the gateway will refuse.
	if req.Pattern == "POST /v1/plan" && !gateway.RightsOf(c.who).Administer {
		return nil
	}
	// A filter that was put in the query and ignored would select everything.
	if req.URL.RawQuery != "" {
		return model.Invalid("", "%s takes no query parameters; put them in the JSON body", req.Pattern)
	}
	if c.body, err = ReadBody(w, req, limit); err != nil {
		return err
	}
	return model.Decode(c.body, in)
}

func (a *API) authenticate(req *http.Request) (*model.Token, error) {
	return a.gateway.Authenticate(req.Context(), BearerToken(req))
}

// BearerToken returns the token that a request came with, if any.
func BearerToken(req *http.Request) string {
	scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func (a *API) serveMetrics(w http.ResponseWriter, req *http.Request) {
	who, err := a.authenticate(req)
	if err == nil {
		err = a.gateway.MayScrape(who)
	}
	if err != nil {
		a.refuse(w, req, err)
		return
	}
	a.gateway.Metrics.Handler().ServeHTTP(w, req)
}

// ReadBody reads a body of up to limit bytes. Its error is a refusal.
func ReadBody(w http.ResponseWriter, req *http.Request, limit int) ([]byte, error) {
	var body []byte
	err := error(&http.MaxBytesError{})
	if size := req.ContentLength; size > 0 && size <= min(32<<10, int64(limit)) {
		body = make([]byte, size)
		_, err = io.ReadFull(req.Body, body)
	} else if size <= int64(limit) {
		// A claim of more is not believed: memory is spent only as the bytes arrive.
		body, err = io.ReadAll(http.MaxBytesReader(w, req.Body, int64(limit)))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, model.Refuse(http.StatusRequestEntityTooLarge, "", "the body is over %v; send less in one request, or for one large event raise --max-body", client.Size(limit))
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, model.Refuse(http.StatusRequestTimeout, "", "the body took too long to arrive; send it again")
	} else if err != nil {
		return nil, model.Refuse(http.StatusBadRequest, "", "the body was cut short; send it again")
	}
	return body, nil
}

// decodeQuery reads a query as a JSON object of strings, so that it meets the same rules as a body.
func decodeQuery(req *http.Request, in any) error {
	if err := req.ParseForm(); err != nil {
		return model.Refuse(http.StatusBadRequest, "", "the query cannot be read: %v; percent-encode its values", err)
	}
	fields := map[string]string{}
	for name, values := range req.Form {
		if len(values) > 1 {
			return model.Invalid(name, "is given twice; keep one")
		} else if values[0] != "" {
			fields[name] = values[0]
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return model.Refuse(http.StatusBadRequest, "", "the query is not UTF-8; percent-encode it as UTF-8")
	}
	return model.Decode(text, in)
}

// noRoute answers for a path that does not exist, or does not take this method.
func (a *API) noRoute(w http.ResponseWriter, req *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: req.URL}); pattern != req.Pattern {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		a.refuse(w, req, model.Refuse(http.StatusNotFound, "", "there is no such route; /openapi.json lists them all"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	a.refuse(w, req, model.Refuse(http.StatusMethodNotAllowed, "", "this route does not take that method; use %s", strings.Join(allowed, " or ")))
}
