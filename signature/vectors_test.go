package signature_test

import (
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surehook/surehook/signature"
)

type vector struct {
	Provider, Name, Secret, Method, URL string

	Now         int64
	Headers     map[string]string
	Body        []byte `json:"body_base64"`
	Valid       bool
	ID          string `json:"event_id"`
	Type        string `json:"event_type"`
	CheckedWith string `json:"checked_with"`
}

func (v vector) request() signature.Request {
	h := http.Header{}
	for name, value := range v.Headers {
		h.Set(name, value)
	}
	return signature.Request{Method: v.Method, URL: v.URL, Header: h, Body: v.Body, Now: time.Unix(v.Now, 0)}
}

func (v vector) account(t failer) account {
	r := newReceiver(t, signature.Source{Scheme: named(v.Provider), Secrets: []string{v.Secret}})
	return account{r, t, named(v.Provider), v.Secret}
}

func readVectors(t failer) (vectors []vector) {
	text, err := os.ReadFile("testdata/vectors.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil {
		t.Fatal(err)
	}
	return vectors
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		t.Run(v.Provider+"/"+v.Name, func(t *testing.T) {
			a := v.account(t)
			w, err := a.Receive(v.request())
			if !v.Valid {
				if !isRefusal(err) || a.Explain(v.request()) == "" {
					t.Fatalf("got %+v, %v", w, err)
				}
				return
			}
			if err != nil || w.ID != v.ID || w.Type != v.Type || w.Handshake {
				t.Fatalf("got %+v, %v, want id %q and type %q", w, err, v.ID, v.Type)
			}
			checkResigning(t, a, v.request())
		})
	}
}

func TestEveryProviderHasVectors(t *testing.T) {
	vectors := readVectors(t)
	for _, p := range signature.Providers() {
		_, library, _ := strings.Cut(p.Checked, " ")
		covered := slices.ContainsFunc(vectors, func(v vector) bool {
			return v.Provider == p.Name && strings.HasSuffix(v.CheckedWith, library)
		})
		if !covered && !slices.Contains(ownSchemes, p.Name) {
			t.Errorf("%s has no vector checked with %q", p.Name, p.Checked)
		}
	}
}

// FuzzReceive changes one header, the URL and the body of a vector.
func FuzzReceive(f *testing.F) {
	vectors := slices.DeleteFunc(readVectors(f), func(v vector) bool { return !v.Valid })
	accounts := make([]account, len(vectors))
	for i, v := range vectors {
		accounts[i] = v.account(f)
		s, _ := signature.Lookup(v.Provider)
		f.Add(uint8(i), s.Header, v.request().Header.Get(s.Header), v.URL, v.Body)
	}
	f.Fuzz(func(t *testing.T, which uint8, name, value, url string, body []byte) {
		i := int(which) % len(vectors)
		req, a := vectors[i].request(), accounts[i]
		req.Header.Set(name, value)
		req.URL, req.Body = url, body
		w, err := a.Receive(req)
		switch p := a.Provider(); {
		case err != nil && !isRefusal(err) && !strings.Contains(err.Error(), "eventId") && !strings.Contains(err.Error(), "eventType"):
			t.Errorf("got %v", err)
		case err != nil || w.Handshake:
		case len(w.Key) > 256:
			t.Errorf("got the key %q", w.Key)
		case !slices.ContainsFunc(vectors, func(v vector) bool { // it may have become another one
			sameBody := string(body) == string(v.Body) || p.Name == "twilio" // a form has many spellings
			return v.Provider == p.Name && (sameBody || !p.SignsBody) && (w.ID == v.ID || !p.SignsID)
		}):
			t.Errorf("%s accepts a body or an id that was never signed", p.Name)
		}
	})
}
