// Package retention removes what is no longer needed, in steps so small that publishing does not notice.
package retention

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/catalog"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	// auditPeriod is how long the audit log is kept, unless events are kept for longer.
	auditPeriod = 400 * 24 * time.Hour
	// removedPeriod is how long a removed endpoint keeps its row, from which a node that was out of touch learns of the removal.
	removedPeriod = 30 * 24 * time.Hour
)

// Policy says how long things are kept. Zero is for ever.
type Policy struct {
	Events, DeadLetters, Keys time.Duration
}

// Sweeper applies a policy.
type Sweeper struct {
	Policy
	Store   *store.Store
	Catalog *catalog.Catalog
	Leads   func() bool // only one node sweeps
	Log     *slog.Logger
}

// Run sweeps until ctx ends.
func (s *Sweeper) Run(ctx context.Context) {
	var loops sync.WaitGroup
	every := func(period time.Duration, pass func(context.Context) error) {
		if period > 0 {
			loops.Go(func() { s.repeat(ctx, period, pass) })
		}
	}
	every(min(s.Events, time.Second), s.pruneEvents(s.Events, false))
	every(min(s.DeadLetters, time.Second), s.pruneEvents(s.DeadLetters, true))
	every(min(s.Keys/2, time.Hour), s.pruneKeys)
	every(min(s.Events, time.Hour), inSteps(s.pruneRecords))
	every(min(s.Events, time.Hour), inSteps(s.pruneEndpoints))
	every(10*time.Minute, inSteps(s.Store.PruneStats))
	every(time.Second, s.eraseStreams())
	loops.Wait()
}

func (s *Sweeper) repeat(ctx context.Context, period time.Duration, pass func(context.Context) error) {
	for ctx.Err() == nil {
		wait := time.Second
		if s.Leads() {
			if err := pass(ctx); err == nil {
				wait = max(period, 100*time.Millisecond)
			} else if wait = 10 * time.Second; ctx.Err() == nil {
				s.Log.Warn("retention has to wait for the store", "error", err)
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// pruneEvents follows the moving edge of the period. Now and then it starts from the
// beginning again, for the events that it had to leave because they were unfinished.
func (s *Sweeper) pruneEvents(period time.Duration, dead bool) func(context.Context) error {
	var reached int64
	var restartAt time.Time
	return func(ctx context.Context) (err error) {
		started := time.Now()
		restart := started.After(restartAt)
		if restart {
			reached = 0
		}
		for more := true; more && err == nil; {
			reached, more, err = s.Store.Prune(ctx, reached, started.Add(-period), dead)
		}
		if restart {
			restartAt = time.Now().Add(min(max(period/2, 10*time.Since(started)), time.Hour))
		}
		return err
	}
}

func (s *Sweeper) pruneKeys(ctx context.Context) error {
	now := time.Now()
	return s.removeKeys(ctx, func(key store.StoredKey) (bool, error) {
		age := now.Sub(model.AcceptedAt(key.Event))
		if age < s.Keys {
			return false, nil
		}
		stream, err := s.Catalog.StreamByKey(ctx, key.Stream)
		if err != nil || stream.Source == nil {
			return err == nil, err
		}
		// For so long a captured request could still pass as fresh.
		return age > 2*stream.Source.Receiver.Provider().Tolerance, nil
	})
}

func (s *Sweeper) removeKeys(ctx context.Context, expired func(store.StoredKey) (bool, error)) error {
	for after := (store.StoredKey{}); ; {
		keys, err := s.Store.Keys(ctx, after)
		if err != nil || len(keys) == 0 {
			return err
		}
		after = keys[len(keys)-1]
		keys = slices.DeleteFunc(keys, func(key store.StoredKey) bool {
			gone, failure := expired(key)
			err = cmp.Or(err, failure)
			return !gone
		})
		if err == nil && len(keys) > 0 {
			err = s.Store.RemoveKeys(ctx, keys)
		}
		if err != nil {
			return err
		}
		time.Sleep(2 * time.Millisecond) // it reads the whole table, and nothing waits for that
	}
}

func (s *Sweeper) pruneRecords(ctx context.Context, now time.Time) (more bool, err error) {
	return s.Store.PruneRecords(ctx, now.Add(-max(s.Events, 24*time.Hour)), now.Add(-max(s.Events, auditPeriod)))
}

func (s *Sweeper) pruneEndpoints(ctx context.Context, now time.Time) (more bool, err error) {
	return s.Store.PruneEndpoints(ctx, now.Add(-removedPeriod))
}

// inSteps makes a pass that takes steps until there is no more to do.
func inSteps(step func(context.Context, time.Time) (more bool, err error)) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		for more := true; more && err == nil; {
			more, err = step(ctx, time.Now())
		}
		return err
	}
}

// eraseStreams removes all that is left of removed tenants and sources: at once, and
// again when any publish that was under way must have committed.
func (s *Sweeper) eraseStreams() func(context.Context) error {
	erasedAt := map[int64]time.Time{}
	return func(ctx context.Context) error {
		streams, err := s.Store.RemovedStreams(ctx)
		streams = slices.DeleteFunc(streams, func(stream int64) bool { return time.Since(erasedAt[stream]) < time.Minute })
		if err != nil || len(streams) == 0 {
			return err
		}
		defer s.Store.Scrub(ctx)
		for _, stream := range streams {
			for more := true; more && err == nil; {
				more, err = s.Store.EraseSome(ctx, stream)
			}
		}
		if err == nil {
			err = s.removeKeys(ctx, func(key store.StoredKey) (bool, error) { return slices.Contains(streams, key.Stream), nil })
		}
		for _, stream := range streams {
			if _, again := erasedAt[stream]; err == nil && again {
				err = s.Store.MarkErased(ctx, stream)
				delete(erasedAt, stream)
			} else if err == nil {
				erasedAt[stream] = time.Now()
			}
		}
		return err
	}
}
