package dispatch

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/surehook/surehook/internal/model"
)

func TestAStreamsExpressionsLeaveHalfTheCoresToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, busy := &Dispatcher{}, newTurns()
		d.turns.Store(int64(1), busy)
		_ = busy.Acquire(t.Context(), int64(max(runtime.GOMAXPROCS(0)/2, 1)))

		for stream, want := range map[int64]error{1: context.DeadlineExceeded, 2: nil} {
			to := &target{endpoint: &model.Endpoint{}, stream: &model.Stream{Key: stream}, turns: newTurns()}
			to.endpoint.Filter = "true"
			to.rules, _ = to.endpoint.Rules()
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			if _, _, err := d.applyRules(ctx, to, &model.Delivery{Body: []byte("{}")}); !errors.Is(err, want) {
				t.Errorf("stream %d: got %v, want %v", stream, err, want)
			}
		}
	})
}
