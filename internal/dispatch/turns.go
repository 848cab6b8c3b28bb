package dispatch

import (
	"runtime"
	"sync"
)

// turns shares the processor between streams. Customers write filters and transforms,
// and those of one stream never run on more than half of the cores.
type turns struct {
	byStream sync.Map
}

// take waits for a turn.
func (t *turns) take(stream int64) (done func()) {
	found, ok := t.byStream.Load(stream)
	if !ok {
		found, _ = t.byStream.LoadOrStore(stream, make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1)))
	}
	running := found.(chan struct{})
	running <- struct{}{}
	return func() { <-running }
}
