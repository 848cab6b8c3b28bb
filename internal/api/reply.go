package api

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

// Replies can hold whatever a publisher or a receiver sent, so no content may fail them.
var encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true),
	json.Deterministic(true), json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, t time.Time) error {
		return enc.WriteToken(jsontext.String(t.UTC().Format(model.TimeLayout)))
	})))

var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
)

// Reply writes out as JSON, or as it is if it is a stored body.
func Reply(w http.ResponseWriter, status int, out any) {
	header := w.Header()
	switch out := out.(type) {
	case none:
		w.WriteHeader(status)
	case gateway.Body:
		// A stranger's bytes must never be shown as a page.
		header["Content-Type"], header["X-Content-Type-Options"] = jsonType, noSniff
		if !out.JSON {
			header.Set("Content-Type", "application/octet-stream")
		}
		header.Set("Content-Security-Policy", "sandbox")
		_, _ = w.Write(out.Bytes)
	default:
		if _, set := header["Content-Type"]; !set {
			header["Content-Type"] = jsonType
		}
		w.WriteHeader(status)
		_, _ = w.Write(append(Encode(out), '\n'))
	}
}

// Encode writes one of our own types as JSON.
func Encode(v any) []byte {
	text, err := json.Marshal(v, encoding)
	if err != nil {
		panic(err)
	}
	return text
}
