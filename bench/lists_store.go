package main

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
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
)

//go:embed lists.sql
var fillSQL string

// withStore runs each Surehook on a full store, which it fills unless one was kept.
func (c *listsCmd) withStore(ctx context.Context, run func(*gateway) error) error {
	kept := ""
	if c.Keep != "" {
		kept = filepath.Join(c.Keep, "sqlite")
		if c.Lineup.Postgres {
			kept, c.Lineup.keep = filepath.Join(c.Keep, "nodes"), filepath.Join(c.Keep, "postgres")
		}
		if err := os.MkdirAll(kept, 0o755); err != nil {
			return err
		}
	}
	return c.Lineup.each(ctx, func(surehook contender) (err error) {
		scratch, err := os.MkdirTemp("", "bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		// The store holds no secret, and a later run must have the same key.
		g := &gateway{contender: surehook, sink: &sink{}, dir: cmp.Or(kept, scratch), database: "lists", token: rand.Text() + rand.Text(),
			key: base64.StdEncoding.EncodeToString([]byte("the key of the lists' benchmark."))}
		defer func() { err = errors.Join(err, stopNodes(g)) }()
		if _, err = os.Stat(filepath.Join(g.dir, "filled")); err == nil {
			err = g.startNode(ctx)
		} else {
			err = c.makeStore(ctx, g)
		}
		if err != nil {
			return err
		}
		return run(g)
	})
}

// makeStore replaces whatever an earlier run has left.
func (c *listsCmd) makeStore(ctx context.Context, g *gateway) error {
	start := now()
	err := os.RemoveAll(g.dataFolder(0))
	if g.postgres != nil {
		err = errors.Join(err, g.postgres.execute("DROP DATABASE IF EXISTS "+g.database), g.postgres.execute("CREATE DATABASE "+g.database))
	}
	if err != nil {
		return err
	}
	if err := g.startNode(ctx); err != nil {
		return err
	}
	if err := seed(ctx, g); err != nil {
		return err
	}
	if err := c.fill(ctx, g); err != nil {
		return err
	}
	fmt.Printf("%s: stored %d events in %.0f s\n", g.name, c.Events, (now() - start).Seconds())
	return os.WriteFile(filepath.Join(g.dir, "filled"), nil, 0o644)
}

func stopNodes(g *gateway) (err error) {
	for _, n := range g.running {
		err = errors.Join(err, n.stop(syscall.SIGTERM))
	}
	g.running = nil
	return err
}

// seed makes the tenants and endpoints that lists.sql expects, and the event that it multiplies.
func seed(ctx context.Context, g *gateway) error {
	if err := g.createTenants(ctx, listTenants); err != nil {
		return err
	}
	err := g.createMany(ctx, 10*listTenants, http.MethodPut, func(i int) (string, string) {
		return fmt.Sprintf("/endpoints/t%d-%d", i/10, i%10), fmt.Sprintf(`{"pull":true,"tenant":"t%d"}`, i/10)
	})
	if err != nil {
		return err
	}
	return errors.Join(g.api(ctx, http.MethodPost, "/endpoints/t0-9/pause", "", nil), g.api(ctx, http.MethodPost, "/events", `{"type":"common","data":1}`, nil))
}

// fill runs lists.sql while the server is stopped.
func (c *listsCmd) fill(ctx context.Context, g *gateway) error {
	if err := stopNodes(g); err != nil {
		return err
	}
	var digits []string
	for shift := 40; shift >= 0; shift -= 5 {
		digits = append(digits, fmt.Sprintf("substr('0123456789ABCDEFGHJKMNPQRSTVWXYZ', 1 + CAST((plan.at >> %d) & 31 AS INTEGER), 1)", shift))
	}
	script := strings.NewReplacer("{events}", strconv.Itoa(c.Events), "{time in base 32}", strings.Join(digits, " || ")).Replace(fillSQL)
	var cmd *exec.Cmd
	if g.postgres != nil {
		cmd = g.postgres.command("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", g.postgres.url(g.database))
		script += "VACUUM ANALYZE;" // as autovacuum would have, over the weeks
	} else {
		cmd = exec.CommandContext(ctx, "sqlite3", "-bail", filepath.Join(g.dataFolder(0), "surehook.db"))
		script = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;\n" + script
	}
	cmd.Stdin = strings.NewReader(script)
	if err := runToEnd(cmd); err != nil {
		return err
	}
	return g.startNode(ctx)
}
