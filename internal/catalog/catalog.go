// Package catalog keeps the configuration in memory, so that publishing and
// sending cost no query. It loads a stream when it is first used, and keeps
// the endpoints that get events.
package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

// maxAge is how long the catalog answers without having heard from the store.
const maxAge = 2 * time.Second

// patience is how long it waits for the store.
const patience = 5 * time.Second

// Stream is a stream at one version, with its endpoints at that version or a later one.
type Stream struct {
	*model.Stream
	subscriptions *subscriptions // guarded by the catalog's lock, and shared by the stream's versions
}

// Up to so many endpoints are kept along with their stream, which spares its first event a query.
const fewEndpoints = 16

type name struct {
	kind model.Kind
	id   string
}

// Catalog is the cache.
type Catalog struct {
	store *store.Store

	// loading is held while streams are read, so that an older read never overwrites a newer one.
	loading chan struct{}

	mu        sync.RWMutex
	version   int64
	refreshed time.Time
	byName    map[name]*Stream
	streams   map[int64]*Stream
	endpoints map[int64]*model.Endpoint
	tokens    map[model.TokenHash]*model.Token

	typesVersion int64
	types        map[string]*model.EventType
}

// New makes an empty catalog.
func New(s *store.Store) *Catalog {
	return &Catalog{store: s, loading: make(chan struct{}, 1), byName: map[name]*Stream{}, streams: map[int64]*Stream{},
		endpoints: map[int64]*model.Endpoint{}, tokens: map[model.TokenHash]*model.Token{}, types: map[string]*model.EventType{}}
}

// Run follows changes until ctx ends.
func (c *Catalog) Run(ctx context.Context) {
	for tick := time.Tick(maxAge / 4); ctx.Err() == nil; {
		_ = c.refresh(ctx, time.Now()) // whoever needs the catalog next reports the error
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

// Changed makes every change that has committed hold from now on: if the catalog
// cannot catch up, it answers nothing until it can.
func (c *Catalog) Changed(ctx context.Context) {
	if c.refresh(ctx, time.Now()) != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.refreshed = time.Time{}
	}
}

// Stream finds a stream by its id.
func (c *Catalog) Stream(ctx context.Context, kind model.Kind, id string) (*Stream, error) {
	stream, err := cached(ctx, c, c.byName, name{kind, id})
	if stream != nil || err != nil {
		return stream, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := c.store.Stream(ctx, kind, id)
	if err != nil {
		return nil, err
	}
	if stream, err = c.ensure(ctx, found.Key); err == nil && stream.Removed {
		return nil, model.NotFound(string(kind), id)
	}
	return stream, err
}

// StreamByKey finds a stream, even one that was removed.
func (c *Catalog) StreamByKey(ctx context.Context, key int64) (*Stream, error) {
	stream, err := cached(ctx, c, c.streams, key)
	if stream != nil || err != nil {
		return stream, err
	}
	return c.ensure(ctx, key)
}

// Endpoint finds an endpoint by its key, even one that was removed.
func (c *Catalog) Endpoint(ctx context.Context, key int64) (*model.Endpoint, error) {
	endpoint, err := cached(ctx, c, c.endpoints, key)
	if endpoint != nil || err != nil {
		return endpoint, err
	}
	loaded, err := c.loadEndpoints(ctx, []int64{key})
	if err != nil || len(loaded) == 0 {
		return nil, cmp.Or(err, model.NotFound("endpoint", strconv.FormatInt(key, 10)))
	}
	return loaded[0], nil
}

// Route gives an event the endpoints of its stream that want it.
func (c *Catalog) Route(ctx context.Context, stream *Stream, event *model.Event) error {
	c.mu.RLock()
	keys := stream.subscriptions.match(event.Type)
	found, missing := make([]*model.Endpoint, 0, len(keys)), keys[:0]
	for _, key := range keys {
		if endpoint := c.endpoints[key]; endpoint != nil {
			found = append(found, endpoint)
		} else {
			missing = append(missing, key)
		}
	}
	c.mu.RUnlock()
	if len(missing) > 0 {
		loaded, err := c.loadEndpoints(ctx, missing)
		if err != nil {
			return err
		}
		found = append(found, loaded...)
	}
	// One that was loaded by itself can be newer than the subscriptions.
	event.Endpoints = slices.DeleteFunc(found, func(e *model.Endpoint) bool {
		return !e.Hears(event.Channels) || e.Version > stream.Version && (e.Removed || e.Disabled || !model.Wants(e.EventTypes, event.Type))
	})
	return nil
}

// EventType finds an entry of the catalogue, or nil.
func (c *Catalog) EventType(ctx context.Context, name string) (*model.EventType, error) {
	return cached(ctx, c, c.types, name)
}

// Token finds a token by its hash.
func (c *Catalog) Token(ctx context.Context, hash model.TokenHash) (*model.Token, error) {
	token, err := cached(ctx, c, c.tokens, hash)
	if token != nil || err != nil {
		return token, err
	}
	c.mu.RLock()
	version := c.version
	c.mu.RUnlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if token, err = c.store.Token(ctx, hash); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.version == version { // or it may have been revoked since it was read
		c.tokens[hash] = token
	}
	return token, nil
}

// cached looks in one of the catalog's maps, after a refresh if one is overdue.
func cached[K comparable, V any](ctx context.Context, c *Catalog, m map[K]*V, key K) (*V, error) {
	for refreshed := false; ; refreshed = true {
		c.mu.RLock()
		value, fresh := m[key], time.Since(c.refreshed) < maxAge
		c.mu.RUnlock()
		if fresh || refreshed {
			return value, nil
		}
		if err := c.refresh(ctx, time.Now().Add(-maxAge/2)); err != nil {
			return nil, fmt.Errorf("refreshing the configuration: %w", err)
		}
	}
}
