package model_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// refused reports whether there is an error, which has to be the caller's: any other would be answered with a 503.
func refused(t *testing.T, err error) bool {
	t.Helper()
	if refusal, ok := errors.AsType[*model.Refusal](err); err != nil && (!ok || refusal.Status/100 != 4) {
		t.Fatalf("got %v", err)
	}
	return err != nil
}

func FuzzPublication(f *testing.F) {
	for _, text := range []string{
		`{"type":"a.b","data":{ "n" : 1.10, "n":"\ud800" },"apiVersion":"\",\"data\":1"}`, "\ufeff" + `{"type":"a","data":null,"createdAt":"2027-01-31t09:30:00 02:00"}`,
		`{"type":"a","data":"<x/>\n","contentType":"text/xml; a=\",b\""}`, `{"type":"a","data":{"a":1,"a":2},"type":"b"}`, `{"events":[{"data":{"a":1,"a":2}},null]}`,
		`{"type":"a","data":1,"channels":["x"],"deliverAt":"0001-01-01T00:00:00Z"}`, `{"type":`, `[]`, "{\"type\":\"\xff\"}",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		refused(t, model.Decode(text, &client.Batch{}))
		var p client.Publication
		if refused(t, model.Decode(text, &p)) || refused(t, model.CheckPublication(&p, 1<<20)) {
			return
		}
		var sent, got struct {
			Type, ContentType string
			Data              json.RawMessage
		}
		if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &sent); err != nil {
			t.Fatalf("encoding/json refuses it: %v", err)
		}
		envelope := model.NewEvent(1, "evt_1", nil, &p).Body
		if err := json.Unmarshal(envelope, &got); err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("got %s, %v", envelope, err)
		}
		bare := string(sent.Data)
		if sent.ContentType != "" {
			_ = json.Unmarshal(sent.Data, &bare)
		}
		if !bytes.Equal(model.DataOf(envelope), sent.Data) || model.ContentTypeOf(envelope) != sent.ContentType || string(model.BareData(envelope)) != bare {
			t.Errorf("%s is taken apart wrongly", envelope)
		}
	})
}

// Whatever is accepted has to work once it has been stored and read again.
func FuzzSettings(f *testing.F) {
	for _, text := range []string{
		`{"url":"https://u:p@example.com/a","eventTypes":["a.*"],"headers":{"X-A":"{id}"},"retry":{"base":"1d"},"rateLimit":0.5,"filter":"event.a == 1"}`,
		`{"pull":true,"idleTimeout":"1m","schemes":["ed25519",{"header":"X-S","content":"{ts}.{body}","timestampHeader":"X-T"}],"secret":"0123456789abcdef"}`,
		`{"url":"https://example.com","oauth2":{"tokenUrl":"https://example.com/t","clientId":"a"},"tls":{"key":"[hidden]"},"schemes":[null]}`,
		`{"provider":"stripe","secret":"s","maxBody":"2MiB","allowIps":["private"],"confirm":{"url":"https://example.com/{json:a.0}?b={json:b}","expect":"response.ok"}}`,
		`{"provider":"custom","scheme":{"header":"X-S"},"eventId":"header:X-Id","tolerance":"5m","forwardHeaders":["X-A"]}`,
		`{"schema":{"properties":{"a":{"$ref":"#"}},"pattern":"^a","multipleOf":1e-3},"example":{"a":1}}`,
	} {
		f.Add([]byte(text), `{"a":["x/../y"],"b":"@z#"}`)
	}
	store := func(t *testing.T, from, to any) {
		if text, err := json.Marshal(from); err != nil || json.Unmarshal(text, to) != nil {
			t.Fatalf("cannot store %s: %v", text, err)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, event string) {
		now, tenant := time.Now(), &model.Stream{Kind: model.Tenant}
		var endpointSpec client.EndpointSpec
		var endpoint, storedEndpoint model.Endpoint
		if !refused(t, model.Decode(text, &endpointSpec)) && !refused(t, endpoint.Apply(endpointSpec, tenant, client.EndpointOptions{}, false, now)) {
			store(t, endpoint, &storedEndpoint)
			if err := storedEndpoint.Apply(storedEndpoint.Spec(), tenant, client.EndpointOptions{}, true, now); err != nil {
				t.Errorf("an edit that changes nothing fails: %v", err)
			}
		}

		var sourceSpec client.SourceSpec
		var source, storedSource model.SourceConfig
		if !refused(t, model.Decode(text, &sourceSpec)) && !refused(t, source.Apply(sourceSpec, now)) {
			store(t, source, &storedSource)
			if err := storedSource.Prepare(); err != nil {
				t.Fatal(err)
			} else if source.Confirm != nil {
				if u, _, err := storedSource.Confirmation.Request([]byte(event)); err == nil {
					if saved, _, _ := model.ParseURL(source.Confirm.URL); model.Origin(u.String()) != model.Origin(saved) {
						t.Errorf("an event has moved the confirmation to %s", u)
					}
				}
			}
		}

		entry := client.EventType{Name: "a"}
		if !refused(t, model.Decode(text, &entry.EventTypeSpec)) && !refused(t, model.NewEventType(entry).Check()) {
			refused(t, model.NewEventType(entry).Validate("data", []byte(event)))
		}
	})
}

func FuzzURL(f *testing.F) {
	for _, text := range []string{
		" HTTPS://u:p@Bücher.example:443/a/../b%2F^?q=é#f ", "http://[::1]:80", "http://[fe80::1%25eth0]/", "http://0x7f.1/", "https://@a.test//x", "https://a.test:0", "a.test",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		address, _, err := model.ParseURL(text)
		if refused(t, err) {
			return
		}
		u, err := url.Parse(address)
		if err != nil || u.User != nil || !httpguts.ValidHostHeader(u.Host) || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q cannot be requested: %v", address, err)
		}
		// Every edit of an endpoint reads its URL again.
		if again, _, err := model.ParseURL(address); again != address && len(address) <= 4096 {
			t.Errorf("%q reads again as %q, %v", address, again, err)
		}
	})
}

func FuzzIDs(f *testing.F) {
	for _, id := range []string{"evt_01JGZ3V8X0AAAAAAAAAAAAAAAA", "dlv_01JGZ3V8X0AAAAAAAAAAAAAAAA_z", "atmpt_01jgz3v8x0aaaaaaaaaaaaaaaa_1_+2", "evt_7ZZZZZZZZZZZZZZZZZZZZZZZZZ", "_", ""} {
		f.Add(id, uint64(1_800_000_000_000), uint16(3))
	}
	f.Fuzz(func(t *testing.T, text string, ms uint64, number uint16) {
		key, id := new(model.Keys).Next(time.UnixMilli(int64(ms%(1<<42))), int(number%model.NodeNumbers))
		event, endpoint, attempt, ok := model.ParseAttemptID(model.AttemptID(model.DeliveryID(id, key), int64(number)+1))
		if model.EventKey(id) != key || !ok || event != id || endpoint != key || attempt != int64(number)+1 {
			t.Errorf("%s of the key %d reads as %s, %d, %d", id, key, event, endpoint, attempt)
		}
		// What is taken for an id goes into queries.
		event, endpoint, ok = model.ParseDeliveryID(text)
		if model.EventKey(text) < 0 || ok && (model.EventKey(event) <= 0 || endpoint <= 0 || model.CheckID("", event) != nil) {
			t.Errorf("got %q, %d", event, endpoint)
		}
		if event, _, attempt, ok = model.ParseAttemptID(text); ok && (attempt <= 0 || model.CheckID("", event) != nil) {
			t.Errorf("got %q, %d", event, attempt)
		}
	})
}

// FuzzMatching covers type patterns, address ranges, and the headers that are kept of a request.
func FuzzMatching(f *testing.F) {
	for _, seed := range [][2]string{{"a.*,a.b,*", "a.b"}, {"a.*", "a."}, {"a*", "ab"}, {"10.0.0.0/8, ::1", "::ffff:10.1.2.3"}, {"fe80::1%eth0", "fe80::1"}, {"X-A", " \xff "}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, list, text string) {
		items := strings.Split(list, ",")
		spec := client.EndpointSpec{EventTypes: items, Routing: client.Routing{Pull: true}}
		if e := new(model.Endpoint); !refused(t, e.Apply(spec, &model.Stream{Kind: model.Source}, client.EndpointOptions{}, false, time.Now())) {
			want := slices.ContainsFunc(items, func(pattern string) bool {
				below, wild := strings.CutSuffix(pattern, ".*")
				return pattern == "*" || pattern == text || wild && strings.HasPrefix(text, below+".")
			})
			if model.Wants(e.EventTypes, text) != want {
				t.Errorf("%q takes it in: %v", e.EventTypes, !want)
			}
		}

		if networks, err := model.ParseNetworks(items...); err == nil {
			for _, item := range items {
				first, _, _ := strings.Cut(strings.TrimSpace(item), "/")
				if addr, err := netip.ParseAddr(first); err == nil && !networks.Contains(addr) {
					t.Errorf("%v lacks %v", networks, addr)
				}
			}
		}

		if httpguts.ValidHeaderFieldName(list) && httpguts.ValidHeaderFieldValue(text) {
			arrival := &model.Arrival{Forward: http.Header{list: {text, ""}}, Kept: http.Header{list: {text}}}
			if got := model.ParseArrival(arrival.Marshal()); !reflect.DeepEqual(got, arrival) {
				t.Errorf("got %q", got)
			}
		}
	})
}
