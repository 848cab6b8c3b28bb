//go:build linux

package promises

import (
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surehook/surehook/client"
)

// setClock moves the nodes' wall clock past the retention period, or back.
func (w *world) setClock() {
	jump := pick(w, -30*time.Minute, -5*time.Second, 10*time.Minute, retention+time.Minute, 3*retention)
	w.note("  by %v", jump)
	w.locked(func() { w.furthest = max(w.furthest, w.ahead.Add(int64(jump.Seconds()))) })
}

// failStore has writes fail during traffic, and then perhaps during a change.
func (w *world) failStore() {
	requests := append(w.amid(w.breakStore), w.burst(4, append(tenants, shop), func() {})...)
	if w.chance(50) {
		pick(w, w.edit, w.pauseOrResume, w.rotate, w.replay, w.cancel)()
		requests = nil // the endpoints may be others now
	}
	w.mend()
	w.resend(requests)
}

func (w *world) breakStore() {
	switch table := pick(w, "events", "deliveries", "idempotency_keys", "attempts", "", ""); {
	case table != "":
		w.note("  no inserts into %s", table)
		w.mend = sync.OnceFunc(w.refuse("INSERT", table))
	case w.postgres():
		w.note("  its connections are cut")
		w.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name <> 'test'`)
	default:
		w.note("  the disk is full")
		pid, usual := w.nodes[0].cmd.Process.Pid, unix.Rlimit{}
		must(w.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual))
		must(w.t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: usual.Max}, nil))
		w.mend = sync.OnceFunc(func() { _ = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil) }) // it may have been killed
	}
}

// restart stops a node cleanly, which excuses nothing.
func (w *world) restart() {
	i := w.IntN(len(w.nodes))
	requests := w.amid(func() { w.stopCleanly(w.nodes[i]) })
	w.nodes[i] = w.startNode()
	w.resend(requests)
}

func (w *world) stopCleanly(n *node) {
	w.checkMetrics(n)
	n.signal(syscall.SIGTERM)
	w.locked(func() {
		for _, e := range w.endpoints {
			if e.mood == hung {
				e.mood = slow // the node waits for what is in flight
			}
		}
	})
	w.await(delivered, "the node has stopped", n.ended)
	if code := n.wait(); code != 0 {
		w.broke(delivered, "a clean stop ended with code %d:\n%s", code, n.tail())
	}
	w.bury(n)
}

// kill ends a node at once, perhaps with outcomes that the store has not taken.
func (w *world) kill() {
	i := w.IntN(len(w.nodes))
	if w.chance(30) {
		w.breakStore()
	}
	requests := w.amid(func() {
		if w.nodes[i].ended() {
			w.t.Errorf("the node ended by itself:\n%s", w.nodes[i].tail())
		}
		w.nodes[i].stop(syscall.SIGKILL)
		w.shake()
		w.mend()
		w.bury(w.nodes[i])
	})
	w.nodes[i] = w.startNode()
	w.resend(requests)
}

// bury reads the log of a node that has ended, and saves the wait for its lease.
func (w *world) bury(n *node) {
	w.checkLog(n)
	if len(w.nodes) > 1 {
		w.expire(n)
	} else if w.postgres() {
		w.exec(`DELETE FROM nodes`)
	}
}

// expire ends a node's lease, as if the database's clock had jumped. The node is not told.
func (w *world) expire(n *node) {
	w.exec(`UPDATE nodes SET expires_at = 0 WHERE name LIKE '%' || $1`, n.port())
}

func (w *world) crashDatabase() {
	if w.cluster == nil {
		w.kill() // SQLite crashes with its process
		return
	}
	requests := w.amid(w.cluster.Crash)
	must(w.t, w.cluster.Start())
	w.resend(requests)
}

// freeze stops a node in mid-attempt. It wakes to a success, while the other node has taken over and is trying too.
func (w *world) freeze() {
	if len(w.nodes) == 1 {
		return
	}
	d := w.hang()
	slot := decode[client.Endpoint](w, w.insist("GET /v1/endpoints/"+d.endpoint.id, "")).Slot
	var frozen *node
	w.await(delivered, "a node holds the endpoint's slot", func() bool {
		return slices.ContainsFunc(w.nodes, func(n *node) bool {
			frozen = n
			return w.holds(`SELECT name LIKE '%' || $1 FROM nodes JOIN slots ON node = key WHERE slot = $2`, n.port(), slot)
		})
	})
	frozen.freeze()
	var late []*arrival
	w.locked(func() { late = w.voidOpen(d) })
	w.expire(frozen)
	all := w.nodes
	w.nodes = slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return n == frozen })
	requests := w.burst(4, tenants, func() {})
	w.nodes = all
	w.awaitOpen(d)

	w.locked(func() {
		for _, a := range late {
			a.status = http.StatusOK
		}
	})
	w.await(delivered, "the frozen node is answered", func() (answered bool) {
		w.locked(func() { answered = !d.success.IsZero() || d.failures > 0 || len(late) == 0 })
		return answered
	})
	frozen.signal(syscall.SIGCONT)
	w.await(delivered, "the node has joined anew", func() bool {
		return w.holds(`SELECT count(*) > 0 FROM nodes WHERE name LIKE '%' || $1 AND expires_at > 0`, frozen.port())
	})
	w.shake()
	w.setMood(d.endpoint, well)
	w.resend(requests)
}

// unfinished calls do for each delivery that a node may be working on. It needs the lock.
func (w *world) unfinished(do func(*delivery)) {
	for _, d := range w.owed {
		if d.stored.Status != client.Completed {
			do(d)
		}
	}
}

// shake notes a crash.
func (w *world) shake() {
	w.locked(func() { w.unfinished(func(d *delivery) { d.shaken = true }) })
}

// watchPace looks out for a machine so slow that leases and timeouts run out by themselves. That is a crash that no step made.
func (w *world) watchPace() {
	const late = `SELECT count(*) > 0 FROM nodes WHERE expires_at BETWEEN 1 AND extract(epoch FROM clock_timestamp()) * 1000 + 7000`
	w.steadyAt = time.Now()
	var watching sync.WaitGroup
	w.t.Cleanup(watching.Wait)
	watching.Go(func() {
		for ; w.t.Context().Err() == nil; time.Sleep(250 * time.Millisecond) {
			var lapsing bool
			if !w.postgres() || w.db.QueryRow(late).Scan(&lapsing) == nil {
				w.locked(func() {
					w.noteStall(lapsing)
					w.steadyAt = time.Now()
				})
			}
		}
	})
}

// noteStall needs the lock.
func (w *world) noteStall(lapsing bool) {
	if lapsing || time.Since(w.steadyAt) > 2*time.Second {
		w.tally["stalls"]++
		w.unfinished(func(d *delivery) { d.shaken, d.stalled = true, true })
	}
}
