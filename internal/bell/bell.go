// Package bell wakes a loop, without ever making the ringer wait.
package bell

import "sync"

// Bell remembers that it was rung until that is heard, once for any number of rings. The zero value is ready.
type Bell struct {
	once sync.Once
	rung chan struct{}
}

// Ring wakes the loop, or keeps it from falling asleep the next time.
func (b *Bell) Ring() {
	select {
	case b.Rung() <- struct{}{}:
	default:
	}
}

// Rung is what the loop receives from.
func (b *Bell) Rung() chan struct{} {
	b.once.Do(func() { b.rung = make(chan struct{}, 1) })
	return b.rung
}
