package gateway

import (
	"context"
	"net/http"
	"reflect"
	"regexp"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// maxPortalEndpoints is how many endpoints a tenant can have before its portal may add no more.
const maxPortalEndpoints = 50

var errPausedByOperator = model.Refuse(http.StatusForbidden, "", "we have paused this endpoint, and its events are kept meanwhile; ask us to resume it")

// guardAdvice is a refusal of the address guard, with its remedy for the operator.
var guardAdvice = regexp.MustCompile(`(\S+ is not a public address|\S+ is not the address of one host|\S+ is a link-local|plain HTTP is refused).*`)

// reword fits an error to its reader. A customer can set no flag, and is not to learn
// what a name resolves to inside the operator's network.
func reword(who *model.Token, text string) string {
	if who.Role != client.RolePortal {
		return text
	}
	return guardAdvice.ReplaceAllString(text, "webhooks go only to public addresses, over HTTPS; use a public https:// URL")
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
