package svix

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/model"
)

var jsonType = []string{"application/json"}

// encoded is a reply that is JSON already.
type encoded []byte

func reply(w http.ResponseWriter, status int, out any) {
	if status == http.StatusNoContent {
		w.WriteHeader(status)
		return
	}
	text, ok := out.(encoded)
	if !ok {
		text = api.Encode(out)
	}
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_, _ = w.Write(text)
}

var codes = map[int]string{
	http.StatusUnauthorized:       "authentication_failed",
	http.StatusForbidden:          "insufficient access",
	http.StatusNotFound:           "not_found",
	http.StatusConflict:           "conflict",
	http.StatusNotImplemented:     "not_implemented",
	http.StatusServiceUnavailable: "server_error",
}

// locations has where Svix's callers find the fields that the gateway names.
var locations = map[string]string{
	"type": "eventType", "data": "payload", "id": "uid", "alias": "uid", "schema": "schemas", "version": "schemas",
	"overlap": "gracePeriodSeconds", "expiresIn": "expiry", "contentType": "transformationsParams.headers",
	"idempotencyKey": "header.idempotency-key", "requestId": "header.idempotency-key",
	"cursor": "query.iterator", "channel": "query.channel", "types": "query.event_types",
}

// coded is a refusal that Svix has a code of its own for.
type coded struct {
	error
	code string
}

func (c coded) Unwrap() error { return c.error }

type violation struct {
	Location []string `json:"loc"`
	Message  string   `json:"msg"`
	Type     string   `json:"type"`
}

// refuse writes an error in Svix's form.
func (s *server) refuse(w http.ResponseWriter, req *http.Request, err error) {
	refusal := s.problems.Refusal(w, req, err)
	field := cmp.Or(locations[refusal.Field], refusal.Field)
	if refusal.Status == http.StatusUnprocessableEntity {
		location := strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) })
		if len(location) < 2 || location[0] != "query" && location[0] != "header" {
			location = append([]string{"body"}, location...)
		}
		reply(w, refusal.Status, map[string][]violation{"detail": {{location, refusal.Detail, "value_error"}}})
		return
	}
	special, _ := errors.AsType[coded](err)
	detail := refusal.Detail
	if field != "" && refusal.Status != http.StatusNotFound {
		detail = field + ": " + detail
	}
	reply(w, refusal.Status, map[string]string{"code": cmp.Or(special.code, codes[refusal.Status], "generic_error"), "detail": detail})
}

func notFound(noun, id string) error {
	return model.Refuse(http.StatusNotFound, "", "there is no %s %.80q that this token can reach", noun, id)
}

func isConflict(err error) bool {
	refusal, ok := errors.AsType[*model.Refusal](err)
	return ok && refusal.Status == http.StatusConflict
}

// unsupported is a field that we can honour only while it asks for nothing.
type unsupported struct{}

func (*unsupported) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	switch strings.Join(strings.Fields(string(value)), "") {
	case "null", "false", `""`, "[]":
		return nil
	}
	return model.Invalid(strings.ReplaceAll(string(dec.StackPointer())[1:], "/", "."), "is not supported by Surehook; leave it out")
}
