package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// lineup holds the flags that choose which Surehooks to compare.
type lineup struct {
	Surehook []string `type:"existingfile" placeholder:"PATH" help:"Binary to measure; may repeat. By default ../cmd/surehook is built."`
	Postgres bool     `help:"Store in a throwaway PostgreSQL instead of SQLite."`
	Nodes    []int    `default:"1" help:"Nodes on that PostgreSQL; a list such as 1,3 is compared."`
}

// contender is a kind of gateway, started afresh for each run.
type contender struct {
	name        string
	binary      string // empty for the relay
	nodes       int
	postgres    *postgres // nil for SQLite
	flags       []string  // more for `serve`
	endpoint    string    // more fields for each endpoint, such as `"ordered":true`
	pull        bool      // the endpoints are pulled from
	idle        int       // more endpoints in the default tenant, which get nothing
	commitDelay time.Duration
}

var theRelay = contender{name: "relay", nodes: 1}

func (c contender) isRelay() bool { return c.binary == "" }

// named tells a variation from the contender that it is compared with.
func (c contender) named(variation string) contender {
	c.name += ", " + variation
	return c
}

// each runs a scenario for one Surehook after another.
func (l lineup) each(ctx context.Context, scenario func(contender) error) error {
	return l.with(ctx, func(surehooks []contender) error {
		for _, surehook := range surehooks {
			if err := scenario(surehook); err != nil {
				return err
			}
		}
		return nil
	})
}

// with prepares the binaries and the database, and removes them after the scenario.
func (l lineup) with(ctx context.Context, scenario func(surehooks []contender) error) (err error) {
	if slices.ContainsFunc(l.Nodes, func(n int) bool { return n < 1 || n > 1 && !l.Postgres }) {
		return errors.New("--nodes must be at least 1, and more than 1 needs --postgres")
	}
	if len(l.Surehook) == 0 {
		dir, err := os.MkdirTemp("", "bench-build-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		l.Surehook = []string{filepath.Join(dir, "surehook")}
		if err := runToEnd(exec.Command("go", "build", "-C", "..", "-o", l.Surehook[0], "./cmd/surehook")); err != nil {
			return fmt.Errorf("building Surehook (run from bench/, or pass --surehook): %w", err)
		}
	}
	var database *postgres
	if l.Postgres {
		database = &postgres{}
		defer func() { err = errors.Join(err, database.close()) }()
		if err := database.start(ctx); err != nil {
			return err
		}
	}
	var surehooks []contender
	for i, binary := range l.Surehook {
		name := "surehook"
		if len(l.Surehook) > 1 {
			name = fmt.Sprintf("surehook #%d", i+1)
			fmt.Println(name, "is", binary)
		}
		for _, nodes := range l.Nodes {
			c := contender{name: name, binary: binary, nodes: nodes, postgres: database}
			if l.Postgres {
				c.name += fmt.Sprintf(" pg x%d", nodes)
			}
			surehooks = append(surehooks, c)
		}
	}
	return scenario(surehooks)
}
