// Package server puts the parts together, serves them, and stops them in order.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/api"
	"github.com/surehook/surehook/internal/catalog"
	"github.com/surehook/surehook/internal/cluster"
	"github.com/surehook/surehook/internal/dispatch"
	"github.com/surehook/surehook/internal/drain"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/ingest"
	"github.com/surehook/surehook/internal/metrics"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/retention"
	"github.com/surehook/surehook/internal/seal"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/svix"
	"github.com/surehook/surehook/internal/tracing"
	"github.com/surehook/surehook/internal/web"
)

// Server is a running Surehook.
type Server struct {
	URL        string // of the API
	PublicURL  string // of /in
	AdminToken string
	New        bool         // this start created the database
	Failed     <-chan error // receives the reason if the listener gives up

	stops []func() error // run last to first
}

// Start starts a server. The context covers only the start.
func Start(ctx context.Context, c Config, log *slog.Logger) (*Server, error) {
	s := &Server{}
	if err := s.start(ctx, c, log); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, c Config, log *slog.Logger) error {
	settings, err := c.parse()
	if err != nil {
		return err
	}
	guard := egress.Guard{Allowed: settings.allowed}
	out := egress.New(guard, settings.egressProxy)
	s.onStop(func() error { out.Close(); return nil })
	notifier, err := c.notifier(out, log)
	if err != nil {
		return err
	}
	// A node on PostgreSQL that is given its secrets needs no disk.
	hasFolder := c.Database == "" || c.AdminToken == "" || c.ACMEDomain != ""
	if hasFolder {
		lock, err := lockFolder(c.Data)
		if err != nil {
			return err
		}
		s.onStop(lock.Close)
	}
	if err := c.checkVolume(); err != nil {
		return err
	}
	public, admin, err := s.openSites(c, settings.egressProxy, log)
	if err != nil {
		return err
	}
	if s.AdminToken, err = c.adminToken(); err != nil {
		return err
	}
	tracer, err := tracing.Start(ctx, log)
	if err != nil {
		return err
	}
	s.onStop(tracer.Stop)
	counts := metrics.New()
	db, _, err := c.openStore(ctx, store.Options{Log: log, Timed: counts.Committed})
	if err != nil {
		return err
	}
	s.onStop(db.Close)
	s.New, s.URL, s.PublicURL = db.New, admin.url, cmp.Or(settings.publicURL, public.url)

	counts.Watch(db.Summary)
	known := catalog.New(db)
	lanes := dispatch.New(db, known, out, counts, log)
	lanes.Tracer = tracer
	g := &gateway.Gateway{Tracer: tracer, Store: db, Catalog: known, Lanes: lanes, Guard: guard, Log: log, Metrics: counts, PublicURL: s.PublicURL,
		MaxBody: int(c.MaxBody), AdminToken: model.HashToken(s.AdminToken), NodeName: public.name(), StartedAt: time.Now()}
	leave := func() {}
	if db.Shared() {
		node, err := cluster.Join(ctx, db, lanes, g.NodeName, log)
		if err != nil {
			return err
		}
		lanes.Share(node.Tell)
		s.run(node.Run) // stops after the lanes, which need its lease to the end
		leave = node.Drain
	}
	s.run(g.RunStats) // stops after the lanes, whose last attempts it counts
	s.run(known.Run, lanes.Run, g.RunJobs, g.RunUsage)
	notifier.Gateway = g
	if err := notifier.Subscribe(ctx); err != nil {
		return err
	}
	sweeper := &retention.Sweeper{Store: db, Catalog: known, Leads: lanes.Leads, Log: log,
		Policy: retention.Policy{Events: time.Duration(c.Retention), DeadLetters: time.Duration(c.DeadLetterRetention), Keys: time.Duration(c.DedupeWindow)}}
	s.run(g.RunMonitor, notifier.Run, sweeper.Run)
	for _, database := range settings.outboxes {
		s.run(drain.New(database, g).Run)
	}

	web.RegisterDashboard(admin.mux, g, api.Register(admin.mux, g, log), log)
	web.RegisterPortal(public.mux, g, settings.portal, ingest.Proxies(settings.proxies), log)
	svix.Register(admin.mux, g, log)
	ingest.Register(public.mux, g, ingest.Proxies(settings.proxies), log)
	failed := make(chan error, 2)
	s.Failed = failed
	for _, site := range slices.Compact([]*site{public, admin}) {
		site.addHealth(db.Ping)
		s.onStop(site.serve(log, failed))
	}
	s.onStop(func() error { leave(); lanes.EndPulls(); return nil })
	if hasFolder {
		return s.announce(c.Data)
	}
	return nil
}

func (c Config) openStore(ctx context.Context, o store.Options) (*store.Store, seal.Key, error) {
	key, err := c.encryptionKey()
	if err != nil {
		return nil, key, err
	}
	if moved := filepath.Join(c.Data, movedFile); c.Database == "" && exists(moved) {
		return nil, key, fmt.Errorf("this installation has moved to PostgreSQL, and its SQLite file would send what is pending a second time; "+
			"set --database, or to go back, stop the nodes and remove %s", moved)
	}
	o.URL, o.Path, o.Key = c.Database, filepath.Join(c.Data, DatabaseFile), key
	db, err := store.Open(ctx, o)
	if errors.Is(err, store.ErrWrongKey) {
		err = fmt.Errorf("%w; set SUREHOOK_ENCRYPTION_KEY to the right one, or put its %s back", err, KeyFile)
	}
	return db, key, err
}

func (s *Server) onStop(stop func() error) { s.stops = append(s.stops, stop) }

// run starts loops that end together when the server stops.
func (s *Server) run(loops ...func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	s.onStop(func() error {
		cancel()
		running.Wait()
		return nil
	})
}

// Stop answers the requests that it has, finishes the attempts in flight, and closes the store.
func (s *Server) Stop() (err error) {
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	s.stops = nil
	return err
}
