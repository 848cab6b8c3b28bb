package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/surehook/surehook/internal/server"
)

type serveCommand struct {
	server.Config
}

func (c *serveCommand) Run(ctx context.Context, out io.Writer) error {
	if err := secretsFromEnv(&c.Config); err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	// Near a container's limit the collector must work harder, where it would let the heap double.
	limit, _ := memlimit.Set(memlimit.WithRatio(0.8)) // fails where there are no cgroups, and leaves Go's own
	defer runtime.KeepAlive(ballast(limit))
	// SQLite's writer spends half its time in fsync, and Go is slow to give its processor to others meanwhile.
	if c.Database == "" && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}

	s, err := server.Start(ctx, c.Config, log)
	if err != nil {
		return err
	}
	log.Info("serving", "url", s.URL)
	if s.New {
		c.welcome(out, s.URL)
	}
	select {
	case <-ctx.Done():
		log.Info("stopping, once the attempts in flight have finished")
	case err = <-s.Failed:
	}
	return errors.Join(err, s.Stop())
}

// secretsFromEnv fills in the settings that can come from a file.
func secretsFromEnv(c *server.Config) (err error) {
	for name, secret := range map[string]*string{"ADMIN_TOKEN": &c.AdminToken, "ENCRYPTION_KEY": &c.EncryptionKey,
		"DATABASE": &c.Database, "EGRESS_PROXY": &c.EgressProxy, "SMTP": &c.SMTP, "ALERT_URL": &c.AlertURL} {
		if *secret == "" {
			if *secret, err = secretFromEnv(name); err != nil {
				return err
			}
		}
	}
	if len(c.Outbox) == 0 {
		urls, err := secretFromEnv("OUTBOX")
		c.Outbox = strings.Fields(urls)
		return err
	}
	return nil
}

// ballast is memory that is never touched, and so never resident. The collector counts
// it, and so runs far less often on a small heap. Unlike a high GOGC, it does not
// multiply a large one.
func ballast(limit int64) []byte {
	if limit < 256<<20 || os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 40<<20)
}

func (c *serveCommand) welcome(out io.Writer, url string) {
	token := "$(cat " + shellQuote(filepath.Join(c.Data, server.TokenFile)) + ")"
	if c.AdminToken != "" {
		token = "$SUREHOOK_ADMIN_TOKEN"
	}
	fmt.Fprintf(out, `
Surehook is running at %[1]s. In another terminal, add your receiver and send it an event:

  AUTH="Authorization: Bearer %[2]s"
  curl -H "$AUTH" %[1]s/v1/endpoints -d '{"url": "http://localhost:3000/webhooks", "internal": true}'
  curl -H "$AUTH" %[1]s/v1/events -d '{"type": "order.paid", "data": {"order": 42}}'
  curl -H "$AUTH" %[1]s/v1/deliveries

"internal" lets an endpoint be private or plain HTTP; leave it out for your customers' URLs.
`, url, token)
	if c.EncryptionKey == "" && c.Database == "" {
		fmt.Fprintf(out, "Keep a copy of %s: the stored secrets cannot be read without it.\n", filepath.Join(c.Data, server.KeyFile))
	}
	fmt.Fprintln(out)
}
