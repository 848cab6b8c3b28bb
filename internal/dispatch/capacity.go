package dispatch

import (
	"github.com/surehook/surehook/internal/model"
)

const (
	maxSockets = 8192
	// A request counts for its body, and at least for what its connection holds.
	socketBytes = 32 << 10
)

// capacity bounds the sockets and bytes in flight for the whole process. A stream may
// use only so much for each byte that it leaves free, so none can take it all, and the
// more that want it, the less each gets.
type capacity struct {
	free    int
	used    map[int64]int // by stream
	waiting []*lane
}

func newCapacity() capacity {
	return capacity{free: min(maxSockets, max(FileLimit()/3, 16)) * socketBytes, used: map[int64]int{}}
}

func cost(d *model.Delivery) int { return max(d.Size, socketBytes) }

// take makes room for a request, or has the lane wait its turn.
func (c *capacity) take(l *lane, d *model.Delivery) bool {
	// Dead endpoints stop at half, which leaves room for the stream's working ones, and for a new one's first request.
	share, used := 1, c.used[d.Endpoint.Stream]
	if l.proven || l.workers == 0 && l.troubles == 0 {
		share = 3
	}
	if c.free > 0 && (used == 0 || used <= share*(c.free-cost(d))) {
		c.free -= cost(d)
		c.used[d.Endpoint.Stream] += cost(d)
		return true
	}
	if !l.waiting {
		l.waiting, c.waiting = true, append(c.waiting, l)
	}
	return false
}

// release frees a request's room, and offers it to those that wait.
func (c *capacity) release(d *model.Delivery) {
	c.free += cost(d)
	if c.used[d.Endpoint.Stream] -= cost(d); c.used[d.Endpoint.Stream] == 0 {
		delete(c.used, d.Endpoint.Stream)
	}
	// Thousands can be waiting behind one stream's share, so only a few are asked in vain each time.
	for turns, vain := len(c.waiting), 0; turns > 0 && vain < 4; turns-- {
		l := c.waiting[0]
		c.waiting, l.waiting = c.waiting[1:], false
		if l.advance(); l.waiting {
			vain++
		}
	}
}
