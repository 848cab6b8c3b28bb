package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/signature"
)

type demoCommand struct{}

// demo plays a shop that publishes and a customer who receives, on either side of a real server.
type demo struct {
	out      io.Writer
	api      *client.Client
	endpoint client.Endpoint
	verifier atomic.Pointer[signature.Verifier]
	failures atomic.Int32 // how many requests the customer will still fail
	shown    atomic.Bool  // a whole webhook has been printed
	steps    int

	stripeSecret string
}

func (demoCommand) Run(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "surehook-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, err := server.Start(ctx, server.Config{Listen: "127.0.0.1:0", Data: dir, MaxBody: 1 << 20, AllowNet: []string{"127.0.0.1/32"}}, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()

	d := &demo{out: out, api: &client.Client{URL: s.URL, Token: s.AdminToken}}
	customer := httptest.NewServer(http.HandlerFunc(d.receive))
	defer customer.Close()
	fmt.Fprintf(out, "Surehook is running at %s, on a throwaway SQLite database.\n", s.URL)
	if err := d.tell(ctx, customer.URL+"/webhooks"); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nNothing was lost. To do the same with your own receiver, run: surehook serve")
	if !newPrinter(out).terminal {
		return nil
	}
	return d.stayUp(ctx)
}

// tell goes through the story, a scene at a time.
func (d *demo) tell(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := d.subscribe(ctx, url); err != nil {
		return err
	}
	for _, scene := range []func(context.Context) error{d.signed, d.retried, d.deadLetter, d.received} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) subscribe(ctx context.Context, url string) (err error) {
	d.step("A customer subscribes to order.*, with three quick attempts for each event.")
	spec := client.EndpointSpec{URL: url, Internal: true, EventTypes: []string{"order.*"}}
	spec.Retry = client.Retry{Base: new(client.Duration(300 * time.Millisecond)), MaxAttempts: new(3)}
	if d.endpoint, err = d.api.CreateEndpoint(ctx, spec); err != nil {
		return err
	}
	d.say("surehook", "endpoint %s, with a secret of its own", d.endpoint.ID)
	verifier, err := signature.NewVerifier(signature.Scheme{Name: "standard-webhooks"}, d.endpoint.Secret)
	d.verifier.Store(verifier)
	return err
}

func (d *demo) signed(ctx context.Context) error {
	d.step("Signed: the shop publishes, and the customer checks the signature.")
	_, err := d.publish(ctx, "order.created", 0, client.Completed)
	return err
}

func (d *demo) retried(ctx context.Context) error {
	d.step("Retried: the customer's server fails twice, and Surehook backs off and tries again.")
	_, err := d.publish(ctx, "order.paid", 2, client.Completed)
	return err
}

func (d *demo) deadLetter(ctx context.Context) error {
	d.step("Dead-lettered: it stays down, so Surehook keeps the event with all that happened to it.")
	delivery, err := d.publish(ctx, "order.shipped", 3, client.Failed)
	if err != nil {
		return err
	}
	d.step("Replayed: the customer has mended it, and gets the same event, signed afresh.")
	d.say("shop", "POST /v1/deliveries/%s/replay", delivery.ID)
	if _, err := d.api.ReplayDelivery(ctx, delivery.ID); err != nil {
		return err
	}
	_, err = d.await(ctx, delivery.EventID, client.Completed)
	return err
}

func (d *demo) publish(ctx context.Context, eventType string, failures int32, want client.Status) (client.Delivery, error) {
	d.failures.Store(failures)
	d.say("shop", "POST /v1/events %s", eventType)
	receipt, err := d.api.Publish(ctx, client.Publication{Type: eventType, Data: []byte(`{"order":42}`)})
	if err != nil {
		return client.Delivery{}, err
	}
	return d.await(ctx, receipt.EventID, want)
}

// await follows an event's delivery to its end, and reports what the API says of it.
func (d *demo) await(ctx context.Context, event string, want client.Status) (delivery client.Delivery, err error) {
	for tick := time.Tick(20 * time.Millisecond); delivery.ID == "" || !delivery.NextAttemptAt.IsZero(); <-tick {
		for delivery, err = range d.api.Deliveries(ctx, client.DeliveryQuery{DeliveryFilter: client.DeliveryFilter{Event: event}}) {
			if err != nil {
				return delivery, err
			}
		}
	}
	if delivery.Status != want {
		return delivery, fmt.Errorf("the delivery ended %s, not %s: %s", delivery.Status, want, delivery.LastError)
	}
	endpoint, err := d.api.Endpoint(ctx, d.endpoint.ID)
	if err != nil {
		return delivery, err
	}
	if want == client.Failed {
		d.say("surehook", "dead letter (%s): %s", delivery.Reason, delivery.LastError)
	}
	d.say("surehook", "%s at attempt %d; the endpoint is %s", delivery.Status, delivery.AttemptCount, endpoint.Status)
	return delivery, nil
}

func (d *demo) receive(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a body cut short fails its signature
	result, err := d.verifier.Load().Verify(signature.Request{Header: r.Header, Body: body})
	status := http.StatusOK
	switch {
	case err != nil:
		status = http.StatusUnauthorized
	case d.failures.Add(-1) >= 0:
		status = http.StatusInternalServerError
	case !d.shown.Swap(true):
		d.say("customer", "%s", body)
		d.say("customer", "webhook-signature: %s", r.Header.Get("Webhook-Signature"))
	}
	d.say("customer", "%s: signature valid: %t; answers %d", result.ID, err == nil, status)
	w.WriteHeader(status)
}

func (d *demo) step(title string) {
	d.steps++
	fmt.Fprintf(d.out, "\n%d. %s\n", d.steps, title)
}

func (d *demo) say(who, format string, args ...any) {
	fmt.Fprintf(d.out, "   %-9s %s\n", who, fmt.Sprintf(format, args...))
}
