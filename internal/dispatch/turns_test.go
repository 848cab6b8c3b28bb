package dispatch

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestAStreamsExpressionsLeaveHalfTheCoresToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all turns
		var running [2]atomic.Int32
		end := make(chan struct{})
		defer close(end)
		for range 1000 {
			for stream := range running {
				go func() {
					defer all.take(int64(stream))()
					running[stream].Add(1)
					<-end
				}()
			}
		}
		synctest.Wait()
		if want := int32(max(runtime.GOMAXPROCS(0)/2, 1)); running[0].Load() != want || running[1].Load() != want {
			t.Errorf("%d and %d are running, want %d of each stream", running[0].Load(), running[1].Load(), want)
		}
	})
}
