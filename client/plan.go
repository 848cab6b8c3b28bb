package client

import "context"

// Configuration is what `surehook apply` reads and `surehook export` writes. The keys are ids.
type Configuration struct {
	Settings   *Settings                `json:"settings,omitzero" doc:"Left out, they stay as they are."`
	EventTypes map[string]EventTypeSpec `json:"eventTypes,omitempty"`
	Tenants    map[string]TenantSpec    `json:"tenants,omitempty"`
	Sources    map[string]SourceSpec    `json:"sources,omitempty"`
	Endpoints  map[string]EndpointSpec  `json:"endpoints,omitempty"`
}

// Plan is what it takes to reach a Configuration.
type Plan struct {
	Changes []Change `json:"changes" doc:"In the order in which to make them."`
}

// Change is a step of a Plan.
type Change struct {
	Action  string        `json:"action" enum:"create,update,remove"`
	Section string        `json:"section" enum:"settings,eventTypes,tenants,sources,endpoints"`
	ID      string        `json:"id,omitempty"`
	Fields  []FieldChange `json:"fields,omitempty"`
	Warning string        `json:"warning,omitempty"`
}

// FieldChange is a value before and after a Change, as JSON text. Secrets are [hidden], and of a URL there is only the origin.
type FieldChange struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Plan checks a whole configuration and says what it would change. It writes nothing.
func (c *Client) Plan(ctx context.Context, want Configuration) (Plan, error) {
	return call[Plan](ctx, c, at("POST /v1/plan").repeatable(), want)
}
