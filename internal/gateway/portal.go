package gateway

import (
	"context"
	"net/http"
	"reflect"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// maxPortalEndpoints is how many endpoints a tenant can have before its portal may add no more.
const maxPortalEndpoints = 50

var errPausedByOperator = model.Refuse(http.StatusForbidden, "", "we have paused this endpoint, and its events are kept meanwhile; ask us to resume it")

// reword fits an error to its reader.
func reword(who *model.Token, text string) string {
	if who.Role == client.RolePortal {
		return egress.ForCustomers(text)
	}
	return text
}

// checkPortalEdit lets a customer set only what is theirs to choose. The rest is the operator's.
func checkPortalEdit(ctx context.Context, c *store.Change, e *model.Endpoint, spec client.EndpointSpec) error {
	was := e.Spec()
	if e.Key == 0 {
		if count, err := c.CountEndpoints(ctx, e.Stream); err != nil {
			return err
		} else if count >= maxPortalEndpoints {
			return model.Conflict("there are %d endpoints already; remove one first", maxPortalEndpoints)
		}
	}
	was.URL, was.EventTypes, was.Headers, was.Filter, was.Transform = spec.URL, spec.EventTypes, spec.Headers, spec.Filter, spec.Transform
	was.Secret, was.Stream = spec.Secret, spec.Stream
	if spec.Disabled != nil && !*spec.Disabled { // as Resume does
		was.Disabled = spec.Disabled
	}
	if len(was.Channels)+len(spec.Channels)+len(was.Metadata)+len(spec.Metadata) == 0 { // empty and nil are alike
		was.Channels, was.Metadata = spec.Channels, spec.Metadata
	}
	if !reflect.DeepEqual(was, spec) {
		return model.Refuse(http.StatusForbidden, "", "in the portal you can set only url, eventTypes, headers, filter, transform and secret; ask us for anything else")
	}
	return nil
}
