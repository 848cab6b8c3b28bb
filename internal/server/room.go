package server

import (
	"container/list"
	"sync"
	"time"
)

// room shares out something scarce: connections, or bytes of memory. When it is full, the guest that
// has waited longest on its client is put out. Turning newcomers away would let slow clients lock everyone out.
type room struct {
	mu      sync.Mutex
	free    int
	waiting list.List // of *guest, oldest first
}

// guest holds a part of a room.
type guest struct {
	room    *room
	conn    *conn
	holds   int
	place   *list.Element // while it waits on its client
	since   time.Time
	evicted bool
}

const (
	// A guest that holds more than this is large. It must leave the reserve to small ones, and puts
	// out only those that are slow: large ones that put each other out might none of them finish.
	large   = 256 << 10
	reserve = 16 << 20
)

// slow allows a second, and another for each megabyte.
func (g *guest) slow() bool {
	return time.Since(g.since) > time.Second+time.Duration(g.holds)*time.Microsecond
}

// take reports whether the guest may hold n more.
func (g *guest) take(n int) bool {
	r := g.room
	r.mu.Lock()
	defer r.mu.Unlock()
	isLarge, need := g.holds+n > large, n
	if isLarge {
		need += reserve
	}
	for !g.evicted && r.free < need {
		oldest := g.rival()
		if oldest == nil || isLarge && !oldest.slow() {
			return false
		}
		oldest.vacate()
		oldest.evicted = true
		oldest.conn.dismiss()
	}
	if !g.evicted {
		r.free -= n
		g.holds += n
	}
	return !g.evicted
}

// rival returns the guest that has waited longest, unless that is g. Putting it out ends its
// connection, so with HTTP/2 that must be neither g's nor one that has other requests at work.
func (g *guest) rival() *guest {
	for e := g.room.waiting.Front(); e != nil && e != g.place; e = e.Next() {
		if other := e.Value.(*guest); other.conn != g.conn && other.conn.working.Load() == 0 {
			return other
		}
	}
	return nil
}

// wait says whether the guest waits on its client. While it waits on us, it is never put out.
func (g *guest) wait(onClient bool) {
	r := g.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if onClient && g.place == nil && g.holds > 0 {
		g.place, g.since = r.waiting.PushBack(g), time.Now()
	} else if !onClient && g.place != nil {
		r.waiting.Remove(g.place)
		g.place = nil
	}
}

// leave gives back all that the guest holds.
func (g *guest) leave() {
	g.room.mu.Lock()
	defer g.room.mu.Unlock()
	g.vacate()
}

func (g *guest) vacate() {
	if g.place != nil {
		g.room.waiting.Remove(g.place)
	}
	g.room.free += g.holds
	g.holds, g.place = 0, nil
}
