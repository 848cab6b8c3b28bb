package api

import (
	"context"
	"net/http"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

func (a *API) routes() {
	g := a.Gateway
	handle(a, route{"POST /v1/events", 202, "publish", "Publish an event. A duplicate gives 200."}, a.publish)
	handle(a, route{"POST /v1/events/batch", 202, "publishBatch", "Publish events in order, all or nothing"}, a.publishBatch)
	handle(a, route{"GET /v1/events", 200, "listEvents", "List events"}, withInput(g.Events))
	handle(a, route{"GET /v1/events/{id}", 200, "getEvent", "Get an event"}, withID(g.Event))
	handle(a, route{"GET /v1/events/{id}/body", 200, "getEventBody", "Get an event's exact bytes"}, withID(g.EventBody))
	handle(a, route{"DELETE /v1/events/{id}/body", 204, "eraseEventBody", "Erase an event's body for good"}, removes(g.EraseBody))

	handle(a, route{"GET /v1/tenants", 200, "listTenants", "List tenants"}, withInput(g.Tenants))
	handle(a, route{"POST /v1/tenants", 201, "createTenant", "Create a tenant; 409 if it exists"}, withInput(g.CreateTenant))
	handle(a, route{"PUT /v1/tenants/{id}", 200, "putTenant", "Replace a tenant, or create it with 201"}, puts(g.PutTenant))
	handle(a, route{"GET /v1/tenants/{id}", 200, "getTenant", "Get a tenant"}, withID(g.Tenant))
	handle(a, route{"POST /v1/tenants/{id}/portal", 201, "createPortalLink", "Make a link to the tenant's portal"}, withBoth(g.PortalLink))
	handle(a, route{"DELETE /v1/tenants/{id}", 204, "removeTenant", "Erase a tenant with its endpoints, tokens and events"}, removes(g.RemoveTenant))

	handle(a, route{"GET /v1/providers", 200, "listProviders", "List the providers that a source can verify"}, plain(g.Providers))
	handle(a, route{"GET /v1/sources", 200, "listSources", "List sources"}, withInput(g.Sources))
	handle(a, route{"PUT /v1/sources/{id}", 200, "putSource", "Replace a source, or create it with 201"}, puts(g.PutSource))
	handle(a, route{"GET /v1/sources/{id}", 200, "getSource", "Get a source"}, withID(g.Source))
	handle(a, route{"DELETE /v1/sources/{id}", 204, "removeSource", "Erase a source with its endpoints and events"}, removes(g.RemoveSource))
	handle(a, route{"GET /v1/sources/{id}/rejections", 200, "listRejections", "See what this node has refused"}, withID(g.Rejections))
	handle(a, route{"GET /v1/sources/{id}/secrets", 200, "listSourceSecrets", "See how each secret is used, and which can go"}, withID(g.SourceSecrets))
	handle(a, route{"POST /v1/sources/{id}/secrets", 201, "rotateSourceSecret", "Add a secret; the older ones still verify"}, withBoth(g.RotateSourceSecret))
	handle(a, route{"DELETE /v1/sources/{id}/secrets/{secretId}", 204, "revokeSourceSecret", "Revoke a secret at once"}, revokes(g.RevokeSourceSecret))

	handle(a, route{"POST /v1/endpoints", 201, "createEndpoint", "Create an endpoint, once for each Idempotency-Key"}, a.createEndpoint)
	handle(a, route{"GET /v1/endpoints", 200, "listEndpoints", "List endpoints"}, withInput(g.Endpoints))
	handle(a, route{"GET /v1/endpoints/{id}", 200, "getEndpoint", "Get an endpoint with its health"}, withID(g.Endpoint))
	handle(a, route{"PUT /v1/endpoints/{id}", 200, "putEndpoint", "Replace an endpoint, or create it with 201"}, a.putEndpoint)
	handle(a, route{"PATCH /v1/endpoints/{id}", 200, "patchEndpoint", "Change the given fields; null goes back to the default"}, a.patchEndpoint)
	handle(a, route{"DELETE /v1/endpoints/{id}", 204, "removeEndpoint", "Remove an endpoint and cancel what is pending"}, removes(g.RemoveEndpoint))
	handle(a, route{"GET /v1/endpoints/{id}/counts", 200, "countDeliveries", "Count its deliveries by status"}, withBoth(g.DeliveryCounts))
	handle(a, route{"POST /v1/endpoints/{id}/pause", 200, "pauseEndpoint", "Stop sending, and keep queueing"}, withID(g.Pause))
	handle(a, route{"POST /v1/endpoints/{id}/resume", 200, "resumeEndpoint", "Send again after a pause or a disabling"}, withID(g.Resume))
	handle(a, route{"POST /v1/endpoints/{id}/retry", 200, "retryEndpoint", "Make all that is pending due now"}, withID(g.RetryNow))
	handle(a, route{"POST /v1/endpoints/{id}/test", 202, "testEndpoint", "Send a test event to this endpoint alone"}, withBoth(g.TestEndpoint))
	handle(a, route{"POST /v1/endpoints/{id}/try", 200, "tryEndpoint", "Run a filter and a transform on a stored event, and send nothing"}, withBoth(g.TryRules))
	handle(a, route{"POST /v1/endpoints/{id}/backfill", 202, "backfillEndpoint", "Queue the stored events that this endpoint missed"}, withBoth(g.Backfill))
	handle(a, route{"POST /v1/endpoints/{id}/pull", 200, "pull", "Lease deliveries of a pull endpoint"}, withBoth(g.Pull))
	handle(a, route{"POST /v1/endpoints/{id}/ack", 200, "ack", "Complete leased deliveries"}, withBoth(g.Ack))
	handle(a, route{"POST /v1/endpoints/{id}/nack", 200, "nack", "Fail leased deliveries, to be retried"}, withBoth(g.Nack))
	handle(a, route{"GET /v1/endpoints/{id}/secrets", 200, "listSecrets", "Show the secrets that sign"}, withID(g.Secrets))
	handle(a, route{"POST /v1/endpoints/{id}/secrets", 201, "rotateSecret", "Rotate the secret"}, withBoth(g.RotateSecret))
	handle(a, route{"DELETE /v1/endpoints/{id}/secrets/{secretId}", 204, "revokeSecret", "Revoke a secret at once"}, revokes(g.RevokeSecret))

	handle(a, route{"GET /v1/deliveries", 200, "listDeliveries", "List deliveries; status=FAILED gives the dead letters"}, withInput(g.Deliveries))
	handle(a, route{"GET /v1/deliveries/{id}", 200, "getDelivery", "Get a delivery with its attempts"}, withID(g.Delivery))
	handle(a, route{"GET /v1/deliveries/{id}/body", 200, "getDeliveryBody", "Get the exact bytes that were sent"}, withID(g.DeliveryBody))
	handle(a, route{"POST /v1/deliveries/{id}/replay", 202, "replayDelivery", "Send a finished delivery again"}, withID(g.Replay))
	handle(a, route{"POST /v1/deliveries/{id}/cancel", 200, "cancelDelivery", "Give up a pending delivery or a dead letter"}, withID(g.Cancel))
	handle(a, route{"POST /v1/deliveries/replay", 202, "replayDeliveries", "Replay all that match a filter"}, withInput(g.ReplayAll))
	handle(a, route{"POST /v1/deliveries/discard", 202, "discardDeliveries", "Discard all that match a filter"}, withInput(g.DiscardAll))
	handle(a, route{"GET /v1/dead-letters", 200, "listDeadLetterGroups", "Count dead letters by endpoint and reason: the 100 largest groups"}, withInput(g.DeadLetterGroups))
	handle(a, route{"GET /v1/attempts", 200, "listAttempts", "List the attempts of an endpoint or an event"}, withInput(g.Attempts))
	handle(a, route{"GET /v1/attempts/{id}", 200, "getAttempt", "Get an attempt"}, withID(g.Attempt))
	handle(a, route{"DELETE /v1/attempts/{id}/reply", 204, "eraseReply", "Erase what the receiver answered"}, removes(g.EraseReply))
	handle(a, route{"GET /v1/jobs/{id}", 200, "getJob", "Follow a bulk replay, discard or backfill"}, withID(g.Job))
	handle(a, route{"DELETE /v1/jobs/{id}", 204, "stopJob", "Stop a bulk replay, discard or backfill"}, removes(g.StopJob))

	handle(a, route{"GET /v1/event-types", 200, "listEventTypes", "List the catalogue of event types"}, withInput(g.EventTypes))
	handle(a, route{"PUT /v1/event-types/{id}", 200, "putEventType", "Replace an event type, or create it with 201"}, puts(g.PutEventType))
	handle(a, route{"GET /v1/event-types/{id}", 200, "getEventType", "Get an event type"}, withID(g.EventType))
	handle(a, route{"DELETE /v1/event-types/{id}", 204, "removeEventType", "Remove an event type"}, removes(g.RemoveEventType))

	handle(a, route{"POST /v1/tokens", 201, "createToken", "Create a token"}, withInput(g.CreateToken))
	handle(a, route{"GET /v1/tokens", 200, "listTokens", "List tokens"}, withInput(g.Tokens))
	handle(a, route{"DELETE /v1/tokens/{id}", 204, "revokeToken", "Revoke a token"}, removes(g.RevokeToken))
	handle(a, route{"GET /v1/audit", 200, "listAudit", "List what tokens have done"}, withInput(g.AuditLog))
	handle(a, route{"GET /v1/status", 200, "getStatus", "Count what is pending, dead or unhealthy"}, plain(g.Summary))
	handle(a, route{"GET /v1/stats", 200, "getStats", "Count events and attempts over time"}, withInput(g.Stats))
	handle(a, route{"POST /v1/sign-in-links", 201, "createSignInLink", "Make a link that signs in to the dashboard once"}, plain(g.SignInLink))
	handle(a, route{"GET /v1/nodes", 200, "listNodes", "List the nodes, with the slots that each holds"}, plain(g.Nodes))
	handle(a, route{"GET /v1/settings", 200, "getSettings", "Get the settings"}, plain(g.Settings))
	handle(a, route{"PUT /v1/settings", 200, "putSettings", "Replace the settings"}, withInput(g.PutSettings))
	handle(a, route{"POST /v1/plan", 200, "plan", "Check a whole configuration and say what it would change; write nothing"}, withInput(g.Plan))
}

// Most operations have one of these shapes, and need no handler of their own.

func plain[Out any](op func(context.Context, *model.Token) (Out, error)) func(*Call, none) (Out, error) {
	return func(c *Call, _ none) (Out, error) { return op(c, c.Who) }
}

func withInput[In, Out any](op func(context.Context, *model.Token, In) (Out, error)) func(*Call, In) (Out, error) {
	return func(c *Call, in In) (Out, error) { return op(c, c.Who, in) }
}

func withID[Out any](op func(context.Context, *model.Token, string) (Out, error)) func(*Call, none) (Out, error) {
	return func(c *Call, _ none) (Out, error) { return op(c, c.Who, c.id()) }
}

func withBoth[In, Out any](op func(context.Context, *model.Token, string, In) (Out, error)) func(*Call, In) (Out, error) {
	return func(c *Call, in In) (Out, error) { return op(c, c.Who, c.id(), in) }
}

func removes(op func(context.Context, *model.Token, string) error) func(*Call, none) (none, error) {
	return func(c *Call, _ none) (none, error) { return none{}, op(c, c.Who, c.id()) }
}

func revokes(op func(context.Context, *model.Token, string, string) error) func(*Call, none) (none, error) {
	return func(c *Call, _ none) (none, error) {
		return none{}, op(c, c.Who, c.id(), c.Request.PathValue("secretId"))
	}
}

func puts[In, Out any](op func(context.Context, *model.Token, string, In) (Out, bool, error)) func(*Call, In) (Out, error) {
	return func(c *Call, in In) (Out, error) {
		out, created, err := op(c, c.Who, c.id(), in)
		if created {
			c.Status = http.StatusCreated
		}
		return out, err
	}
}

func (a *API) publish(c *Call, p client.Publication) (client.Receipt, error) {
	if key := c.Request.Header.Get("Idempotency-Key"); p.IdempotencyKey == "" {
		p.IdempotencyKey = key
	} else if key != "" && key != p.IdempotencyKey {
		return client.Receipt{}, model.Invalid("idempotencyKey", "differs from the Idempotency-Key header; send one of them")
	}
	receipt, err := a.Gateway.Publish(c, c.Who, p)
	if receipt.Status == client.Duplicate {
		c.Status = http.StatusOK
	}
	return receipt, err
}

func (a *API) publishBatch(c *Call, batch client.Batch) (client.BatchReceipt, error) {
	// Ignoring the header would let a retried batch in twice.
	if c.Request.Header.Get("Idempotency-Key") != "" {
		return client.BatchReceipt{}, model.Invalid("Idempotency-Key", "a batch takes no such header; give each event its own idempotencyKey")
	}
	return a.Gateway.PublishBatch(c, c.Who, batch)
}

func (a *API) createEndpoint(c *Call, spec client.EndpointSpec) (client.Endpoint, error) {
	return a.Gateway.CreateEndpointOnce(c, c.Who, c.Request.Header.Get("Idempotency-Key"), spec)
}

func (a *API) putEndpoint(c *Call, spec client.EndpointSpec) (client.Endpoint, error) {
	endpoint, err := a.Gateway.PutEndpoint(c, c.Who, c.id(), spec)
	if endpoint.Secret != "" {
		c.Status = http.StatusCreated
	}
	return endpoint, err
}

func (a *API) patchEndpoint(c *Call, _ client.EndpointSpec) (client.Endpoint, error) {
	return a.Gateway.PatchEndpoint(c, c.Who, c.id(), c.Body)
}
