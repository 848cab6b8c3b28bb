package dispatch

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/surehook/surehook/internal/model"
)

// newTurns lets expressions run on half of the cores. Customers write them, so no stream gets more.
func newTurns() *semaphore.Weighted {
	return semaphore.NewWeighted(int64(max(runtime.GOMAXPROCS(0)/2, 1)))
}

// applyRules runs a delivery's filter and transform in its turn. It queues within its
// endpoint first, so a busy endpoint has no more places in the stream's queue than another.
func (d *Dispatcher) applyRules(ctx context.Context, t *target, delivery *model.Delivery) (model.Shape, []byte, error) {
	if t.endpoint.Filter != "" || t.endpoint.Transform != "" {
		ofStream, ok := d.turns.Load(t.stream.Key)
		if !ok {
			ofStream, _ = d.turns.LoadOrStore(t.stream.Key, newTurns())
		}
		for _, turns := range [...]*semaphore.Weighted{t.turns, ofStream.(*semaphore.Weighted)} {
			if err := turns.Acquire(ctx, 1); err != nil {
				return model.Unshaped, nil, err
			}
			defer turns.Release(1)
		}
	}
	return t.rules.Apply(delivery.EventID, delivery.Type, delivery.Body, delivery.Arrival)
}
