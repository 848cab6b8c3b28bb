// Package cluster shares the sending between the nodes on one PostgreSQL. The database
// is the only coordinator: nodes lease slots in it, and wake each other through it.
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surehook/surehook/internal/bell"
	"github.com/surehook/surehook/internal/model"
	"github.com/surehook/surehook/internal/store"
)

const (
	heartbeat = time.Second
	// While slots are changing hands.
	quickHeartbeat = 50 * time.Millisecond
	// A node stops this long before the database's clock lets others take over.
	leaseMargin = 2 * time.Second
	// After the database was away, the others get this long to come back too.
	reapDelay = 3 * time.Second
)

// Lanes is the node's dispatcher.
type Lanes interface {
	// Hold says in which slots it may send, under which lease and until when.
	Hold(lease int64, slots model.SlotSet, until time.Time)
	// Busy returns the slots with an attempt in flight or an outcome that has not committed.
	Busy() model.SlotSet
	// Heard passes on another node's word that an endpoint has work.
	Heard(endpoint int64, urgent bool)
	// Listening says whether such word arrives. If not, it has to look more often.
	Listening(bool)
}

// Node is this process, as one of several.
type Node struct {
	store *store.Store
	lanes Lanes
	log   *slog.Logger
	name  string

	lease     int64
	surplus   []int     // slots that it holds, but no longer sends in
	reachedAt time.Time // since when the database has answered without a break
	nudged    bell.Bell
	leaving   chan struct{}

	alone    atomic.Bool // there is nobody to tell
	mu       sync.Mutex
	news     map[int64]bool // endpoints that have work, and whether it is urgent
	told     int            // how often since the last message
	haveNews bell.Bell
}

// Join registers a node, which holds no slots until it runs.
func Join(ctx context.Context, s *store.Store, lanes Lanes, name string, log *slog.Logger) (n *Node, err error) {
	n = &Node{store: s, lanes: lanes, log: log, name: name, leaving: make(chan struct{}),
		news: map[int64]bool{}}
	n.lease, err = s.Join(ctx, name)
	return n, err
}

// Drain has the node hand over each slot as soon as nothing is in flight on it.
func (n *Node) Drain() {
	close(n.leaving)
	n.nudged.Ring()
}

// Run keeps the node's lease and its share of the slots until ctx ends, and then leaves.
// By then the lanes must have stopped.
func (n *Node) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { n.listen(ctx) })
	loops.Go(func() { n.speak(ctx) })
	defer loops.Wait()

	n.reachedAt = time.Now()
	n.nudgeOthers(ctx)
	for ctx.Err() == nil {
		wait := heartbeat
		switch settled, err := n.beat(ctx); {
		case err != nil && ctx.Err() == nil:
			if !n.reachedAt.IsZero() {
				n.log.Warn("cannot renew this node's lease; trying again", "error", err)
			}
			n.reachedAt, wait = time.Time{}, heartbeat/4
		case n.reachedAt.IsZero():
			n.log.Info("this node has a lease again")
			n.reachedAt = time.Now()
		case !settled:
			wait = quickHeartbeat
		}
		select {
		case <-time.After(wait):
		case <-n.nudged.Rung():
		case <-ctx.Done():
		}
	}
	n.leave()
}

func (n *Node) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := n.store.Leave(ctx, n.lease); err != nil {
		n.log.Warn("cannot hand over; the others take over when the lease runs out", "error", err)
	}
	n.nudgeOthers(ctx)
}

// beat renews the lease, and reports whether the node holds just its share.
func (n *Node) beat(ctx context.Context) (settled bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	beat := store.Heartbeat{Lease: n.lease, Reap: !n.reachedAt.IsZero() && time.Since(n.reachedAt) > reapDelay}
	select {
	case <-n.leaving:
		beat.Leaving = true
	default:
	}
	busy := n.lanes.Busy()
	for _, slot := range n.surplus {
		if !busy[slot] {
			beat.Release = append(beat.Release, slot)
		}
	}

	started := time.Now()
	held, share, err := n.store.Renew(ctx, beat)
	if errors.Is(err, store.ErrLeaseLost) {
		n.lanes.Hold(n.lease, model.SlotSet{}, time.Time{})
		n.surplus = nil
		if lease, joinErr := n.store.Join(ctx, n.name); joinErr == nil {
			n.lease = lease
		}
	}
	if err != nil {
		return false, err
	}
	n.alone.Store(share == model.Slots && len(held) == share)
	var keep model.SlotSet
	for _, slot := range held[:min(share, len(held))] {
		keep[slot] = true
	}
	n.surplus = held[min(share, len(held)):]
	n.lanes.Hold(n.lease, keep, started.Add(store.LeaseTime-leaseMargin))
	if len(beat.Release) > 0 {
		n.nudgeOthers(ctx)
	}
	return len(held) == share, nil
}
