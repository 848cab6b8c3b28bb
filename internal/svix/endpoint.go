package svix

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/model"
)

// wireFormat sends a message as Svix does.
var wireFormat = client.EndpointOptions{Schemes: []client.Scheme{{Name: "svix"}}, Body: model.BodyData}

type endpointIn struct {
	URL          string            `json:"url"`
	UID          string            `json:"uid"`
	Description  string            `json:"description"`
	Disabled     bool              `json:"disabled"`
	Channels     []string          `json:"channels"`
	Metadata     map[string]string `json:"metadata"`
	Secret       string            `json:"secret"`
	Headers      map[string]string `json:"headers"`
	EventTypes   []string          `json:"eventTypes"`
	ThrottleRate *int              `json:"throttleRate"`

	// These are 1.x's. The version has no effect in Svix either.
	FilterTypes []string `json:"filterTypes"`
	RateLimit   *int     `json:"rateLimit"`
	Version     int      `json:"version"`
}

// endpointFields are those that an endpoint has in every reply.
type endpointFields struct {
	ID           string    `json:"id"`
	UID          string    `json:"uid,omitempty"`
	URL          string    `json:"url"`
	Description  string    `json:"description"`
	Disabled     bool      `json:"disabled"`
	Channels     []string  `json:"channels,omitempty"`
	EventTypes   []string  `json:"eventTypes,omitempty"`
	FilterTypes  []string  `json:"filterTypes,omitempty"`
	ThrottleRate int       `json:"throttleRate,omitzero"`
	RateLimit    int       `json:"rateLimit,omitzero"`
	Version      int       `json:"version"`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`
}

type endpointOut struct {
	endpointFields
	Metadata map[string]string `json:"metadata"`
}

func (c *call) showEndpoint(e client.Endpoint) endpointOut {
	out := endpointFields{ID: e.ID, UID: e.Alias, URL: e.URL, Description: e.Description, Disabled: e.Status == "disabled",
		Channels: e.Channels, FilterTypes: e.EventTypes, Version: 1, CreatedAt: e.CreatedAt, UpdatedAt: e.CreatedAt}
	if e.RateLimit != nil {
		out.RateLimit = int(math.Ceil(*e.RateLimit))
	}
	if !c.strict() {
		out.EventTypes, out.ThrottleRate = out.FilterTypes, out.RateLimit
	}
	return endpointOut{out, e.Metadata}
}

func (in endpointIn) spec() (client.EndpointSpec, error) {
	spec := client.EndpointSpec{URL: in.URL, Description: in.Description, EventTypes: in.EventTypes, Secret: in.Secret, Disabled: &in.Disabled,
		Labels: client.Labels{Alias: in.UID, Metadata: in.Metadata}, Routing: client.Routing{Channels: in.Channels}, EndpointOptions: wireFormat}
	if spec.Headers = in.Headers; spec.EventTypes == nil {
		spec.EventTypes = in.FilterTypes
	}
	if limit := cmp.Or(in.ThrottleRate, in.RateLimit); limit != nil {
		spec.RateLimit = new(float64(*limit))
	}
	// To us an empty list means all, which is the opposite of what it looks like.
	if spec.EventTypes != nil && len(spec.EventTypes) == 0 {
		return spec, model.Invalid("eventTypes", "cannot be empty; use null for all")
	} else if in.Channels != nil && len(in.Channels) == 0 {
		return spec, model.Invalid("channels", "cannot be empty; use null for all")
	}
	return spec, checkSecret("secret", in.Secret)
}

// findEndpoint finds one of the application's endpoints by its id or its uid.
func (c *call) findEndpoint(name string) (client.Endpoint, error) {
	e, err := c.g.Endpoint(c, c.Who, name)
	if err == nil && e.Tenant == c.app || err != nil && !model.IsNotFound(err) {
		return e, err
	}
	found, err := c.g.Endpoints(c, c.Who, client.EndpointQuery{Stream: client.Stream{Tenant: c.app}, Alias: name})
	if err != nil || len(found.Items) == 0 {
		return client.Endpoint{}, cmp.Or(err, notFound("endpoint", name))
	}
	return found.Items[0], nil
}

// onEndpoint hands a route the endpoint that its path names.
func onEndpoint[In, Out any](do func(*call, client.Endpoint, In) (Out, error)) func(*call, In) (Out, error) {
	return func(c *call, in In) (out Out, _ error) {
		e, err := c.findEndpoint(c.Request.PathValue("endpoint"))
		if err != nil {
			return out, err
		}
		return do(c, e, in)
	}
}

func listEndpoints(c *call, _ none) (list[endpointOut], error) {
	all, err := readAll(func(page client.Page) (client.List[client.Endpoint], error) {
		return c.g.Endpoints(c, c.Who, client.EndpointQuery{Stream: client.Stream{Tenant: c.app}, Page: page})
	})
	page := pageOf(all, c.query, descending, func(e client.Endpoint) string { return strconv.FormatInt(e.CreatedAt.UnixMilli(), 36) + "." + e.ID })
	return listOf(page, err, func(e client.Endpoint) (endpointOut, error) { return c.showEndpoint(e), nil })
}

func createEndpoint(c *call, in endpointIn) (endpointOut, error) {
	spec, err := in.spec()
	if err != nil {
		return endpointOut{}, err
	}
	spec.Tenant = c.app
	e, err := c.g.CreateEndpointOnce(c, c.Who, c.idempotencyKey(), spec)
	return c.showEndpoint(e), err
}

func getEndpoint(c *call, e client.Endpoint, _ none) (endpointOut, error) {
	return c.showEndpoint(e), nil
}

func putEndpoint(c *call, in endpointIn) (endpointOut, error) {
	name := c.Request.PathValue("endpoint")
	e, err := c.findEndpoint(name)
	if model.IsNotFound(err) {
		in.UID, c.Status = cmp.Or(in.UID, name), http.StatusCreated
		return createEndpoint(c, in)
	} else if err != nil {
		return endpointOut{}, err
	}
	if name != e.ID {
		in.UID = cmp.Or(in.UID, name) // or the same PUT again would make a second endpoint
	}
	return c.editEndpoint(e, in, func(...string) bool { return true })
}

func patchEndpoint(c *call, e client.Endpoint, in endpointIn) (endpointOut, error) {
	return c.editEndpoint(e, in, c.mentions)
}

// editEndpoint sets the fields that are meant. What Svix has no field for, such as the retry policy, stays.
func (c *call) editEndpoint(e client.Endpoint, in endpointIn, meant func(...string) bool) (endpointOut, error) {
	spec, err := in.spec()
	if err != nil {
		return endpointOut{}, err
	}
	patch := map[string]any{}
	set := func(ours string, value any, theirs ...string) {
		if meant(theirs...) {
			patch[ours] = value
		}
	}
	set("url", spec.URL, "url")
	set("alias", spec.Alias, "uid")
	set("description", spec.Description, "description")
	set("disabled", spec.Disabled, "disabled")
	set("channels", spec.Channels, "channels")
	set("metadata", spec.Metadata, "metadata")
	set("secret", spec.Secret, "secret")
	set("eventTypes", spec.EventTypes, "eventTypes", "filterTypes")
	set("rateLimit", spec.RateLimit, "throttleRate", "rateLimit")
	if in.Headers != nil {
		patch["headers"] = in.Headers
	}
	e, err = c.g.PatchEndpoint(c, c.Who, e.ID, api.Encode(patch))
	return c.showEndpoint(e), err
}

func removeEndpoint(c *call, e client.Endpoint, _ none) (none, error) {
	return none{}, c.g.RemoveEndpoint(c, c.Who, e.ID)
}
