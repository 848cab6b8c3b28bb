package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/drain"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/web"
)

// Config is how a server is run. Its tags make the flags of `surehook serve`.
type Config struct {
	Listen              string          `env:"SUREHOOK_LISTEN" default:"127.0.0.1:8484" help:"Address to serve on. Beyond loopback it needs --tls-cert, --acme-domain or --trusted-proxy."`
	Data                string          `env:"SUREHOOK_DATA" default:"./surehook-data" help:"Folder for the database, the encryption key and the admin token."`
	RequireVolume       bool            `env:"SUREHOOK_REQUIRE_VOLUME" help:"Refuse to keep SQLite anywhere but on a mounted volume. The container image sets it."`
	Database            string          `env:"SUREHOOK_DATABASE" placeholder:"URL" help:"PostgreSQL to use in place of SQLite: postgres://user:password@host/name."`
	PublicURL           string          `env:"SUREHOOK_PUBLIC_URL" placeholder:"URL" help:"Where providers and customers reach this server. Required behind a proxy."`
	AdminListen         string          `env:"SUREHOOK_ADMIN_LISTEN" placeholder:"ADDRESS" help:"Serve the API, the dashboard and the metrics here instead; /in and the portal stay on --listen."`
	TLSCert             string          `env:"SUREHOOK_TLS_CERT" placeholder:"FILE" help:"Certificate chain to serve HTTPS with, in PEM. Reloaded when it changes."`
	TLSKey              string          `env:"SUREHOOK_TLS_KEY" placeholder:"FILE" help:"Private key of --tls-cert, in PEM."`
	ACMEDomain          string          `name:"acme-domain" env:"SUREHOOK_ACME_DOMAIN" placeholder:"NAME" help:"Get and renew a certificate for this name, accepting the authority's terms. Its port 443 must reach --listen."`
	ACMEEmail           string          `name:"acme-email" env:"SUREHOOK_ACME_EMAIL" placeholder:"ADDRESS" help:"Where the certificate authority can reach you."`
	ACMEDirectory       string          `name:"acme-directory" env:"SUREHOOK_ACME_DIRECTORY" default:"https://acme-v02.api.letsencrypt.org/directory" help:"ACME directory of the certificate authority."`
	ACMERoot            string          `name:"acme-root" env:"SUREHOOK_ACME_ROOT" placeholder:"FILE" help:"Root certificate of a private --acme-directory, in PEM."`
	TrustedProxy        []string        `env:"SUREHOOK_TRUSTED_PROXY" placeholder:"CIDR" help:"Where the proxy that ends TLS connects from, or 'private'."`
	AllowNet            []string        `env:"SUREHOOK_ALLOW_NET" placeholder:"CIDR" help:"Private range that any endpoint may reach, over plain HTTP too."`
	EgressProxy         string          `env:"SUREHOOK_EGRESS_PROXY" placeholder:"URL" help:"HTTP proxy that every outgoing request goes through, for a fixed address."`
	SMTP                string          `env:"SUREHOOK_SMTP" placeholder:"URL" help:"Mail server for alerts: smtp://user:password@host:587, or smtps://."`
	AlertFrom           string          `env:"SUREHOOK_ALERT_FROM" placeholder:"ADDRESS" help:"Whom alerts come from."`
	AlertEmail          []string        `env:"SUREHOOK_ALERT_EMAIL" placeholder:"ADDRESS" help:"Whom every alert goes to. Tenants get their own at their contactEmail."`
	AlertURL            string          `env:"SUREHOOK_ALERT_URL" placeholder:"URL" help:"Slack-style incoming webhook for alerts."`
	PortalOrigin        []string        `env:"SUREHOOK_PORTAL_ORIGIN" placeholder:"ORIGIN" help:"Site that may show the portal in an iframe, such as https://app.example.com."`
	PortalName          string          `env:"SUREHOOK_PORTAL_NAME" placeholder:"NAME" help:"Your name, as the portal shows it."`
	PortalLogo          string          `env:"SUREHOOK_PORTAL_LOGO" placeholder:"FILE" help:"Your logo for the portal: SVG, PNG, JPEG or WebP."`
	PortalColor         string          `env:"SUREHOOK_PORTAL_COLOR" placeholder:"HEX" help:"Your colour for the portal, such as #0a7d55."`
	MaxBody             client.Size     `env:"SUREHOOK_MAX_BODY" default:"1MiB" help:"Largest event, up to 32MiB."`
	Retention           client.Duration `env:"SUREHOOK_RETENTION" default:"30d" help:"How long finished events are kept. 0 is for ever."`
	DeadLetterRetention client.Duration `env:"SUREHOOK_DEAD_LETTER_RETENTION" placeholder:"DURATION" help:"How long events with a dead letter are kept. The default is until it is replayed or discarded."`
	DedupeWindow        client.Duration `env:"SUREHOOK_DEDUPE_WINDOW" default:"90d" help:"How long idempotency keys are kept. 0 is for ever."`
	Outbox              []string        `env:"SUREHOOK_OUTBOX" sep:"none" placeholder:"URL" help:"Your own database, whose table surehook_outbox to drain: postgres://, mysql:// or sqlite:PATH."`
	LogLevel            slog.Level      `env:"SUREHOOK_LOG_LEVEL" default:"info" help:"debug, info, warn or error. debug adds a line per event and attempt."`

	// These have no flag, which other users of the machine could read.
	AdminToken    string `kong:"-"`
	EncryptionKey string `kong:"-"`

	// AlertQuiet is how long alerts are gathered for one message. Only tests shorten it.
	AlertQuiet time.Duration `kong:"-"`
}

// settings are the parts of a Config that need reading.
type settings struct {
	proxies, allowed model.Networks
	egressProxy      *url.URL
	publicURL        string
	portal           *web.Portal
	outboxes         []drain.Database
}

// Validate reports a flag whose value cannot be used.
func (c Config) Validate() error {
	_, err := c.parse()
	return err
}

func (c Config) parse() (s settings, err error) {
	if s.proxies, err = model.ParseNetworks(c.TrustedProxy...); err != nil {
		return s, fmt.Errorf("--trusted-proxy: %w", err)
	}
	if s.allowed, err = model.ParseNetworks(c.AllowNet...); err != nil {
		return s, fmt.Errorf("--allow-net: %w", err)
	}
	if err := model.CheckRange("--max-body", &c.MaxBody, 1<<10, model.LargestBody); err != nil {
		return s, err
	}
	if c.EgressProxy != "" {
		if s.egressProxy, err = egress.ParseProxy(c.EgressProxy); err != nil {
			return s, fmt.Errorf("--egress-proxy: %w", err)
		}
	}
	if s.portal, err = web.NewPortal(c.PortalOrigin, c.PortalName, c.PortalLogo, c.PortalColor); err != nil {
		return s, err
	}
	for i, address := range strings.Fields(strings.Join(c.Outbox, " ")) { // the variable holds them all
		database, err := drain.ParseURL(address)
		if err != nil {
			return s, fmt.Errorf("--outbox, URL %d: %w", i+1, err)
		}
		s.outboxes = append(s.outboxes, database)
	}
	if err := c.checkACME(); err != nil {
		return s, err
	}
	if c.PublicURL == "" {
		if c.ACMEDomain != "" {
			s.publicURL = "https://" + strings.ToLower(c.ACMEDomain)
		} else if len(s.proxies) > 0 {
			return s, errors.New("behind a proxy the server cannot tell its own address, which some providers sign; add --public-url, such as https://hooks.example.com")
		}
		return s, nil
	}
	address, credentials, err := model.ParseURL(c.PublicURL)
	if err != nil || credentials != nil || strings.Contains(address, "?") {
		return s, errors.New("--public-url: write a URL with no query, such as https://hooks.example.com")
	}
	s.publicURL = strings.TrimSuffix(address, "/")
	return s, nil
}
