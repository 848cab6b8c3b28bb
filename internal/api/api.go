// Package api serves /v1: it turns HTTP into calls of the gateway, and describes itself in OpenAPI.
package api

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

// API is the set of /v1 routes.
type API struct {
	Router
	spec *huma.OpenAPI
}

// Register adds the API and its OpenAPI document to mux, and returns that document.
func Register(mux *http.ServeMux, g *gateway.Gateway, log *slog.Logger) *huma.OpenAPI {
	a := &API{Router{mux, g, NewProblems(log).Write}, newSpec()}
	a.routes()
	mux.HandleFunc("GET /openapi.json", a.serveSpec)
	a.Handle("GET /metrics", http.StatusOK, false, a.serveMetrics)
	a.HandleRest("/openapi.json lists them all")
	return a.spec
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
// the body. The same types make its OpenAPI entry.
func handle[In, Out any](a *API, r route, do func(*Call, In) (Out, error)) {
	describe[In, Out](a.spec, r)
	publishes := strings.HasPrefix(r.pattern, "POST /v1/events")
	limit := a.BodyLimit(publishes || strings.HasSuffix(r.pattern, "/test"))
	if strings.HasSuffix(r.pattern, "/batch") || strings.HasSuffix(r.pattern, "/plan") {
		limit = max(limit, gateway.MaxBatchBytes)
	}
	a.Handle(r.pattern, r.status, publishes, func(w http.ResponseWriter, c *Call) error {
		var in In
		if err := c.read(w, limit, &in); err != nil {
			return err
		}
		out, err := do(c, in)
		if err == nil {
			Reply(w, c.Status, out)
		}
		return err
	})
}

func (c *Call) id() string { return c.Request.PathValue("id") }

func (c *Call) read(w http.ResponseWriter, limit int, in any) error {
	req := c.Request
	if req.Method == http.MethodGet || req.Method == http.MethodHead {
		return decodeQuery(req, in)
	}
	// A plan can decode to many times its text, so it is not read for one whom the gateway will refuse.
	if req.Pattern == "POST /v1/plan" && !gateway.RightsOf(c.Who).Administer {
		return nil
	}
	// A filter that was put in the query and ignored would select everything.
	if req.URL.RawQuery != "" {
		return model.Invalid("", "%s takes no query parameters; put them in the JSON body", req.Pattern)
	}
	return c.ReadBody(w, limit, in)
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

func (a *API) serveMetrics(w http.ResponseWriter, c *Call) error {
	err := a.Gateway.MayScrape(c.Who)
	if err == nil {
		a.Gateway.Metrics.Handler().ServeHTTP(w, c.Request)
	}
	return err
}
