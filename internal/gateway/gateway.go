// Package gateway holds Surehook's operations, and decides who may do them.
package gateway

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/bell"
	"github.com/surehook/surehook/internal/catalog"
	"github.com/surehook/surehook/internal/dispatch"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/metrics"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/tracing"
)

// Gateway is what every interface calls. Set all of its fields before the first use.
type Gateway struct {
	Store      *store.Store
	Catalog    *catalog.Catalog
	Lanes      *dispatch.Dispatcher
	Guard      egress.Guard
	Log        *slog.Logger
	Metrics    *metrics.Metrics
	Tracer     *tracing.Tracer
	PublicURL  string
	MaxBody    int
	AdminToken model.TokenHash
	NodeName   string
	StartedAt  time.Time

	jobs    bell.Bell
	usage   usage
	watches sync.Map // of *sourceWatch, by the source's key
}

// change alters the configuration. When it returns, the change holds on this node.
func (g *Gateway) change(ctx context.Context, who *model.Token, action, subject string, do func(*store.Change) error) error {
	err := g.Store.Change(ctx, func(c *store.Change) error {
		if err := do(c); err != nil {
			return err
		}
		return c.Audit(ctx, entry(who, action, subject, ""))
	})
	if err != nil {
		return err
	}
	g.Catalog.Changed(context.WithoutCancel(ctx))
	g.Log.Info(action, "id", subject, "token", who.ID)
	return nil
}

// mapList turns a page of stored things into a page of what the API shows.
func mapList[From, To any](from client.List[From], show func(From) To) client.List[To] {
	to := client.List[To]{Items: make([]To, len(from.Items)), NextCursor: from.NextCursor}
	for i, item := range from.Items {
		to.Items[i] = show(item)
	}
	return to
}

// only returns the item of a list that was narrowed to one.
func only[T any](list client.List[T], err error, noun, id string) (item T, _ error) {
	if err != nil {
		return item, err
	}
	if len(list.Items) == 0 {
		return item, model.NotFound(noun, id)
	}
	return list.Items[0], nil
}
