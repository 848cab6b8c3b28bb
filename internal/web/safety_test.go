package web_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

const hostile = `"'></textarea></pre><script>alert(1)</script><img src=x onerror=alert(1)>`

func TestHostileTextStaysTextAndNoGetShowsASecret(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		c := addCustomer(s, "acme")
		c.receiver.Answer(func(w http.ResponseWriter, _ testbed.Webhook) {
			w.Header().Set("X-Reply", hostile)
			http.Error(w, hostile, http.StatusInternalServerError)
		})
		fill := strings.NewReplacer("$H", fmt.Sprintf("%q", hostile), "$CEL", fmt.Sprintf("%q", fmt.Sprintf("eventType != %q", hostile))).Replace
		s.Must(200, "PUT /v1/tenants/acme", fill(`{"name":$H}`))
		s.Must(200, "PATCH /v1/endpoints/"+c.endpoint.ID, fill(`{"description":$H,"filter":$CEL,"headers":{"X-Key":"a-credential"}}`))
		s.Must(201, "PUT /v1/event-types/order.paid", fill(`{"description":$H,"example":{$H:$H},"schema":{"title":$H}}`))
		s.Must(201, "PUT /v1/sources/shop", fill(`{"provider":"sha256","secret":"the-source-secret","description":$H}`))
		s.Must(201, "POST /v1/tokens", fill(`{"name":$H,"role":"read"}`))
		c.event = s.Publish("order.paid", fill(`{$H:$H}`), fill(`"tenant":"acme","idempotencyKey":$H,"orderingKey":$H`))
		c.delivery = s.AwaitDelivery(c.event, client.Failed).ID

		s.AddEndpoint(c.receiver.URL, `"source":"shop","retry":{"maxAttempts":1}`)
		body := fill(`{"id":$H,"type":$H}`)
		s.Must(200, "POST /in/shop", body, "X-Signature-SHA256", fmt.Sprintf("%x", sign("the-source-secret", body)))
		received := s.AwaitDelivery(testbed.Items[client.Event](s.API, "/v1/events?source=shop")[0].ID, client.Failed)

		admin, query := signIn(s, s.Token), url.QueryEscape(hostile)
		shared := slices.Concat(sharedLists, c.ownPages(), []string{"/deliveries?type=" + query, "/dead-letters/replay?type=" + query, "/?done=" + query})
		check := func(v visitor, paths []string) (escaped int) {
			for _, path := range paths {
				reply := v.must(200, "GET "+path)
				for _, banned := range []string{"<script>", "<img src=x", "ZgotmplZ", "<no value>", " style=", c.endpoint.Secret, "a-credential", "the-source-secret"} {
					if strings.Contains(reply.Body, banned) {
						t.Errorf("%s has %s", path, banned)
					}
				}
				contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';", "frame-ancestors 'none'")
				if strings.Contains(html.UnescapeString(reply.Body), "<script>alert(1)") {
					escaped++
				}
			}
			return escaped
		}
		onDashboard := check(admin, slices.Concat(shared, c.operatorPages(), []string{"/events/" + received.EventID, "/deliveries/" + received.ID}))
		if inside := check(inPortal(s, portalLink(s.API, "acme", "").Token), shared); onDashboard < 20 || inside < 10 {
			t.Errorf("only %d and %d pages show the text at all", onDashboard, inside)
		}

		raw := admin.must(200, "GET /events/"+received.EventID+"/body")
		equal(t, "the download", raw.Body, body)
		equal(t, "its type", raw.Header.Get("Content-Type"), "application/octet-stream")
		contains(t, raw.Header.Get("Content-Disposition"), "attachment")
	}, allowLoopback)
}

func TestCopiedCurlSendsTheExactBody(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "curl")
	s := start(t)
	c := addCustomer(s, "acme")
	delivery := s.AwaitDelivery(s.Publish("a", "{\n  \"text\": \"it's $(echo run) `echo run` \\\\ <é>\"}", `"tenant":"acme"`), client.Failed)
	_, command, _ := strings.Cut(signIn(s, s.Token).must(200, "GET /deliveries/"+delivery.ID).Body, "<code hidden>")
	command, _, _ = strings.Cut(command, "</code>")
	check(t, exec.Command("sh", "-c", html.UnescapeString(command)+" --noproxy 127.0.0.1").Run())
	sent := c.receiver.Await(3)
	equal(t, "the body", string(sent[2].Bytes), string(sent[1].Bytes))
}

func TestLargeOrDeepPayloadsMakeSmallPages(t *testing.T) {
	t.Parallel()
	s := start(t)
	admin := signIn(s, s.Token)
	for _, data := range []string{`"` + strings.Repeat("<", 1<<20-1024) + `"`, strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "[" + strings.Repeat("1,", 16000) + "1]"} {
		if size := len(admin.must(200, "GET /events/"+s.Publish("large", data)).Body); size > 200<<10 {
			t.Errorf("the page of %.10s… has %d bytes", data, size)
		}
	}
}

func TestCrossOriginWritesAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := addCustomer(s, "acme")
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://elsewhere.example"}} {
		stranger(s).with(header...).must(403, "POST /sign-in", "token", s.Token)
		for _, v := range []visitor{signIn(s, s.Token), inPortal(s, portalLink(s.API, "acme", "").Token)} {
			v.with(header...).must(403, "POST /endpoints/"+c.endpoint.ID+"/remove")
			v.call("GET /endpoints/" + c.endpoint.ID + "/remove")
		}
	}
	s.Must(200, "GET /v1/endpoints/"+c.endpoint.ID, "")
}

func TestSignInLinkWorksOnce(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		_, code, _ := strings.Cut(testbed.Expect[client.Link](s.API, 201, "POST /v1/sign-in-links", "").URL, "#")
		s.As(code).Must(401, "GET /v1/events", "")
		s.As("shs_"+code[4:]).Must(401, "GET /v1/events", "")
		cookie := stranger(s).with("X-Forwarded-Proto", "https").must(303, "POST /sign-in", "code", code).Header.Get("Set-Cookie")
		contains(t, cookie, "HttpOnly", "Secure", "SameSite=Lax")
		contains(t, stranger(s).must(401, "POST /sign-in", "code", code).Body, "has been used")
	})
}

func TestRevokingATokenEndsItsSessions(t *testing.T) {
	t.Parallel()
	s := start(t)
	token := addToken(s, "app")
	v := signIn(s, token.Token)
	v.must(200, "GET /events")
	signIn(s, s.Token).submit("/tokens/" + token.ID + "/revoke")
	equal(t, "where it leads", v.must(303, "GET /events").Header.Get("Location"), "/sign-in?next=%2Fevents")
}

func TestSigningOutEndsThatSessionAlone(t *testing.T) {
	testbed.Run(t, func(t *testing.T, s *testbed.Server) {
		v, elsewhere := signIn(s, s.Token), signIn(s, s.Token)
		_, session, _ := strings.Cut(v.headers[1], "=")
		s.As(session).Must(200, "GET /v1/events", "")
		for _, leaving := range []visitor{v, v, stranger(s), stranger(s).with("Cookie", "surehook_session=broken")} {
			equal(t, "where it leads", leaving.submit("/sign-out"), "/sign-in")
		}
		v.must(303, "GET /events") // with the cookie that a browser would have dropped
		s.As(session).Must(401, "GET /v1/events", "")
		elsewhere.must(200, "GET /events")
	})
}

func TestSigningInStaysOnTheSiteAndTakesOnlyTokensThatLook(t *testing.T) {
	t.Parallel()
	s := start(t)
	for next, want := range map[string]string{"/events": "/events", "//elsewhere.example": "/", `/\elsewhere.example`: "/", "https://elsewhere.example": "/"} {
		equal(t, next, stranger(s).submit("/sign-in?next="+url.QueryEscape(next), "token", s.Token), want)
	}
	portal := portalLink(s.API, "default", "").Token
	for token, status := range map[string]int{"unknown": 401, addToken(s, "publish").Token: 404, portal: 404} {
		contains(t, stranger(s).must(status, "POST /sign-in", "token", token).Body, `aria-invalid="true"`)
		stranger(s).with("Cookie", "surehook_session="+token).must(303, "GET /")
	}
}

func TestReadTokenOnlyLooks(t *testing.T) {
	t.Parallel()
	s := start(t)
	c := addCustomer(s, "acme")
	v, endpoint := signIn(s, addToken(s, "read").Token), "/endpoints/"+c.endpoint.ID
	for _, path := range []string{"/", "/dead-letters", "/endpoints", endpoint, "/events/" + c.event, "/deliveries/" + c.delivery, "/tenants/acme"} {
		if body := v.must(200, "GET "+path).Body; strings.Contains(body, c.endpoint.URL) || strings.Contains(body, ">Replay") {
			t.Errorf("%s shows more than the origin, or offers a replay", path)
		}
	}
	for _, route := range []string{"POST " + endpoint + "/secrets", "POST " + endpoint + "/pause", "POST /deliveries/" + c.delivery + "/replay", "GET /tokens", "GET /sources", "GET /audit"} {
		v.must(404, route, "reveal", "yes")
	}
}

func sign(secret, body string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return mac.Sum(nil)
}
