package dispatch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	confirmTimeout = 15 * time.Second
	confirmReply   = 2 << 20
)

// ready does what comes before a delivery is sent or pulled: it is filtered, confirmed
// and given its shape. If it is not to go out, the outcome's attempt says why.
func (d *Dispatcher) ready(ctx context.Context, t *target, o *store.Outcome) bool {
	delivery := o.Delivery
	if delivery.Erased() { // since it was queued or replayed
		o.Attempt.Final = model.Erased
		return false
	}
	if delivery.Shape == model.Unshaped {
		shape, output, err := d.applyRules(ctx, t, delivery)
		if stop, ok := errors.AsType[*model.Stop](err); ok {
			o.Attempt = model.Attempt{StartedAt: time.Now(), URL: t.endpoint.URL, Final: stop.Reason, Error: describe(stop, nil)}
			return false
		} else if err != nil { // ctx has ended, so the caller records nothing
			o.Attempt.Error = err.Error()
			return false
		}
		delivery.Shape, delivery.Output, o.Output = shape, output, output
	}
	if delivery.Arrival != nil && !delivery.Confirmed && t.stream.Source.Confirmation.Covers(delivery.Type) {
		o.Attempt = confirm(ctx, d.egress, t.stream.Source.Confirmation, delivery)
		delivery.Confirmed = o.Attempt.Error == ""
	}
	return o.Attempt.Error == ""
}

// confirm asks the provider's API whether an event is true. Unless it is, the attempt
// that it returns has an error, and takes the place of the one that is not made.
func confirm(ctx context.Context, out *egress.Client, c *model.Confirmation, d *model.Delivery) model.Attempt {
	a := model.Attempt{StartedAt: time.Now(), URL: d.Endpoint.URL}
	body := d.Arrival.Readable(d.Body)
	url, header, err := c.Request(body)
	definite := true
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
		defer cancel()
		var reply egress.Reply
		reply, err = out.Do(ctx, egress.Request{Method: http.MethodGet, URL: url, Header: header, Internal: c.Internal, Keep: confirmReply})
		if definite = false; err == nil {
			definite, err = c.Judge(body, reply.Status, reply.Body)
		}
		a.Headers, a.Reply = excerpt(reply.Header), reply.Body[:min(len(reply.Body), egress.Excerpt)]
		a.RetryAfter = retryAfter(reply.Header.Get("Retry-After"), time.Now())
	}
	a.Duration = time.Since(a.StartedAt)
	switch {
	case err != nil && definite:
		a.Error, a.Final = "not confirmed: "+describe(err, url), model.Unconfirmed
	case err != nil:
		a.Error = "cannot confirm it yet: " + describe(err, url)
	}
	return a
}
