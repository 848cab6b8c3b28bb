package store_test

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/testbed"
)

func TestAShortSearchIsNeverTakenForNoResults(t *testing.T) {
	s := testbed.Start(t, testbed.SQLite(t))
	s.Must(201, "PUT /v1/endpoints/e", `{"pull":true,"eventTypes":["a"]}`)
	oldest := s.Publish("a", "{}", `"channels":["eu"]`)
	s.Must(202, "POST /v1/events/batch", `{"events":[`+strings.Join(slices.Repeat([]string{`{"type":"b","data":1}`}, 20), ",")+`]}`)
	portal := s.As(testbed.Expect[client.Link](s.API, 201, "POST /v1/tenants/default/portal", "").Token)
	store.SearchBy(t, 4, 0)

	if overview := portal.Must(200, "GET /portal/pages/", "").Body; strings.Contains(overview, "Deliver your first event") {
		t.Error("the overview takes the tenant for a new one")
	}

	page, older := portal.Must(200, "GET /portal/pages/deliveries", "").Body, regexp.MustCompile(`href="([^"]*)">Older`)
	if !strings.Contains(page, "Nothing so far") {
		t.Fatalf("the first page is not an unfinished search: %s", page)
	}
	for strings.Contains(page, "Nothing so far") {
		page = portal.Must(200, "GET /portal/pages"+html.UnescapeString(older.FindStringSubmatch(page)[1]), "").Body
	}
	if !strings.Contains(page, strings.TrimPrefix(oldest, "evt")) {
		t.Errorf("Older did not lead to the delivery: %s", page)
	}

	var found []string
	for iterator, done := "", false; !done; {
		messages := testbed.Get[struct {
			Data     []struct{ ID string }
			Iterator string
			Done     bool
		}](s.API, "/api/v1/app/default/msg?channel=eu&iterator="+iterator)
		for _, message := range messages.Data {
			found = append(found, message.ID)
		}
		iterator, done = messages.Iterator, messages.Done
	}
	if !slices.Equal(found, []string{oldest}) {
		t.Errorf("Svix's list has %v, want only %s", found, oldest)
	}
}
