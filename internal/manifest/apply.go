package manifest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// maxEntry is the most that the API takes in one PUT.
const maxEntry = 256 << 10

// Plan checks the whole file against the server, and says what applying it would change.
func (f *File) Plan(ctx context.Context, api *client.Client, prune bool) (plan client.Plan, err error) {
	stored, err := current(ctx, api)
	if err == nil {
		err = f.keepHidden(stored)
	}
	if err == nil {
		plan, err = api.Plan(ctx, f.Configuration)
	}
	if err != nil {
		return plan, f.locate(err)
	}
	for _, change := range plan.Changes {
		if _, spec := f.target(change); len(model.JSONText(spec)) >= maxEntry {
			return plan, f.locate(model.Invalid(change.Section+"."+change.ID, "is over %v; shorten it", client.Size(maxEntry)))
		}
	}
	if !prune {
		return plan, nil
	}
	removals, err := f.removals(stored)
	plan.Changes = append(plan.Changes, removals...)
	return plan, f.locate(err)
}

func (f *File) removals(stored client.Configuration) ([]client.Change, error) {
	delete(stored.Tenants, model.DefaultTenant)
	const erases = "erases all of its events, pending ones and dead letters too"
	changes := slices.Concat(
		missing("endpoints", stored.Endpoints, f.Endpoints, "cancels its pending deliveries"),
		missing("sources", stored.Sources, f.Sources, erases),
		missing("tenants", stored.Tenants, f.Tenants, erases+", and revokes its tokens"),
		missing("eventTypes", stored.EventTypes, f.EventTypes, ""),
	)
	removed := map[string]bool{}
	for _, change := range changes {
		removed[change.Section+"."+change.ID] = true
	}
	for _, id := range slices.Sorted(maps.Keys(f.Endpoints)) {
		for field, owner := range map[string]string{"tenant": f.Endpoints[id].Tenant, "source": f.Endpoints[id].Source} {
			if removed[field+"s."+owner] {
				return nil, model.Invalid("endpoints."+id+"."+field, "--prune would remove %s, and this endpoint with it; list it under %ss", owner, field)
			}
		}
	}
	return changes, nil
}

func missing[Spec any](section string, stored, wanted map[string]Spec, warning string) (changes []client.Change) {
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		if _, ok := wanted[id]; !ok {
			changes = append(changes, client.Change{Action: "remove", Section: section, ID: id, Warning: warning})
		}
	}
	return changes
}

// Apply makes the changes of a plan, in order.
func (f *File) Apply(ctx context.Context, api *client.Client, plan client.Plan) error {
	for i, change := range plan.Changes {
		method := http.MethodPut
		path, spec := f.target(change)
		if change.Action == "remove" {
			method, spec = http.MethodDelete, nil
		}
		if err := api.Do(ctx, method, path, spec, nil); err != nil {
			return fmt.Errorf("stopped after %d of %d changes, at %s %s: %w; apply the file again for the rest", i, len(plan.Changes), method, path, err)
		}
	}
	return nil
}

func (f *File) target(change client.Change) (path string, spec any) {
	switch id := change.ID; change.Section {
	case "eventTypes":
		return "/v1/event-types/" + id, f.EventTypes[id]
	case "tenants":
		return "/v1/tenants/" + id, f.Tenants[id]
	case "sources":
		return "/v1/sources/" + id, f.Sources[id]
	case "endpoints":
		return "/v1/endpoints/" + id, f.Endpoints[id]
	default:
		return "/v1/settings", f.Settings
	}
}
