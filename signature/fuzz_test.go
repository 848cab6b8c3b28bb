package signature_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/surehook/surehook/signature"
)

// A described scheme and its secret are refused by field, or else verify what they sign and nothing else.
func FuzzScheme(f *testing.F) {
	for _, text := range []string{
		`{"header":"X-S"}`, `{"name":"stripe"}`, `{"name":"sendgrid"}`, `{"header":"X-S","algorithm":"ed25519","encoding":"base64"}`,
		`{"header":"X-S","prefix":"v1=","separator":",","timestampItem":"t","content":"{ts}.{ body }"}`,
		`{"header":"X-S","keyForm":"base64","idHeader":"X-I","timestampHeader":"X-T","timestampUnit":"rfc3339","content":"{id}{ts}{url}{method}{body}"}`,
	} {
		f.Add(text, oldSecret)
		f.Add(text, signingKey)
	}
	f.Fuzz(func(t *testing.T, text, secret string) {
		var scheme signature.Scheme
		if json.Unmarshal([]byte(text), &scheme) != nil {
			return
		}
		if _, err := signature.NewVerifier(scheme, secret); err != nil && !errors.As(err, new(*signature.FieldError)) {
			t.Fatalf("got %v", err)
		}
		signing, verifying, err := signature.NewKeys(scheme)
		if err != nil || scheme.Header == "" { // a provider may need a body of its own form
			return
		}
		req, err := signature.SignRequest(scheme, signing, signature.Message{URL: "https://example.com/a", Body: []byte(`{"id":"1"}`)})
		verifier, refusal := signature.NewVerifier(scheme, verifying)
		if err != nil || refusal != nil {
			t.Fatal(err, refusal)
		}
		if _, err := verifier.Verify(req); err != nil {
			t.Fatalf("%v, for %v", err, req.Header)
		}
		req.Body = []byte(`{"id":"2"}`)
		if _, err := verifier.Verify(req); !errors.Is(err, signature.ErrMismatch) {
			t.Errorf("another body gives %v", err)
		}
	})
}

// FuzzSignedBody reaches what is parsed only once a signature holds.
func FuzzSignedBody(f *testing.F) {
	const url = "https://example.com/in?a=1"
	providers, now := signature.Providers(), time.Unix(1_800_000_000, 0)
	keys, receivers := make([]string, len(providers)), make([]*signature.Receiver, len(providers))
	for i, p := range providers {
		signing, verifying, err := signature.NewKeys(named(p.Name))
		sample, refusal := signature.Sample(p.Name, signing, url, now)
		if err != nil || refusal != nil {
			f.Fatal(err, refusal)
		}
		keys[i], receivers[i] = signing, newReceiver(f, signature.Source{Scheme: named(p.Name), Secrets: []string{verifying}})
		f.Add(uint8(i), sample.Header.Get("Content-Type"), sample.Body)
		f.Add(uint8(i), "multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=\"id\"\r\n\r\n1\r\n--b--\r\n"))
	}
	f.Fuzz(func(t *testing.T, which uint8, contentType string, body []byte) {
		i := int(which) % len(providers)
		req, err := signature.SignRequest(named(providers[i].Name), keys[i], signature.Message{Time: now, URL: url, Header: http.Header{"Content-Type": {contentType}}, Body: body})
		if err != nil {
			return
		}
		w, err := receivers[i].Receive(req)
		switch {
		case isRefusal(err) && receivers[i].Explain(req) == "":
			t.Errorf("%s does not explain %v", providers[i].Name, err)
		case err != nil && !isRefusal(err) && !errors.Is(err, signature.ErrUnreadable):
			t.Errorf("%s gives %v", providers[i].Name, err)
		case len(w.Key) > 256 || !utf8.ValidString(w.Key) || w.Key != "" && w.Key == w.ReplayKey:
			t.Errorf("%s gives the key %q", providers[i].Name, w.Key)
		}
	})
}
