package dispatch

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"time"

	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	// pullBytes bounds the bodies of one reply, apart from its first.
	pullBytes = 8 << 20
	// maxSweepStep bounds the lines that a pull looks at in one read, unless it wants more.
	maxSweepStep = 256
)

// findDue reads by due time, and then the heads of lines, once around from where the last pull stopped.
func (d *Dispatcher) findDue(ctx context.Context, e *model.Endpoint, p *pullers, limit int) (due []*model.Delivery, err error) {
	d.mu.Lock()
	from, wrapped, seen := p.sweptTo, false, maps.Clone(p.taking)
	d.mu.Unlock()
	// The steps grow, so that a small pull gets past many waiting lines in few reads.
	for byDue, step := true, 1; len(due) < limit; byDue, step = false, min(2*step, maxSweepStep) {
		wanted := limit - len(due)
		r := &store.Read{Endpoint: e, Limit: max(wanted, step), MaxBody: maxQueuedBody, Skip: seen, ByDue: byDue, Sweep: !byDue, SweptTo: p.sweptTo}
		if err := d.store.ReadDue(ctx, []*store.Read{r}, time.Now()); err != nil {
			return nil, err
		}
		if len(r.Due) > wanted {
			slices.SortFunc(r.Due, func(a, b *model.Delivery) int { return cmp.Compare(a.Line, b.Line) })
			r.Due, r.SweptTo = r.Due[:wanted], r.Due[wanted-1].Line
		}
		for _, delivery := range r.Due {
			due, seen[delivery.Event] = append(due, delivery), 0
		}
		p.sweptTo = r.SweptTo
		if !e.HasLines || r.Sweep && wrapped && (r.SweptTo == 0 || r.SweptTo >= from) {
			break
		}
		wrapped = wrapped || r.Sweep && r.SweptTo == 0
	}
	return fitReply(ctx, due)
}

// setAside keeps deliveries from the other pulls, until done.
func (d *Dispatcher) setAside(p *pullers, due []*model.Delivery) (done func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, delivery := range due {
		p.taking[delivery.Event] = 0
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, delivery := range due {
			delete(p.taking, delivery.Event)
		}
	}
}

type roomKey struct{}

// WithRoom has a pull ask for the memory of its reply first, since it must not lease what it cannot hand over.
func WithRoom(ctx context.Context, reserve func(bytes int) bool) context.Context {
	return context.WithValue(ctx, roomKey{}, reserve)
}

// fitReply returns as many of the deliveries as go into one reply.
func fitReply(ctx context.Context, due []*model.Delivery) ([]*model.Delivery, error) {
	count, size := 0, 0
	for ; count < len(due) && (count == 0 || size+due[count].Size <= pullBytes); count++ {
		size += due[count].Size
	}
	if reserve, ok := ctx.Value(roomKey{}).(func(int) bool); ok && count > 0 && !reserve(base64.StdEncoding.EncodedLen(size)) {
		return nil, store.ErrBusy
	}
	return due[:count], nil
}
