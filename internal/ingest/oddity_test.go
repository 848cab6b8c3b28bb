package ingest_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
	"github.com/surehook/surehook/signature"
)

func TestSeveralAndBrokenBase64Signatures(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		src := addSource(s, "standard", "standard-webhooks")
		for header, status := range map[string]int{ // a line each
			"v1,BAD v1,GOOD": 200, "v1,GOOD v1,BAD": 200, "v0,BAD v1,GOOD": 200, "v0,GOOD": 401, "v0,GOOD v1,BAD": 401,
			"v1,BAD": 401, "v1,SHORT": 401, "v1,": 401, "": 401, "v1,not*base64": 401, "v1,GOOD\nv1,GOOD": 401,
		} {
			req := src.sign(`{}`)
			good := strings.TrimPrefix(req.Header.Get("Webhook-Signature"), "v1,")
			fill := strings.NewReplacer("GOOD", good, "SHORT", good[:20], "BAD", strings.Repeat("A", 43)+"=")
			req.Header["Webhook-Signature"] = strings.Split(fill.Replace(header), "\n")
			src.send(status, req)
		}
		equal(t, "events", len(src.events()), 3)
	})
}

func TestEveryProviderAnswersOddBodiesClearly(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		for _, p := range signature.Providers() {
			scheme := signature.Scheme{Name: p.Name}
			signing, verifying, err := signature.NewKeys(scheme)
			if err != nil {
				t.Fatal(err)
			}
			src := addSourceWith(s, p.Name, p.Name, verifying)
			for _, body := range []string{`null`, `[]`, `{"id":null}`, `{"id":12}`, `{"id":"a","id":"b"}`} {
				req, err := signature.SignRequest(scheme, signing, signature.Message{Time: time.Now(), URL: src.url, Body: []byte(body)})
				if err != nil { // the signature goes into a part of the body that this one lacks
					req = signature.Request{Method: http.MethodPost, URL: src.url, Body: []byte(body)}
				}
				switch reply := post(t, s.URL, req); {
				case reply.Status == 400:
					contains(t, reply.Body, "eventId")
				case reply.Status/100 != 2 && reply.Status != 401:
					t.Errorf("%s, %s: got %d %s", p.Name, body, reply.Status, reply.Body)
				}
			}
			owed := slices.DeleteFunc(src.events(), func(e client.Event) bool { return e.SuspectedReplay })
			equal(t, p.Name+" forwards what it stored", len(src.forwarded()), len(owed))
		}
	})
}

// Only gzip and deflate are decoded. Under another encoding a source needs its id in a header.
func TestContentEncodings(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		var deflated bytes.Buffer
		w := zlib.NewWriter(&deflated)
		_, _ = w.Write([]byte(`{"id":"a"}`)) // a buffer cannot fail
		_ = w.Close()
		for _, c := range []struct {
			encoding, body string
			idInBody       int
		}{
			{"identity", `{"id":"a"}`, 200},
			{"gzip", gzipped(`{"id":"a"}`), 200},
			{"deflate", deflated.String(), 200},
			{"br", "\x8b\x04\x80" + `{"id":"a"}` + "\x03", 400},
			{"zstd", "\x28\xb5\x2f\xfd\x20\x0a\x51\x00\x00" + `{"id":"a"}`, 400},
		} {
			for provider, status := range map[string]int{"standard-webhooks": 200, "stripe": c.idInBody} {
				src := addSource(s, provider+"-"+c.encoding, provider)
				if reply := src.send(status, src.sign(c.body, "Content-Encoding", c.encoding)); status != 200 {
					contains(t, reply, "eventId")
					continue
				}
				got := src.handler.Await(1)[0]
				equal(t, src.id, []any{string(got.Bytes), got.Header.Get("Content-Encoding"), len(src.events())}, []any{c.body, c.encoding, 1})
			}
		}
	})
}

func TestBytesThatAreNotTextBreakNoListAndNoPull(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		src := addSource(s, "github", "github", `"forwardHeaders":["X-Trace"],"orderingKey":"key"`)
		src.handler.Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			w.Header().Set("X-Odd", "\xff")
			_, _ = w.Write([]byte("\x00\xff"))
		})
		s.Must(201, "PUT /v1/endpoints/worker", `{"source":"github","pull":true,"internal":true}`)
		bodies := []string{"\x00\xff", `{"key":"\u0000\ud800"}`, `{"key":"` + strings.Repeat("€", 100) + `"}`}
		for i, body := range bodies {
			src.send(200, src.sign(body, "X-GitHub-Delivery", fmt.Sprint("\xff", i), "X-Trace", "\xe9", "Content-Type", "text/\xff"))
		}
		src.send(400, src.sign("{}", "X-GitHub-Event", "\xff"))
		equal(t, "forwarded", len(src.forwarded()), len(bodies))

		paths := []string{"events", "deliveries", "attempts?endpoint=" + src.endpoint, "endpoints"}
		for _, event := range src.events() {
			paths = append(paths, "events/"+event.ID, "deliveries/"+s.AwaitDelivery(event.ID, client.Completed).ID)
		}
		for _, path := range paths {
			equal(t, path+" is UTF-8", utf8.ValidString(s.Must(200, "GET /v1/"+path, "").Body), true)
		}
		pulled := testbed.Expect[client.List[struct{ BodyBase64 []byte }]](s.API, 200, "POST /v1/endpoints/worker/pull", "").Items
		equal(t, "pulled", len(pulled), len(bodies))
		for i, item := range pulled {
			equal(t, "the body pulled", string(item.BodyBase64), bodies[i])
		}
	})
}
