package catalog

import (
	"context"
	"time"

	"github.com/surehook/surehook/internal/model"
)

// exclusively runs load with the right to read streams.
func (c *Catalog) exclusively(ctx context.Context, load func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case c.loading <- struct{}{}:
		defer func() { <-c.loading }()
		return load(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refresh takes in every change that committed before since.
func (c *Catalog) refresh(ctx context.Context, since time.Time) error {
	return c.exclusively(ctx, func(ctx context.Context) error {
		c.mu.RLock()
		known, done := c.version, c.refreshed.After(since)
		c.mu.RUnlock()
		if done {
			return nil
		}
		started := time.Now()
		version, typesVersion, err := c.store.Version(ctx)
		if err == nil && typesVersion != c.typesVersion {
			err = c.loadTypes(ctx, typesVersion)
		}
		if err == nil && version != known && len(c.streams) > 0 {
			err = c.reload(ctx, known)
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if version != known {
			clear(c.tokens)
		}
		c.version, c.refreshed = version, started
		return nil
	})
}

func (c *Catalog) loadTypes(ctx context.Context, version int64) error {
	all, err := c.store.AllEventTypes(ctx)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.types)
	for _, entry := range all {
		c.types[entry.Name] = model.NewEventType(entry)
	}
	c.typesVersion = version
	return nil
}

func (c *Catalog) reload(ctx context.Context, after int64) error {
	changed, err := c.store.ChangedStreams(ctx, after)
	for _, key := range changed {
		if err == nil && c.streams[key] != nil {
			_, err = c.load(ctx, key)
		}
	}
	return err
}

func (c *Catalog) ensure(ctx context.Context, key int64) (stream *Stream, err error) {
	err = c.exclusively(ctx, func(ctx context.Context) error {
		if stream = c.streams[key]; stream == nil {
			stream, err = c.load(ctx, key)
		}
		return err
	})
	return stream, err
}

// loadEndpoints returns endpoints of one stream, and keeps them. That stream is then followed, and so are they.
func (c *Catalog) loadEndpoints(ctx context.Context, keys []int64) (found []*model.Endpoint, err error) {
	err = c.exclusively(ctx, func(ctx context.Context) error {
		var missing []int64
		for _, key := range keys {
			if endpoint := c.endpoints[key]; endpoint != nil { // loaded during the wait
				found = append(found, endpoint)
			} else {
				missing = append(missing, key)
			}
		}
		loaded, err := c.store.EndpointsByKey(ctx, missing)
		if err == nil && len(loaded) > 0 && c.streams[loaded[0].Stream] == nil {
			// Read again after their stream, or a change between the two would never reach them.
			if _, err = c.load(ctx, loaded[0].Stream); err == nil {
				loaded, err = c.store.EndpointsByKey(ctx, missing)
			}
		}
		if err != nil {
			return err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, endpoint := range loaded {
			put(c.endpoints, endpoint.Key, endpoint, endpoint.Removed)
		}
		found = append(found, loaded...)
		return nil
	})
	return found, err
}

// load reads a stream, and those of its endpoints that changed since it was last read.
func (c *Catalog) load(ctx context.Context, key int64) (*Stream, error) {
	stream, after := &Stream{subscriptions: &subscriptions{}}, int64(0)
	if old := c.streams[key]; old != nil {
		stream.subscriptions, after = old.subscriptions, old.Version
	}
	var err error
	if stream.Stream, err = c.store.StreamByKey(ctx, key); err != nil {
		return nil, err
	}
	changed, err := c.store.ChangedEndpoints(ctx, key, after)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	stream.subscriptions.update(changed)
	for _, endpoint := range changed {
		if c.endpoints[endpoint.Key] != nil || after == 0 && len(changed) <= fewEndpoints {
			put(c.endpoints, endpoint.Key, endpoint, endpoint.Removed)
		}
	}
	put(c.streams, key, stream, stream.Removed)
	// The id of a removed stream may belong to a new one by now.
	if id := (name{stream.Kind, stream.ID}); c.byName[id] == nil || c.byName[id].Key <= key {
		put(c.byName, id, stream, stream.Removed)
	}
	return stream, nil
}

func put[K comparable, V any](m map[K]V, key K, value V, removed bool) {
	if removed {
		delete(m, key)
	} else {
		m[key] = value
	}
}
