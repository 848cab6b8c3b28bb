package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/signature"
)

type listenCommand struct {
	Source string   `xor:"stream" help:"The source whose events to bring here."`
	Tenant string   `xor:"stream" help:"The tenant whose events to bring here. The default is default."`
	To     string   `required:"" placeholder:"URL" help:"Your handler, such as localhost:3000/webhooks."`
	Type   []string `help:"Only these event types. May repeat."`
	secretFlags
	JSON bool `help:"Print a line of JSON for each event."`
}

func (*listenCommand) Help() string {
	return "It pulls from an endpoint of its own, which it removes when it stops, and which expires within a minute if it is killed. " +
		"A source's events come signed as their provider signs them. Give a secret to keep the same one from run to run.\n\n" +
		examples(`surehook listen --source stripe --to localhost:3000/webhooks`)
}

func (c *listenCommand) Run(ctx context.Context, out io.Writer) error {
	api, err := connect()
	if err != nil {
		return err
	}
	if c.To, err = localURL(c.To); err != nil {
		return err
	}
	spec := client.EndpointSpec{Stream: client.Stream{Tenant: c.Tenant, Source: c.Source}, EventTypes: c.Type, Internal: c.Source != "",
		Description: "surehook listen", Routing: client.Routing{Pull: true, IdleTimeout: new(client.Duration(45 * time.Second))}}
	if spec.Secret, err = c.read(); err != nil {
		return err
	}
	endpoint, err := api.CreateEndpoint(ctx, spec)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = api.RemoveEndpoint(ctx, endpoint.ID) // failing that, it expires
	}()
	if fmt.Fprintf(os.Stderr, "Bringing new events to %s. Ctrl-C stops.\n", c.To); spec.Secret == "" {
		fmt.Fprintf(os.Stderr, "The secret of Surehook's own signatures is %s\n", endpoint.Secret)
	}

	for ctx.Err() == nil {
		if err := c.forward(ctx, api, endpoint.ID, out); isRefusal(err) {
			return err
		} else if err != nil && ctx.Err() == nil {
			note("surehook: trying again: %v", err)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// forward takes one event at a time, so that a handler in a debugger holds only that one.
func (c *listenCommand) forward(ctx context.Context, api *client.Client, endpoint string, out io.Writer) error {
	pull := client.Pull{Max: new(1), Wait: client.Duration(10 * time.Second), Lease: new(client.Duration(time.Minute)), SignFor: c.To}
	pulled, err := api.Pull(ctx, endpoint, pull)
	if err != nil || len(pulled.Items) == 0 {
		return err
	}
	item, header := pulled.Items[0], http.Header{}
	for name, value := range item.Headers {
		header.Set(name, value)
	}
	reply, err := send(ctx, signature.Request{Method: http.MethodPost, URL: item.URL, Header: header, Body: item.BodyBase64})
	settle, outcome := api.Ack, client.Receipts{Receipts: []string{item.Receipt}}
	if err != nil {
		settle, outcome.Error = api.Nack, printable(fmt.Sprintf("%.150s", err), "")
	} else if reply.Status/100 != 2 {
		settle, outcome.Error = api.Nack, fmt.Sprint("the handler answered ", reply.Status)
	}
	if c.JSON {
		_ = printJSON(out, map[string]any{"eventId": item.EventID, "type": item.Type, "statusCode": reply.Status, "error": outcome.Error})
	} else {
		fmt.Fprintln(out, time.Now().Format(time.TimeOnly), printable(item.EventID+" "+item.Type, ""), cmp.Or(outcome.Error, fmt.Sprint(reply.Status)))
	}
	_, err = settle(ctx, endpoint, outcome)
	return err
}
