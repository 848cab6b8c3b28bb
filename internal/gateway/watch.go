package gateway

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

func (g *Gateway) noteSecret(source *model.Stream, index int) {
	secret := source.Source.Secrets[index].ID
	g.usage.add(secret, store.Usage{Stream: source.Key, Uses: 1, LastUsedAt: time.Now()})
	w := g.watch(source)
	w.mu.Lock()
	w.accepted++
	w.oldSecretUsed = w.oldSecretUsed || index > 0
	w.mu.Unlock()
	if index > 0 {
		g.Metrics.OldSecrets.WithLabelValues(source.ID).Inc()
		w.warnOld.Do(func() {
			g.Log.Warn("an older secret verified a request; the provider does not use the newest yet", "source", source.ID, "secretId", secret)
		})
	}
}

const (
	keptRejections = 100 // how many a source remembers
	fewRejections  = 10  // fewer make no alert
)

// sourceWatch is what this node has seen of a source. It stays in memory, so that a flood of forged requests writes nothing.
type sourceWatch struct {
	warnOld, warnRejected rate.Sometimes

	mu     sync.Mutex
	counts map[string]int64
	recent []client.Rejection // oldest first

	// What alerts go by.
	since              time.Time
	accepted, rejected int64
	oldSecretUsed      bool
	told               map[string]string // the key of the last alert of each type
}

func (g *Gateway) watch(source *model.Stream) *sourceWatch {
	w, ok := g.watches.Load(source.Key)
	if !ok {
		w, _ = g.watches.LoadOrStore(source.Key, &sourceWatch{counts: map[string]int64{}, told: map[string]string{}, since: time.Now(),
			warnOld: rate.Sometimes{Interval: time.Minute}, warnRejected: rate.Sometimes{Interval: time.Minute}})
	}
	return w.(*sourceWatch)
}

// Reject notes a request that was refused. The source is nil if there is none.
func (g *Gateway) Reject(source *model.Stream, from netip.Addr, reason string) {
	if source == nil {
		g.Metrics.Rejected.WithLabelValues("", reason).Inc()
		return
	}
	g.Metrics.Rejected.WithLabelValues(source.ID, reason).Inc()
	w := g.watch(source)
	w.warnRejected.Do(func() { g.Log.Warn("request rejected", "source", source.ID, "address", from, "reason", reason) })
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[reason]++
	w.rejected++
	w.recent = append(w.recent[max(0, len(w.recent)+1-keptRejections):], client.Rejection{At: time.Now(), Address: from.String(), Reason: reason})
}

// Rejections says what this node has refused for a source.
func (g *Gateway) Rejections(ctx context.Context, who *model.Token, id string) (client.Rejections, error) {
	source, err := g.source(ctx, who, id)
	if err != nil {
		return client.Rejections{}, err
	}
	w := g.watch(source)
	w.mu.Lock()
	defer w.mu.Unlock()
	shown := client.Rejections{Node: g.NodeName, Counts: maps.Clone(w.counts), Items: slices.Clone(w.recent)}
	slices.Reverse(shown.Items)
	return shown, nil
}

// watchSources alerts once an hour about a source that rejects most of its requests,
// and once a day about one whose old secret is in use.
func (g *Gateway) watchSources(ctx context.Context) (err error) {
	for key, value := range g.watches.Range {
		source, lookupErr := g.Catalog.StreamByKey(ctx, key.(int64))
		if lookupErr != nil {
			return lookupErr
		} else if source.Removed {
			g.watches.Delete(key)
			continue
		}
		w := value.(*sourceWatch)
		for _, a := range w.alerts(source.Stream, time.Now()) {
			if err = g.raise(ctx, []alert{a}); err != nil {
				return err
			}
			w.told[a.eventType] = a.key
		}
	}
	return nil
}

func (w *sourceWatch) alerts(source *model.Stream, now time.Time) (alerts []alert) {
	add := func(eventType, key string, count int64, what string) {
		if key = fmt.Sprint(source.Key, " ", key); w.told[eventType] != key {
			alerts = append(alerts, alert{eventType, key, client.Alert{Stream: source.Kind.Ref(source.ID), Count: count, Message: "The source " + source.ID + " " + what}})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rejected >= fewRejections && w.rejected > w.accepted {
		add(client.AlertRejecting, now.UTC().Format("2006-01-02T15"), w.rejected,
			fmt.Sprintf("has rejected %d of its last %d requests, the latest for %s.", w.rejected, w.rejected+w.accepted, w.recent[len(w.recent)-1].Reason))
	}
	if w.oldSecretUsed && len(source.Source.Secrets) > 1 {
		add(client.AlertOldSecret, source.Source.Secrets[0].ID+now.UTC().Format(time.DateOnly), 0, "still gets requests that only an older secret verifies.")
	}
	// A quiet source that rejects most of its requests keeps counting, or it would never have enough.
	if now.Sub(w.since) > 10*time.Minute && (w.rejected >= fewRejections || w.rejected <= w.accepted) {
		w.since, w.accepted, w.rejected = now, 0, 0
	}
	w.oldSecretUsed = w.oldSecretUsed && len(alerts) > 0 // kept until it has been told
	return alerts
}
