package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/signature"
)

// received plays Stripe, a forger, and the shop's own Stripe handler.
func (d *demo) received(ctx context.Context) error {
	d.step("Received: Stripe's request is verified, stored, and forwarded to a handler written for Stripe.")
	secret := signature.NewSecret()
	d.stripeSecret = secret
	stripe, err := signature.NewReceiver(signature.Source{Scheme: signature.Scheme{Name: "stripe"}, Secrets: []string{secret}})
	if err != nil {
		return err
	}
	handled := make(chan string, 3)
	handler := httptest.NewServer(stripe.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		webhook, _ := signature.FromContext(r.Context())
		handled <- webhook.Type
	})))
	defer handler.Close()

	source, err := d.api.PutSource(ctx, "stripe", client.SourceSpec{SourceOptions: client.SourceOptions{Provider: "stripe"}, Secret: secret})
	if err != nil {
		return err
	}
	endpoint, err := d.api.CreateEndpoint(ctx, client.EndpointSpec{URL: handler.URL, Stream: client.Stream{Source: source.ID}, Internal: true})
	if err != nil {
		return err
	}
	genuine, err := signature.Sample("stripe", secret, source.URL, time.Now())
	if err == nil {
		err = d.post(ctx, "stripe", genuine, http.StatusOK)
	}
	if err != nil {
		return err
	}
	select {
	case eventType := <-handled:
		d.say("shop", "handles %s; Stripe-Signature valid", eventType)
	case <-ctx.Done():
		return ctx.Err()
	}

	d.step("Duplicate: Stripe sends it again, and is thanked, but the handler does not see it twice.")
	if err := d.post(ctx, "stripe", genuine, http.StatusOK); err != nil {
		return err
	}

	d.step("Forged: someone without the secret learns nothing, and the operator learns why.")
	forged, err := signature.Sample("stripe", signature.NewSecret(), source.URL, time.Now())
	if err == nil {
		err = d.post(ctx, "forger", forged, http.StatusUnauthorized)
	}
	var rejections client.Rejections
	if err == nil {
		rejections, err = d.api.Rejections(ctx, source.ID)
	}
	for _, rejection := range rejections.Items {
		d.say("surehook", "rejected a request from %s: %s", rejection.Address, rejection.Reason)
	}
	return cmp.Or(err, d.api.RemoveEndpoint(ctx, endpoint.ID)) // its handler ends with this scene
}

func (d *demo) post(ctx context.Context, who string, req signature.Request, want int) error {
	d.say(who, "POST %s", req.URL)
	reply, err := send(ctx, req)
	if err != nil {
		return err
	}
	d.say("surehook", "%s", strings.TrimSpace(fmt.Sprintf("%d %s", reply.Status, reply.Body)))
	if reply.Status != want {
		return fmt.Errorf("got %d, not %d", reply.Status, want)
	}
	return nil
}
