package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
)

// apiCommands are those whose Run takes a remote.
type apiCommands struct {
	Open      openCommand       `cmd:"" help:"Sign in to the dashboard, with a link that works once." examples:"| --no-browser"`
	Publish   publishCommand    `cmd:"" help:"Publish events, from flags, a JSON file or JSON Lines."`
	Tail      tailCommand       `cmd:"" help:"Follow deliveries as they happen."`
	Status    statusCommand     `cmd:"" help:"Say what is unhealthy."`
	DLQ       dlqCommands       `cmd:"" help:"See, replay and discard dead letters."`
	Event     eventCommands     `cmd:"" help:"See stored events."`
	Delivery  deliveryCommands  `cmd:"" help:"See, replay and cancel deliveries."`
	Endpoint  endpointCommands  `cmd:"" help:"Manage where webhooks are sent."`
	Source    sourceCommands    `cmd:"" help:"Manage where providers' webhooks are received."`
	Tenant    tenantCommands    `cmd:"" help:"Manage your customers."`
	Token     tokenCommands     `cmd:"" help:"Manage API tokens."`
	EventType eventTypeCommands `cmd:"" help:"Manage the catalogue of event types."`
	Settings  settingsCommands  `cmd:"" help:"See and change what new endpoints start from."`
	Audit     auditCommands     `cmd:"" help:"See what tokens have done."`
	Node      nodeCommands      `cmd:"" help:"See the running servers."`
	Job       jobCommands       `cmd:"" help:"Follow and stop bulk work."`
}

// remote is a server, and the place where its answers are printed.
type remote struct {
	*client.Client
	printer
	ctx context.Context
}

func newRemote(ctx context.Context, out io.Writer, command *kong.Context) (*remote, error) {
	api, err := connect()
	r := &remote{api, newPrinter(out), ctx}
	for _, flag := range command.Flags() {
		r.json = r.json || flag.Name == "json" && command.FlagValue(flag) == true
	}
	return r, err
}

// connect finds the server in SUREHOOK_URL and SUREHOOK_TOKEN, or else in the local data folder.
func connect() (*client.Client, error) {
	token, err := secretFromEnv("TOKEN")
	if err != nil {
		return nil, err
	}
	address := strings.TrimSpace(os.Getenv("SUREHOOK_URL"))
	switch {
	case address == "":
		address, token, err = findLocal(token)
	case !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://"):
		err = errors.New("SUREHOOK_URL must start with https:// or http://")
	case token == "": // the local token goes only to the local server
		err = exitError{exitDenied, errors.New("SUREHOOK_URL is set, so set SUREHOOK_TOKEN or SUREHOOK_TOKEN_FILE too")}
	}
	if err != nil {
		return nil, err
	}
	return &client.Client{URL: address, Token: token, HTTP: &http.Client{Transport: advisingTransport{}, Timeout: 90 * time.Second}}, nil
}

// findLocal returns the address of the data folder's server and, unless one is given, its token.
func findLocal(given string) (address, token string, err error) {
	dir := cmp.Or(os.Getenv("SUREHOOK_DATA"), "surehook-data")
	address, err = server.Address(dir)
	switch {
	case errors.Is(err, server.ErrNotRunning):
		return "", "", exitError{exitUnreachable, fmt.Errorf("%w; start it with: surehook serve --data %s", err, shellQuote(dir))}
	case errors.Is(err, fs.ErrNotExist) && given != "":
		return "http://127.0.0.1:8484", given, nil
	case errors.Is(err, fs.ErrNotExist):
		return "", "", exitError{exitUnreachable, fmt.Errorf("no server is running on %s; start one with `surehook serve`, "+
			"set SUREHOOK_DATA to its data folder, or set SUREHOOK_URL and SUREHOOK_TOKEN", dir)}
	case err != nil:
		return "", "", fmt.Errorf("%w; run this as the server's user, or set SUREHOOK_URL and SUREHOOK_TOKEN", err)
	case given != "":
		return address, given, nil
	}
	if token, err = secretFromEnv("ADMIN_TOKEN"); token == "" && err == nil {
		token, err = secretFlags{SecretFile: filepath.Join(dir, server.TokenFile)}.read()
	}
	if err != nil {
		return "", "", exitError{exitDenied, fmt.Errorf("%w; set SUREHOOK_TOKEN", err)}
	}
	return address, token, nil
}

// advisingTransport says what to do about a server that does not answer.
type advisingTransport struct{}

func (advisingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := http.DefaultTransport.RoundTrip(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = exitError{exitUnreachable, fmt.Errorf("%w; set SUREHOOK_URL to a name that the certificate has, or SSL_CERT_FILE to its authority", err)}
	} else if err != nil && req.Context().Err() == nil {
		err = exitError{exitUnreachable, fmt.Errorf("%w; start the server with `surehook serve`, or set SUREHOOK_URL to its address", err)}
	}
	return res, err
}
