package store_test

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/testbed"
)

// history is a store with deliveries in every state, which no longer changes.
type history struct {
	testbed.API
	*client.Client
	random     *rand.Rand
	endpoints  []string
	events     []client.Event // newest first, as are the deliveries
	deliveries []client.Delivery
}

func oneOf[T any](h *history, values ...T) T { return values[h.random.IntN(len(values))] }

// seldom leaves most filters out.
func seldom[T any](h *history, values ...T) (value T) {
	if h.random.IntN(4) == 0 {
		return oneOf(h, values...)
	}
	return value
}

func all[T any](t *testing.T, list iter.Seq2[T, error]) (items []T) {
	t.Helper()
	for item, err := range list {
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, item)
	}
	return items
}

func newHistory(t *testing.T, s *testbed.Server) *history {
	// An app token does not see the alerts, which come in their own time.
	token := testbed.Expect[struct{ Token string }](s.API, 201, "POST /v1/tokens", `{"name":"a","role":"app"}`).Token
	h := &history{API: s.As(token), Client: &client.Client{URL: s.URL, Token: token}, random: rand.New(rand.NewPCG(7, 7))}
	h.Must(201, "PUT /v1/tenants/acme", "")
	for i, members := range []string{
		`"retry":{"maxAttempts":1}`, `"retry":{"base":"4h"},"eventTypes":["a","b"]`, `"eventTypes":["b","c"]`, `"retry":{"maxAttempts":1},"tenant":"acme","eventTypes":["a","c"]`,
	} {
		h.endpoints = append(h.endpoints, fmt.Sprint("e", i))
		h.Must(201, "PUT /v1/endpoints/"+h.endpoints[i], `{"pull":true,`+members+`}`)
	}
	const batches, size = 10, 12
	for range batches {
		var batch []string
		for range size {
			batch = append(batch, fmt.Sprintf(`{"type":%q,"tenant":%q,"channels":[%s],"data":1}`,
				oneOf(h, "a", "a", "a", "b", "c", "d"), oneOf(h, "default", "default", "acme"), oneOf(h, ``, `"eu"`, `"eu2","us"`)))
		}
		h.Must(202, "POST /v1/events/batch", `{"events":[`+strings.Join(batch, ",")+`]}`)
		for _, id := range h.endpoints {
			for _, item := range testbed.Expect[client.PulledItems](h.API, 200, "POST /v1/endpoints/"+id+"/pull", fmt.Sprintf(`{"max":%d,"lease":"1h"}`, 1+h.random.IntN(8))).Items {
				if answer := oneOf(h, "ack", "ack", "nack", "nack", ""); answer != "" {
					h.Must(200, "POST /v1/endpoints/"+id+"/"+answer, `{"receipts":["`+item.Receipt+`"]}`)
				}
			}
		}
	}
	h.Must(200, "PATCH /v1/endpoints/e2", `{"disabled":true}`)
	h.AwaitDrained("e2")
	for _, d := range all(t, h.Deliveries(t.Context(), client.DeliveryQuery{})) {
		if d.Status != client.Completed && h.random.IntN(8) == 0 {
			h.Must(200, "POST /v1/deliveries/"+d.ID+"/cancel", "")
		}
	}
	if h.events, h.deliveries = all(t, h.Events(t.Context(), client.EventQuery{})), all(t, h.Deliveries(t.Context(), client.DeliveryQuery{})); len(h.events) != batches*size {
		t.Fatalf("%d events are listed of %d", len(h.events), batches*size)
	}
	return h
}

func (h *history) someFilter() client.DeliveryFilter {
	f := client.DeliveryFilter{Endpoint: seldom(h, h.endpoints...), Reason: seldom(h, "", "exhausted", "disabled", "cancelled"), Event: seldom(h, "", "", oneOf(h, h.events...).ID)}
	f.Filter = client.Filter{Type: seldom(h, "a", "c", "none"), Types: seldom(h, "b", "a,c", "b,c,d,b"), Channel: seldom(h, "eu", "us"),
		Since: seldom(h, h.events[60:]...).AcceptedAt, Until: seldom(h, h.events[:60]...).AcceptedAt}
	if f.Endpoint == "" {
		f.Tenant = seldom(h, "default", "acme")
	}
	return f
}

func fits[T comparable](wanted, value T) bool { return cmp.Or(wanted, value) == value }

func eventFits(f client.Filter, e client.Event) bool {
	return fits(f.Tenant, e.Tenant) && fits(f.Type, e.Type) && (f.Types == "" || slices.Contains(strings.Split(f.Types, ","), e.Type)) &&
		(f.Channel == "" || slices.Contains(e.Channels, f.Channel)) && !e.AcceptedAt.Before(f.Since) && (f.Until.IsZero() || e.AcceptedAt.Before(f.Until))
}

func (h *history) selected(f client.DeliveryFilter) []client.Delivery {
	return slices.DeleteFunc(slices.Clone(h.deliveries), func(d client.Delivery) bool {
		e := h.events[slices.IndexFunc(h.events, func(e client.Event) bool { return e.ID == d.EventID })]
		return !eventFits(f.Filter, e) || !fits(f.Status, d.Status) || !fits(f.Endpoint, d.EndpointID) || !fits(f.Reason, d.Reason) || !fits(f.Event, e.ID)
	})
}

func sameIDs[T any](t *testing.T, query any, got, want []T, id func(T) string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b T) bool { return id(a) == id(b) }) {
		t.Errorf("%T %+v: the %d items are not the %d that it selects", query, query, len(got), len(want))
	}
}

func (h *history) checkLists(t *testing.T, f client.DeliveryFilter) {
	page := client.Page{Limit: new(oneOf(h, 3, 8, 250))}

	events := client.EventQuery{Filter: f.Filter, Page: page}
	events.Status = oneOf(h, "", "", client.Received, client.Processing, client.Completed, client.Failed)
	wanted := slices.DeleteFunc(slices.Clone(h.events), func(e client.Event) bool { return !eventFits(f.Filter, e) || !fits(events.Status, e.Status) })
	sameIDs(t, events, all(t, h.Events(t.Context(), events)), wanted, func(e client.Event) string { return e.ID })

	f.Status = oneOf(h, "", "", client.Pending, client.Processing, client.Completed, client.Failed, client.Cancelled)
	deliveries := client.DeliveryQuery{DeliveryFilter: f, Page: page}
	sameIDs(t, deliveries, all(t, h.Deliveries(t.Context(), deliveries)), h.selected(f), func(d client.Delivery) string { return d.ID })

	f.Endpoint, f.Tenant = cmp.Or(f.Endpoint, oneOf(h, h.endpoints...)), ""
	attempts := client.AttemptQuery{DeliveryFilter: f, Result: seldom(h, "success", "failure"), Page: page}
	var tried []client.ListedAttempt
	for _, d := range h.selected(f) {
		for _, a := range slices.Backward(d.Attempts) {
			if attempts.Result == "" || (attempts.Result == "success") == (a.Error == "") {
				tried = append(tried, client.ListedAttempt{DeliveryID: d.ID, Attempt: a})
			}
		}
	}
	sameIDs(t, attempts, all(t, h.Attempts(t.Context(), attempts)), tried, func(a client.ListedAttempt) string { return a.DeliveryID + a.Error })
}

func (h *history) checkCounts(t *testing.T, f client.DeliveryFilter) {
	f.Status = client.Failed
	query := url.Values{"tenant": {f.Tenant}, "type": {f.Type}, "types": {f.Types}, "channel": {f.Channel}, "endpoint": {f.Endpoint}, "reason": {f.Reason}, "event": {f.Event}}
	for name, at := range map[string]time.Time{"since": f.Since, "until": f.Until} {
		if !at.IsZero() {
			query.Set(name, at.Format(time.RFC3339Nano))
		}
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	got, want := map[string]int64{}, map[string]int64{}
	for _, group := range testbed.Items[client.DeadLetterGroup](h.API, "/v1/dead-letters?"+query.Encode()) {
		got[group.EndpointID+group.Reason] = group.Count
	}
	for _, d := range h.selected(f) {
		want[d.EndpointID+d.Reason]++
	}
	if !maps.Equal(got, want) {
		t.Errorf("dead letters of %s: got %v, want %v", query.Encode(), got, want)
	}

	f.Status = oneOf(h, client.Failed, client.Failed, client.Completed, client.Cancelled)
	sendable := slices.DeleteFunc(h.selected(f), func(d client.Delivery) bool { return d.EndpointID == "e2" })
	if receipt, err := h.ReplayDeliveries(t.Context(), client.Bulk{DeliveryFilter: f, DryRun: true}); err != nil || receipt.Matched != int64(len(sendable)) {
		t.Errorf("a replay of %+v: got %d, %v; want %d", f, receipt.Matched, err, len(sendable))
	}

	count := func(status client.Status) int64 {
		return int64(len(h.selected(client.DeliveryFilter{Filter: client.Filter{Status: status, Since: f.Since, Until: f.Until}, Endpoint: f.Endpoint})))
	}
	f.Endpoint = oneOf(h, h.endpoints...)
	counts := client.DeliveryCounts{Pending: count(client.Pending), Processing: count(client.Processing),
		Completed: count(client.Completed), Failed: count(client.Failed), Cancelled: count(client.Cancelled)}
	if got, err := h.DeliveryCounts(t.Context(), f.Endpoint, client.Period{Since: f.Since, Until: f.Until}); err != nil || got != counts {
		t.Errorf("the counts of %+v: got %+v, %v; want %+v", f, got, err, counts)
	}
}

func TestSearchesFindWhatAPlainFilterDoes(t *testing.T) {
	for name, database := range map[string]func(*testing.T) server.Config{"sqlite": testbed.SQLite, "postgres": testbed.Postgres} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, testbed.Start(t, database(t)))
			states := map[string]bool{}
			for _, d := range h.deliveries {
				states[string(d.Status)+d.Reason] = true
			}
			if len(states) != 6 {
				t.Fatalf("the deliveries are only %v", states)
			}
			for _, limit := range []time.Duration{0, time.Hour} { // a page for each stretch, or as many stretches as fill one
				store.SearchBy(t, 4, limit)
				if page := testbed.Get[client.List[client.Event]](h.API, "/v1/events?channel=none"); len(page.Items) > 0 || (page.NextCursor != "") != (limit == 0) {
					t.Errorf("with %v to search: got %+v", limit, page)
				}
				for range 25 {
					f := h.someFilter()
					h.checkLists(t, f)
					h.checkCounts(t, f)
				}
			}
		})
	}
}
