package svix

import (
	"net/http"

	"github.com/surehook/surehook/internal/model"
)

func (s *server) routes() {
	const (
		app      = "/app/{app}"
		endpoint = app + "/endpoint/{endpoint}"
		message  = app + "/msg/{message}"

		paging     = "limit iterator "
		messages   = paging + "before after channel event_types with_content "
		deliveries = messages + "status expanded_statuses "
		attempts   = deliveries + "status_code_class with_msg "
	)
	s.Mux.HandleFunc("GET "+prefix+"/health", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })

	handle(s, "GET /app", 200, paging+"order", listApps)
	handle(s, "POST /app", 201, "get_if_exists", createApp)
	handle(s, "GET "+app, 200, "", getApp)
	handle(s, "PUT "+app, 200, "", putApp)
	handle(s, "PATCH "+app, 200, "", patchApp)
	handle(s, "DELETE "+app, 204, "", removeApp)
	handle(s, "POST /auth/app-portal-access/{app}", 200, "", openPortal)
	handle(s, "POST /auth/dashboard-access/{app}", 200, "", openPortal)

	handle(s, "GET "+app+"/endpoint", 200, paging+"order", listEndpoints)
	handle(s, "POST "+app+"/endpoint", 201, "", createEndpoint)
	handle(s, "GET "+endpoint, 200, "", onEndpoint(getEndpoint))
	handle(s, "PUT "+endpoint, 200, "", putEndpoint)
	handle(s, "PATCH "+endpoint, 200, "", onEndpoint(patchEndpoint))
	handle(s, "DELETE "+endpoint, 204, "", onEndpoint(removeEndpoint))
	handle(s, "GET "+endpoint+"/secret", 200, "", onEndpoint(getSecret))
	handle(s, "POST "+endpoint+"/secret/rotate", 204, "", onEndpoint(rotateSecret))
	handle(s, "GET "+endpoint+"/headers", 200, "", onEndpoint(getHeaders))
	handle(s, "PUT "+endpoint+"/headers", 204, "", onEndpoint(putHeaders))
	handle(s, "PATCH "+endpoint+"/headers", 204, "", onEndpoint(patchHeaders))
	handle(s, "GET "+endpoint+"/stats", 200, "since until", onEndpoint(getStats))
	handle(s, "POST "+endpoint+"/send-example", 202, "", onEndpoint(sendExample))
	handle(s, "POST "+endpoint+"/recover", 202, "", onEndpoint(recoverFailed))
	handle(s, "POST "+endpoint+"/replay-missing", 202, "", onEndpoint(replayMissing))

	handle(s, "POST "+app+"/msg", 202, "with_content", createMessage)
	handle(s, "GET "+app+"/msg", 200, messages, listMessages)
	handle(s, "GET "+message, 200, "with_content", onMessage(getMessage))
	handle(s, "DELETE "+message+"/content", 204, "", onMessage(eraseMessage))

	handle(s, "GET "+endpoint+"/msg", 200, deliveries, onEndpoint(listEndpointMessages))
	handle(s, "GET "+message+"/endpoint", 200, paging+"expanded_statuses", onMessage(listDestinations))
	handle(s, "POST "+message+"/endpoint/{endpoint}/resend", 202, "", onMessage(resend))
	handle(s, "GET "+app+"/attempt/endpoint/{endpoint}", 200, attempts, onEndpoint(listEndpointAttempts))
	handle(s, "GET "+app+"/attempt/msg/{message}", 200, attempts+"endpoint_id", onMessage(listMessageAttempts))
	handle(s, "GET "+message+"/endpoint/{endpoint}/attempt", 200, attempts, onMessage(listMessageAttempts))
	handle(s, "GET "+message+"/attempt", 200, attempts+"endpoint_id", onMessage(listMessageAttempts))
	handle(s, "GET "+message+"/attempt/{attempt}", 200, "expanded_statuses", onMessage(getAttempt))
	handle(s, "DELETE "+message+"/attempt/{attempt}/content", 204, "", onMessage(eraseAttempt))

	handle(s, "GET /event-type", 200, paging+"order include_archived with_content", listEventTypes)
	handle(s, "POST /event-type", 201, "", createEventType)
	handle(s, "GET /event-type/{name}", 200, "", getEventType)
	handle(s, "PUT /event-type/{name}", 200, "", putEventType)
	handle(s, "PATCH /event-type/{name}", 200, "", patchEventType)
	handle(s, "DELETE /event-type/{name}", 204, "expunge", removeEventType)

	for path, instead := range map[string]string{
		"/auth/logout":               "a portal link ends at its expiry, or when the token that made it is revoked",
		"/auth/app/{app}/expire-all": "revoke the token that made the links",
		"/background-task/{id}":      "use GET /v1/jobs/{id}",
		"/event-type/import/openapi": "create each event type, or use surehook apply",
		endpoint + "/bulk-replay":    "use POST /v1/deliveries/replay",
		endpoint + "/transformation": "set the endpoint's transform, in CEL, with PATCH /v1/endpoints/{id}",
	} {
		s.Mux.HandleFunc(prefix+path, func(w http.ResponseWriter, req *http.Request) {
			s.refuse(w, req, model.Refuse(http.StatusNotImplemented, "", "Surehook does not support this call; %s", instead))
		})
	}
}
