package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

type soakCmd struct {
	Surehook []string      `type:"existingfile" placeholder:"PATH" help:"Binary to try; may repeat. By default ../cmd/surehook is built."`
	Postgres bool          `help:"Store in a throwaway PostgreSQL instead of SQLite."`
	Length   time.Duration `default:"15m" help:"How long the traffic lasts. Past 25m, raise --timeout."`
	Rate     int           `default:"300" help:"Events a second, of all kinds together."`
	Kills    int           `default:"100" help:"SIGKILLs, at random moments in the first 40% of the run."`
}

// The timetable, in percent of the length. After the kills one process lives to the end, so that a leak would show.
const (
	killsEnd             = 40
	earlyFrom, earlyTo   = 52, 62
	diskFull, diskFreed  = 66, 69
	stallFrom, stallTo   = 74, 77
	lateFrom, everything = 90, 100
)

// soak is one run.
type soak struct {
	soakCmd
	*gateway
	start  time.Duration
	flows  []*flow
	server atomic.Pointer[node] // nil while it is down

	acknowledged, refused, cutOff atomic.Int64 // requests that carry events
}

func (c *soakCmd) Run(ctx context.Context) error {
	if c.Length < time.Minute || c.Rate < 100 || c.Kills < 0 {
		return errors.New("--length must be at least 1m, --rate at least 100, and --kills not negative")
	}
	return lineup{Surehook: c.Surehook, Postgres: c.Postgres, Nodes: []int{1}}.each(ctx, func(surehook contender) error {
		surehook.flags = []string{"--retention", (c.Length / 30).Round(time.Second).String()}
		return surehook.with(ctx, load{}, func(g *gateway) error { return (&soak{soakCmd: *c, gateway: g}).run(ctx) })
	})
}

func (s *soak) run(ctx context.Context) error {
	s.server.Store(&s.running[0])
	defer s.closeFlows()
	if err := s.openFlows(ctx); err != nil {
		return err
	}
	s.start = now()
	var early, late levels
	work := []func(context.Context) error{s.faults, func(ctx context.Context) (err error) {
		early, late, err = s.watch(ctx)
		return err
	}}
	for _, f := range s.flows {
		work = append(work, func(ctx context.Context) error { return s.drive(ctx, f) })
	}
	err := alongside(ctx, []func(context.Context) error{s.pullAndSettle, s.replay, s.edit, s.browse},
		func(ctx context.Context) error { return together(ctx, work...) })
	if err != nil {
		return err
	}
	events := 0
	for _, f := range s.flows {
		events += f.events
		fmt.Printf("%-9s %7d acknowledged, and all arrived  %d duplicates\n", f.name, f.events, f.duplicates.Load())
	}
	fmt.Printf("%d events; %d requests were refused and %d cut off, and sent again\n", events, s.refused.Load(), s.cutOff.Load())
	return errors.Join(compareLevels(early, late), s.checkRetention(ctx, events))
}

// together runs different jobs to their end. The first to fail stops the others.
func together(ctx context.Context, jobs ...func(context.Context) error) error {
	return inParallel(ctx, len(jobs), func(ctx context.Context, nth int) error { return jobs[nth](ctx) })
}

// alongside repeats each of the chores for as long as work lasts.
func alongside(ctx context.Context, chores []func(context.Context) error, work func(context.Context) error) error {
	done := errors.New("done")
	err := inParallel(ctx, 1+len(chores), func(ctx context.Context, nth int) (err error) {
		for nth < len(chores) && err == nil {
			err = errors.Join(chores[nth](ctx), ctx.Err())
		}
		if nth == len(chores) {
			if err = work(ctx); err == nil {
				return done
			}
		}
		return err
	})
	if errors.Is(err, done) {
		return nil
	}
	return err
}

// until waits for a point in the timetable.
func (s *soak) until(ctx context.Context, percent float64) error {
	return sleep(ctx, s.start+time.Duration(float64(s.Length)*percent/100)-now())
}

func (s *soak) say(format string, args ...any) {
	fmt.Printf("%4.0f s  %s\n", (now() - s.start).Seconds(), fmt.Sprintf(format, args...))
}

func (s *soak) faults(ctx context.Context) error {
	if err := s.killOften(ctx); err != nil {
		return err
	}
	fill, stall := s.fillDisk, s.lockSQLite
	if s.postgres != nil {
		fill, stall = s.fillPostgresDisk, s.freezePostgres
	}
	if err := s.suffer(ctx, "a full disk", diskFull, diskFreed, fill); err != nil {
		return err
	}
	return s.suffer(ctx, "a stalled database", stallFrom, stallTo, stall)
}

func (s *soak) killOften(ctx context.Context) error {
	moments := make([]float64, s.Kills)
	for i := range moments {
		moments[i] = rand.Float64() * killsEnd
	}
	slices.Sort(moments)
	delivering := 0 // on PostgreSQL a new process has to wait for the lease of the last
	for _, moment := range moments {
		before, acknowledged := s.flows[0].arrived.Load(), s.acknowledged.Load()
		atWork := func() (bool, error) { return s.acknowledged.Load() > acknowledged, s.running[0].alive() }
		if err := cmp.Or(s.until(ctx, moment), waitFor(ctx, "an acknowledgement", atWork)); err != nil {
			return err
		}
		if s.flows[0].arrived.Load() > before {
			delivering++
		}
		s.server.Store(nil)
		s.running[0].kill()
		s.running = nil
		if err := s.startNode(ctx); err != nil {
			return err
		}
		s.server.Store(&s.running[0])
	}
	s.say("killed %d times, each after acknowledging events; %d had also begun to deliver", s.Kills, delivering)
	if now()-s.start > s.Length*earlyFrom/100 {
		return errors.New("the kills ran into the calm; lower --kills or raise --length")
	}
	return nil
}

// suffer holds a fault for a while. Nothing may be acknowledged meanwhile, and the server must get over it by itself.
func (s *soak) suffer(ctx context.Context, name string, from, to float64, begin fault) error {
	if err := s.until(ctx, from); err != nil {
		return err
	}
	began := now()
	end, err := begin(ctx)
	if err != nil {
		return fmt.Errorf("making %s: %w", name, err)
	}
	err = sleep(ctx, time.Second) // for the replies that were on their way
	acknowledged, refused := s.acknowledged.Load(), s.refused.Load()
	err = errors.Join(err, sleep(ctx, began+time.Duration(float64(s.Length)*(to-from)/100)-now()))
	if n := s.acknowledged.Load() - acknowledged; n > 0 {
		err = errors.Join(err, fmt.Errorf("%d requests were acknowledged despite %s", n, name))
	}
	if err = errors.Join(err, end()); err != nil {
		return err
	}
	ended, newest := now(), s.flows[0].newest()
	if err := waitFor(ctx, "deliveries after "+name, func() (bool, error) { return s.flows[0].newest() > newest, s.running[0].alive() }); err != nil {
		return err
	}
	s.say("%s for %.0f s: %d refusals, and new events arrived %.1f s after it", name, (ended - began).Seconds(), s.refused.Load()-refused, (now() - ended).Seconds())
	return nil
}

func (s *soak) checkRetention(ctx context.Context, events int) error {
	var kept struct{ Matched int }
	if err := s.insist(ctx, http.MethodPost, "/deliveries/replay", `{"status":"COMPLETED","dryRun":true}`, &kept); err != nil {
		return err
	}
	fmt.Printf("retention has left %d finished deliveries\n", kept.Matched)
	if kept.Matched > events/2 {
		return errors.New("retention fell behind")
	}
	return nil
}
