// Package notify tells people of alerts, by email and in Slack. Each way of telling is a
// pull endpoint of the alert stream, so it is as durable as any delivery, and is retried like one.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

const (
	maxLines = 30              // how many alerts a message spells out
	maxPause = 5 * time.Minute // between two tries of a channel that fails
)

// Notifier sends the alerts. What is left zero is not used.
type Notifier struct {
	Gateway   *gateway.Gateway
	Log       *slog.Logger
	Mail      *Mail
	Operators []string // their email addresses
	Slack     *Slack
	// Alerts are gathered into one message until none has come for this long, or for six times as long in all.
	Quiet time.Duration
}

const tenantEmail = "surehook-tenant-email"

// channel is a way of telling.
type channel struct {
	endpoint string
	inUse    bool
	// recipient says whom an alert is for; "" is nobody.
	recipient func(context.Context, client.Alert) (string, error)
	send      func(ctx context.Context, recipient, subject, text string) error
}

func (n *Notifier) channels() []channel {
	operators := func(context.Context, client.Alert) (string, error) { return strings.Join(n.Operators, ","), nil }
	slack := func(context.Context, client.Alert) (string, error) { return "slack", nil }
	return []channel{
		{"surehook-email", n.Mail != nil && len(n.Operators) > 0, operators, n.Mail.send},
		{tenantEmail, n.Mail != nil, n.contact, n.Mail.send},
		{"surehook-slack", n.Slack != nil, slack, n.Slack.send},
	}
}

// contact is the tenant's address, for an alert about an endpoint that the tenant can see.
func (n *Notifier) contact(ctx context.Context, alert client.Alert) (string, error) {
	if alert.Tenant == "" || alert.Internal {
		return "", nil
	}
	tenant, err := n.Gateway.Tenant(ctx, gateway.System, alert.Tenant)
	if model.IsNotFound(err) {
		return "", nil
	}
	return tenant.ContactEmail, err
}

// Subscribe gives each channel in use its endpoint, and removes those of the others unless another node may use them.
func (n *Notifier) Subscribe(ctx context.Context) error {
	// The channel does the waiting. Were each alert to back off alone, one message would come apart into many.
	atOnce := new(client.Duration(time.Millisecond))
	for _, c := range n.channels() {
		endpoint, err := n.Gateway.Endpoint(ctx, gateway.System, c.endpoint)
		switch {
		case model.IsNotFound(err) && c.inUse:
			_, err = n.Gateway.PutEndpoint(ctx, gateway.System, c.endpoint, client.EndpointSpec{Stream: client.Stream{Source: model.AlertStream},
				Description: "Made by the server, from its flags for alerts.", Routing: client.Routing{Pull: true},
				EndpointOptions: client.EndpointOptions{Retry: client.Retry{Base: atOnce, Cap: atOnce}}})
		case err == nil && c.inUse && endpoint.Source != model.AlertStream:
			err = fmt.Errorf("they need the endpoint id %s, which is taken; start without the flags for alerts, and remove that endpoint", c.endpoint)
		case err != nil || c.inUse || endpoint.Source != model.AlertStream:
		case n.Gateway.Store.Shared():
			n.Log.Warn("this node lacks the flags to send the alerts of an endpoint; remove it if no node has them", "endpoint", c.endpoint)
		default:
			err = n.Gateway.RemoveEndpoint(ctx, gateway.System, c.endpoint)
		}
		if err != nil && !model.IsNotFound(err) {
			return fmt.Errorf("subscribing to alerts: %w", err)
		}
	}
	return nil
}

// Run sends until ctx ends. In a cluster the leader does, so that an outage is one message.
func (n *Notifier) Run(ctx context.Context) {
	var loops sync.WaitGroup
	for _, c := range n.channels() {
		loops.Go(func() {
			for backoff := n.Quiet; c.inUse && ctx.Err() == nil; {
				pause := min(n.Quiet, time.Second)
				if n.Gateway.Lanes.Leads() || n.overdue(ctx, c) {
					if err := n.tell(ctx, c, n.gather(ctx, c)); err != nil {
						n.Log.Warn("cannot send an alert; it will be tried again", "endpoint", c.endpoint, "error", err)
						pause, backoff = backoff, min(2*backoff, maxPause)
					} else {
						backoff = n.Quiet
					}
				}
				select {
				case <-time.After(pause):
				case <-ctx.Done():
				}
			}
		})
	}
	loops.Wait()
}

// overdue reports whether an alert has waited for twice as long as gathering takes. The leader may lack the channel's flags.
func (n *Notifier) overdue(ctx context.Context, c channel) bool {
	endpoint, err := n.Gateway.Endpoint(ctx, gateway.System, c.endpoint)
	return err == nil && endpoint.Pending > 0 && time.Since(endpoint.OldestPendingAt) > 12*n.Quiet
}

func (n *Notifier) gather(running context.Context, c channel) (items []client.Pulled) {
	// A pull that is cut off while it commits leaves its alerts leased to nobody. A stop ends its wait anyway.
	ctx, cancel := context.WithCancel(context.WithoutCancel(running))
	defer cancel()
	defer context.AfterFunc(running, func() { time.AfterFunc(5*time.Second, cancel) })()
	pull := client.Pull{Max: new(1000), Wait: client.Duration(n.Quiet), Lease: new(client.Duration(6*n.Quiet + 5*time.Minute))}
	for first := time.Now(); len(items) < 20_000 && time.Since(first) < 6*n.Quiet; {
		pulled, err := n.Gateway.Pull(ctx, gateway.System, c.endpoint, pull)
		if err != nil || len(pulled.Items) == 0 {
			break
		}
		items = append(items, pulled.Items...)
	}
	return items
}

// tell sends one message to each recipient. It does so even while the server stops, so that no alert waits out its lease.
func (n *Notifier) tell(ctx context.Context, c channel, items []client.Pulled) (failed error) {
	stopping, began := ctx, time.Now()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	alerts, receipts := map[string][]client.Alert{}, map[string][]string{}
	for _, item := range items {
		var envelope struct {
			Data client.Alert `json:"data"`
		}
		_ = json.Unmarshal(item.BodyBase64, &envelope) // a test event can hold anything
		envelope.Data.Message = cmp.Or(envelope.Data.Message, "This is a test of the alerts.")
		if c.endpoint == tenantEmail {
			envelope.Data.Error = egress.ForCustomers(envelope.Data.Error)
		}
		recipient, err := c.recipient(ctx, envelope.Data)
		if err != nil {
			return err
		}
		alerts[recipient], receipts[recipient] = append(alerts[recipient], envelope.Data), append(receipts[recipient], item.Receipt)
	}
	for recipient, all := range receipts {
		settle, outcome := n.Gateway.Ack, client.Receipts{}
		if recipient != "" {
			subject, text := compose(alerts[recipient])
			// A mail server that hangs for each of many tenants must not hold up a stop, or outlast the lease.
			err := errors.New("its turn did not come")
			if took := time.Since(began); took < 10*time.Second || took < 3*time.Minute && stopping.Err() == nil {
				err = c.send(ctx, recipient, subject, text)
			}
			if err != nil {
				settle, outcome.Error, failed = n.Gateway.Nack, fmt.Sprintf("%.200q", err.Error()), cmp.Or(failed, err)
			}
		}
		for outcome.Receipts = range slices.Chunk(all, 1000) {
			_, err := settle(ctx, gateway.System, c.endpoint, outcome)
			failed = cmp.Or(failed, err)
		}
	}
	return failed
}

func compose(alerts []client.Alert) (subject, text string) {
	subject = "Webhooks: " + alerts[0].Message
	if len(alerts) > 1 {
		subject = fmt.Sprintf("Webhooks: %d alerts", len(alerts))
	}
	for _, alert := range alerts[:min(len(alerts), maxLines)] {
		if text += "- " + alert.Message; alert.Error != "" {
			text += " Last error: " + strings.Join(strings.Fields(alert.Error), " ")
		}
		text += "\n"
	}
	if len(alerts) > maxLines {
		text += fmt.Sprintf("… and %d more.\n", len(alerts)-maxLines)
	}
	return subject, text
}
