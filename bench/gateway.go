package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// gateway is a running contender with an empty store, whose endpoints lead to a sink.
type gateway struct {
	contender
	sink       *sink
	dir        string
	database   string // its name in PostgreSQL
	token, key string
	secret     string // the source's
	running    []node
	endpoints  []string // Surehook's ids
}

type node struct {
	*process
	url string
}

// with starts a gateway for one run of a load, and removes every trace of it afterwards.
func (c contender) with(ctx context.Context, l load, run func(*gateway) error) (err error) {
	if c.isRelay() {
		l.tenants = 1 // it does no routing
	}
	g := &gateway{
		contender: c,
		database:  "bench_" + strings.ToLower(rand.Text()),
		token:     rand.Text() + rand.Text(),
		secret:    "whsec_" + rand.Text(),
		key:       base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:32]),
	}
	if g.dir, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(g.dir)
	if g.sink, err = startSink(anyPort, l); err != nil {
		return err
	}
	defer g.sink.close()
	if c.postgres != nil {
		if err := c.postgres.execute("CREATE DATABASE " + g.database); err != nil {
			return err
		}
		// Dropping at once keeps its vacuum and checkpoint out of the next contender's run.
		defer func() { err = errors.Join(err, c.postgres.execute("DROP DATABASE "+g.database+" WITH (FORCE)")) }()
		if err := c.postgres.delayCommits(g.database, c.commitDelay); err != nil {
			return err
		}
	}
	defer func() {
		for _, n := range g.running {
			err = errors.Join(err, n.stop(syscall.SIGTERM))
		}
	}()
	for range c.nodes {
		if err := g.startNode(ctx); err != nil {
			return err
		}
	}
	if !c.isRelay() {
		if err := g.configure(ctx); err != nil {
			return err
		}
	}
	return run(g)
}

func (g *gateway) startNode(ctx context.Context) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	cmd := g.command(address)
	if g.sink.https {
		if err := shareCertificate(cmd, g.dir); err != nil {
			return err
		}
	}
	p, err := startProcess(cmd, g.dir)
	if err != nil {
		return err
	}
	n := node{p, g.sink.scheme() + address}
	g.running = append(g.running, n)
	return waitFor(ctx, g.name+" to be ready", func() (bool, error) {
		return g.call(ctx, http.MethodGet, n.url+"/readyz", "", nil) == nil, n.alive()
	})
}

func (g *gateway) command(address string) *exec.Cmd {
	if g.isRelay() {
		cmd := exec.Command("/proc/self/exe", "relay", "--listen", address)
		for nth := range g.sink.fanout {
			cmd.Args = append(cmd.Args, "--to", g.sink.url(0, nth))
		}
		cmd.Env = append(os.Environ(), "GOGC=1000")
		return cmd
	}
	cmd := exec.Command(g.binary, "serve", "--listen", address, "--data", g.dataFolder(len(g.running)))
	cmd.Args = append(cmd.Args, g.flags...)
	cmd.Env = append(environmentWithout("SUREHOOK_"), "SUREHOOK_ADMIN_TOKEN="+g.token)
	if g.postgres != nil {
		cmd.Args = append(cmd.Args, "--database", g.postgres.url(g.database))
		cmd.Env = append(cmd.Env, "SUREHOOK_ENCRYPTION_KEY="+g.key)
	} else if g.commitDelay > 0 {
		return withSlowSyncs(cmd, g.commitDelay)
	}
	return cmd
}

func (g *gateway) dataFolder(node int) string { return filepath.Join(g.dir, "data"+strconv.Itoa(node)) }

// publish sends the sink's load, with an idempotency key on each event if keys is set.
func (g *gateway) publish(ctx context.Context, keys bool) (*generator, error) {
	return g.publishAs(ctx, "order.created", g.sink.load, keys)
}

func (g *gateway) publishAs(ctx context.Context, eventType string, l load, keys bool) (*generator, error) {
	t := target{headers: []string{"Authorization: Bearer " + g.token}, template: `{"type":"` + eventType + `",`}
	if l.orderingKeys > 0 {
		t.template += `"orderingKey":"` + eventType + `-{order}",`
	}
	if l.tenants > 1 {
		t.template += `"tenant":"{tenant}",`
	}
	if keys {
		t.template += `"idempotencyKey":"{key}",`
	}
	t.template += `"data":{data}}`
	path := "/v1/events"
	if l.batch > 0 {
		path += "/batch"
	}
	if l.svix {
		t.template, t.keyHeader, path = `{"eventType":"`+eventType+`","payload":{data}}`, keys, "/api/v1/app/default/msg"
	}
	if l.provider != "" {
		t, path = target{template: receivedTemplate, secret: g.secret}, "/in/"+sourceID
	}
	for _, n := range g.running {
		t.urls = append(t.urls, n.url+path)
	}
	sent, err := publish(ctx, t, l)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", g.name, err)
	}
	return sent, nil
}

// cpu is the time used so far by all the nodes, and by their database.
func (g *gateway) cpu() (nodes, database time.Duration) {
	for _, n := range g.running {
		nodes += n.cpu()
	}
	if g.postgres != nil {
		database = g.postgres.cpu()
	}
	return nodes, database
}

// peakRSS is that of the largest node.
func (g *gateway) peakRSS() (megabytes float64) {
	for _, n := range g.running {
		megabytes = max(megabytes, n.peakRSS())
	}
	return megabytes
}
