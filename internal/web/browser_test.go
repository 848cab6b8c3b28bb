package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

// addFailReplayRotate is what an operator and a customer both do, on the same pages.
func addFailReplayRotate(b tab, s *testbed.Server, tenant string) {
	s.Must(200, "PUT /v1/settings", `{"endpointDefaults":{"retry":{"maxAttempts":1}}}`)
	release := make(chan struct{})
	receiver := testbed.NewReceiver(b.t).Answer(func(w http.ResponseWriter, webhook testbed.Webhook) {
		if webhook.Number == 0 {
			select {
			case <-release:
			case <-webhook.Context().Done():
			}
			http.Error(w, hostile, http.StatusInternalServerError)
		}
	})
	b.see("Deliver your first event")
	b.click("Add endpoint")
	b.fill("Endpoint URL", receiver.URL)
	b.click("Add endpoint")
	b.see("Nothing sent yet")
	b.click("Send test event")
	b.see("The test event is on its way")
	close(release) // so the failure reaches a page that is already open
	b.see("Gave up")
	b.see(hostile)

	b.click("Dead letters")
	b.see("Every attempt failed")
	b.await(`!document.querySelector("[data-all]").click()`)
	b.click("Replay selected")
	b.await(`document.querySelector("dialog[open]").innerText.includes("selection of 1?")`)
	b.click("Replay selected")
	b.see("No dead letters")
	b.click("Deliveries")
	b.click("surehook.test")
	b.see("Delivered")

	b.click("Endpoints")
	b.click(testbed.Items[client.Endpoint](s.API, "/v1/endpoints?tenant="+tenant)[0].URL)
	b.click("Secrets")
	b.click("Reveal")
	const firstSecret = `document.querySelector("main").innerText.match(/whsec_\S+/)[0]`
	old := b.await(firstSecret)
	b.click("Rotate secret")
	b.see("Signs until")
	current := b.await(firstSecret)
	equal(b.t, "the secret is the same", current == old, false)

	s.Publish("after.rotation", "1", fmt.Sprintf(`"tenant":%q`, tenant))
	webhook := receiver.Await(3)[2]
	verifier, err := standardwebhooks.NewWebhook(current)
	check(b.t, err)
	check(b.t, verifier.Verify(webhook.Bytes, webhook.Header))
}

func TestDashboardInABrowser(t *testing.T) {
	s := start(t)
	b := openChromium(t)
	b.open(s.URL + testbed.Expect[client.Link](s.API, 201, "POST /v1/sign-in-links", "").URL)
	addFailReplayRotate(b, s, "default")
	b.click("Sign out")

	// Saving a form as it was shown changes nothing, and emptying a field undoes it.
	url := testbed.NewReceiver(t).URL
	path := "/endpoints/" + s.AddEndpoint(url, `"eventTypes":["a.*","b"],"headers":{"X-Key":"k"},"rateLimit":0.5,"ordered":true,"filter":"1 < 2"`,
		`"alias":"main","channels":["eu"],"metadata":{"plan":"pro"}`,
		`"schemes":["sha256",{"header":"X-Own"}],"oauth2":{"tokenUrl":"`+url+`","clientId":"i","clientSecret":"s","scopes":["x"]}`).ID
	before := s.Must(200, "GET /v1"+path, "").Body
	b.see("API token")
	b.open(s.URL + path + "/edit")
	b.fill("API token", s.Token)
	b.click("Sign in")
	b.click("Save")
	b.see("Saved.")
	equal(t, "the endpoint", s.Must(200, "GET /v1"+path, "").Body, before)
	b.click("Settings")
	for _, label := range []string{"Requests a second", "Headers", "Event types", "Token URL", "Client id", "Client secret", "Scopes", "Alias", "Channels", "Metadata"} {
		b.fill(label, "")
	}
	b.click("Save")
	b.see("Saved.")
	if e := testbed.Get[client.Endpoint](s.API, "/v1"+path); e.RateLimit != nil || e.OAuth2 != nil || len(e.Headers)+len(e.EventTypes)+len(e.Alias)+len(e.Channels)+len(e.Metadata) > 0 || !e.Ordered {
		t.Errorf("after emptying fields: %+v", e)
	}
}

func TestPortalInACrossSiteIframe(t *testing.T) {
	pages := http.NewServeMux()
	application := httptest.NewServer(pages)
	t.Cleanup(application.Close)
	origin := strings.Replace(application.URL, "127.0.0.1", "localhost", 1)
	s := start(t, func(c *server.Config) { c.PortalOrigin = []string{origin} })
	s.Must(201, "PUT /v1/tenants/acme", "")
	other := addCustomer(s, "globex")
	mine, theirs := portalLink(s.API, "acme", ""), portalLink(s.API, "globex", "")
	pages.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s" width="900" height="700"></iframe><iframe src="%s"></iframe>`, mine.URL, theirs.URL)
	})

	b := openChromium(t)
	b.open(origin)
	portal, neighbour := b.frame(mine.Token), b.frame(theirs.Token)
	equal(t, "cookies in the iframe", portal.await(`(document.cookie = "a=b; SameSite=None; Secure", document.cookie || "blocked")`), "blocked")
	addFailReplayRotate(portal, s, "acme")

	neighbour.click("Endpoints")
	neighbour.await(`document.title === "Endpoints"`)
	equal(t, "the neighbour's endpoints", neighbour.await(`[...document.querySelectorAll("a.open")].map(a => a.innerText).join()`), other.endpoint.URL)
	portal.await(`(window.stale = true, !location.reload())`)
	portal.await(`!window.stale`)
	portal.see("Signing secrets")
}
