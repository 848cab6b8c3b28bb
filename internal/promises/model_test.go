//go:build linux

package promises

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surehook/surehook/internal/testbed"
)

var (
	seed  = flag.Uint64("seed", 1, "chooses the model test's steps")
	steps = flag.Int("steps", 240, "how many steps the model test takes, rounded up to a whole round")
)

func TestModel(t *testing.T) {
	t.Parallel()
	postgres := func(nodes int) func(*testing.T) {
		return func(t *testing.T) {
			// Left to itself, this server would lose its last ten seconds in a crash.
			cluster := testbed.NewCluster(t, "fsync = off", "synchronous_commit = off", "wal_writer_delay = 10s", "wal_writer_flush_after = 1GB")
			newWorld(install(t, cluster.NewDatabase(t)), cluster, nodes).run()
		}
	}
	testbed.Together(t, map[string]func(*testing.T){
		"sqlite":   func(t *testing.T) { newWorld(install(t, testbed.SQLite(t)), nil, 1).run() },
		"postgres": postgres(1),
		"cluster":  postgres(2),
	})
}

// action is a kind of step. A round takes each kind so many times, in a random order.
type action struct {
	name  string
	times int
	do    func(*world)
}

var (
	calm = []action{
		{"publish", 16, (*world).publish},
		{"receive", 6, (*world).receive},
		{"repeat", 4, (*world).repeat},
		{"forge", 3, (*world).forge},
		{"add an endpoint", 2, (*world).addEndpoint},
		{"edit", 3, (*world).edit},
		{"pause or resume", 3, (*world).pauseOrResume},
		{"rotate an endpoint's secret", 2, (*world).rotate},
		{"rotate the source's secret", 1, (*world).rotateSource},
		{"revoke a token", 1, (*world).revokeToken},
		{"replay", 4, (*world).replay},
		{"cancel", 2, (*world).cancel},
		{"overtake an attempt", 1, (*world).overtake},
		{"upset a receiver", 5, (*world).upsetReceiver},
		{"set the clock", 2, (*world).setClock},
		{"fail the store", 3, (*world).failStore},
		{"restart", 1, (*world).restart},
	}
	// A crash excuses a second sending, so only every other round has any.
	rough = append(slices.Clone(calm),
		action{"kill", 2, (*world).kill},
		action{"crash the database", 1, (*world).crashDatabase},
		action{"freeze a node", 1, (*world).freeze},
	)
)

// run takes rounds of steps. Deliveries go on meanwhile, and after each round all is checked.
func (w *world) run() {
	defer w.report()
	w.setUp()
	for round := 0; w.step < *steps; round++ {
		var deck []action
		for _, a := range [][]action{calm, rough}[round%2] {
			deck = append(deck, slices.Repeat([]action{a}, a.times)...)
		}
		w.reseed()
		w.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for _, a := range append(deck, action{"check", 1, (*world).endRound}) {
			w.step++
			w.reseed()
			w.note("%s", a.name)
			if a.do(w); w.t.Failed() {
				return
			}
		}
	}
	w.finish()
}

// reseed gives each step its own random numbers, so that timing cannot shift those of the next.
func (w *world) reseed() { w.Rand = rand.New(rand.NewPCG(*seed, uint64(w.step))) }

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func pick[T any](w *world, among ...T) T { return among[w.IntN(len(among))] }

// note adds to the account that a failure prints.
func (w *world) note(format string, args ...any) {
	w.account = append(w.account[max(0, len(w.account)-150):], fmt.Sprintf("%d: %s", w.step, fmt.Sprintf(format, args...)))
}

func (w *world) report() {
	if !w.t.Failed() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.t.Logf("seed %d, %d steps: %v", *seed, w.step, w.tally)
		return
	}
	for _, n := range w.nodes {
		w.t.Logf("the end of the log of %s:\n%s", n.URL, n.tail())
	}
	for _, line := range w.account {
		fmt.Fprintln(w.t.Output(), line)
	}
	command := fmt.Sprintf("go test ./internal/promises -run %s -count 1 -timeout 0 -seed %d -steps %d", w.t.Name(), *seed, w.step)
	if *planted != "" {
		command += " -plant " + *planted
	}
	w.t.Logf("failed with seed %d at step %d; to take the same steps again:\n%s", *seed, w.step, command)
}

// promise is one of Surehook's guarantees.
type promise string

const (
	stored     promise = "acknowledged means stored"
	delivered  promise = "at least once"
	onceIn     promise = "once in"
	sameBytes  promise = "bytes are never re-serialized"
	verified   promise = "nothing unverified gets in"
	guarded    promise = "nothing goes where it should not"
	neighbours promise = "one bad neighbour hurts nobody"
	changes    promise = "a change holds from its reply on"
	secrecy    promise = "secrets stay secret"
	retained   promise = "retention never removes unfinished work"
	inOrder    promise = "a key's events arrive in order"
	fenced     promise = "a stale outcome is not written"
)

// broke fails the test at the end of the step. Any goroutine may call it.
func (w *world) broke(p promise, format string, args ...any) {
	w.t.Helper()
	if w.breaches.Add(1) <= 10 {
		w.t.Errorf("broken: %s: %s", p, fmt.Sprintf(format, args...))
	}
}

// await ends the test if a condition does not come.
func (w *world) await(p promise, what string, holds func() bool) {
	if !patiently(func() bool { return w.t.Failed() || holds() }) {
		w.broke(p, "gave up waiting until %s", what)
	}
	if w.t.Failed() {
		w.t.FailNow()
	}
}
