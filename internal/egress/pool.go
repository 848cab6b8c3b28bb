package egress

import (
	"container/list"
	"sync"
	"time"
)

const (
	maxIdle     = 4096
	idleTimeout = 30 * time.Second
)

// pool keeps idle connections, and closes those that have been idle longest.
type pool struct {
	mu      sync.Mutex
	byPlace map[place][]*connection // both have the oldest first
	all     list.List
	timed   bool
}

// take returns the connection that was used last, or nil.
func (p *pool) take(to place) *connection {
	for {
		p.mu.Lock()
		kept := p.byPlace[to]
		if len(kept) == 0 {
			p.mu.Unlock()
			return nil
		}
		c := kept[len(kept)-1]
		p.remove(c, kept[:len(kept)-1])
		p.mu.Unlock()
		if c.quiet() {
			return c
		}
		c.close()
	}
}

func (p *pool) put(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byPlace == nil {
		p.byPlace = map[place][]*connection{}
	}
	c.idleSince, c.inPool = time.Now(), p.all.PushBack(c)
	p.byPlace[c.to] = append(p.byPlace[c.to], c)
	if p.all.Len() > maxIdle {
		p.closeOldest()
	}
	p.watch()
}

// watch has a timer running while there are connections. Without one, a pool that nobody uses can be collected.
func (p *pool) watch() {
	if !p.timed && p.all.Len() > 0 {
		p.timed = true
		time.AfterFunc(idleTimeout/4, func() { p.expire(time.Now().Add(-idleTimeout)) })
	}
}

// expire closes the connections that have been idle since a time.
func (p *pool) expire(since time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.all.Len() > 0 && !p.all.Front().Value.(*connection).idleSince.After(since) {
		p.closeOldest()
	}
	p.timed = false
	p.watch()
}

func (p *pool) closeOldest() {
	c := p.all.Front().Value.(*connection)
	kept := p.byPlace[c.to]
	kept[0] = nil
	p.remove(c, kept[1:])
	c.close()
}

func (p *pool) remove(c *connection, others []*connection) {
	p.all.Remove(c.inPool)
	if p.byPlace[c.to] = others; len(others) == 0 {
		delete(p.byPlace, c.to)
	}
}
