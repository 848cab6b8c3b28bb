//go:build linux

package promises

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	planted  = flag.String("plant", "", "builds the program with this fault, which the model test should then find")
	plantAll = flag.Bool("plant-all", false, "runs TestPlantedFaults")
)

// fault is a wrong edit to one package, as text to find and its replacement.
type fault struct {
	in, right, wrong string
	on               string // the part of TestModel that should find it
	breaks           []promise
}

var faults = map[string]fault{
	"ack-before-commit": {"store", "<-r.done", `if r.events[0].IdempotencyKey != "" { <-r.done }`, "sqlite", []promise{stored, retained}},
	"ack-failed-commit": {"store", "r.err = err\n", "", "sqlite", []promise{stored, onceIn, retained}},
	"commit-not-synced": {"store", "THEN set_config('synchronous_commit', 'on'", "THEN set_config('synchronous_commit', 'off'", "postgres", []promise{stored, onceIn, retained, changes}},
	"no-lease-fence":    {"store", "@lease::bigint = 0 OR", "@lease::bigint >= 0 OR", "cluster", []promise{fenced}},
	"no-replay-fence":   {"store", "generation = @generation::bigint", "generation >= @generation::bigint", "sqlite", []promise{fenced}},
	"no-ordering":       {"model", "if e.Ordered &&", "if false &&", "sqlite", []promise{inOrder}},
	"no-idempotency":    {"store", `if e.IdempotencyKey == "" {`, "if true {", "sqlite", []promise{onceIn}},
	"stale-fan-out":     {"store", "sure: !s.Shared()", "sure: true", "cluster", []promise{changes, stored, retained}},
	"no-pause":          {"dispatch", "!l.endpoint.Paused() && ", "", "sqlite", []promise{changes}},
	"stop-in-flight":    {"dispatch", "d.workers.Wait()", "", "sqlite", []promise{delivered}},
	"hung-neighbour":    {"dispatch", "l.workers >= l.window", "l.workers >= l.window || l.d.lanes[l.key+1] != nil && l.d.lanes[l.key+1].workers > 0", "sqlite", []promise{neighbours, delivered}},
	"re-serialized":     {"gateway", "p := &all[i]", "p := &all[i]; p.Data = []byte(fmt.Sprintf(`%q`, p.Data))", "sqlite", []promise{sameBytes}},
	"no-tolerance":      {"signature", "DefaultTolerance = 5 *", "DefaultTolerance = 500 *", "sqlite", []promise{verified}},
	"no-guard":          {"egress", "case internal || ", "case true || ", "sqlite", []promise{guarded}},
	"url-in-log":        {"dispatch", `"origin", model.Origin(e.URL)`, `"origin", e.URL`, "sqlite", []promise{secrecy}},
	"prune-dead":        {"retention", "s.pruneEvents(s.Events, false)", "s.pruneEvents(s.Events, true)", "sqlite", []promise{retained}},
}

// plant edits the sources in memory.
func plant(name string, sources map[string]string) error {
	f, ok := faults[name]
	if !ok {
		return fmt.Errorf("there is no fault %q; choose among %v", name, slices.Sorted(maps.Keys(faults)))
	}
	places := 0
	for path, text := range sources {
		if filepath.Base(filepath.Dir(path)) == f.in {
			places += strings.Count(text, f.right)
			sources[path] = strings.Replace(text, f.right, f.wrong, 1)
		}
	}
	if places != 1 {
		return fmt.Errorf("the fault %s no longer applies: package %s has %q %d times, not once; bring it up to date in planted_test.go", name, f.in, f.right, places)
	}
	return nil
}

var (
	failedAt = regexp.MustCompile(`failed with (seed \d+ at step \d+)`)
	breach   = regexp.MustCompile(`broken: ([^:]+): .{0,200}`)
)

// TestPlantedFaults tests the model test: it must fail for each fault, and for the right reason.
func TestPlantedFaults(t *testing.T) {
	if !*plantAll {
		t.Skip("it builds the program once for each fault; ask for it with -plant-all")
	}
	sources, err := readSources()
	must(t, err)
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		t.Run(name, func(t *testing.T) {
			f := faults[name]
			must(t, plant(name, maps.Clone(sources)))
			out, err := exec.Command(os.Args[0], "-test.run=TestModel/"+f.on, "-plant", name, "-seed", fmt.Sprint(*seed), "-steps", fmt.Sprint(*steps)).CombinedOutput()
			if err == nil {
				t.Fatalf("the model test passed on %s, with seed %d and %d steps", f.on, *seed, *steps)
			}
			for _, found := range breach.FindAllSubmatch(out, -1) {
				if slices.Contains(f.breaks, promise(found[1])) {
					t.Logf("caught on %s with %s\n%s", f.on, failedAt.FindSubmatch(out)[1], found[0])
					return
				}
			}
			t.Fatalf("it failed, but not because it broke %q:\n%.2500s", f.breaks, out)
		})
	}
}
