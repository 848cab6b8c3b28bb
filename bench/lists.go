package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	listTenants = 1000
	listGoal    = 100 * time.Millisecond
)

type listsCmd struct {
	Lineup lineup         `embed:""`
	Events int            `default:"5000000" help:"Events in the store."`
	Keep   string         `type:"path" placeholder:"DIR" help:"Keep the filled store here, or use the one that is here already."`
	Rounds int            `default:"3" help:"Requests for each path, of which the median counts."`
	Only   *regexp.Regexp `placeholder:"REGEXP" help:"Time only what matches, such as '^admin /v1/events'."`
	Path   []string       `sep:"none" help:"Another path to time, as the admin; may repeat. {event} and {delivery} become ids."`
}

// listing is a request to time.
type listing struct {
	who, path string
	header    http.Header
	live      bool // a page that a browser would go on polling
}

func (l listing) String() string { return l.who + " " + l.path }

func (c *listsCmd) Run(ctx context.Context) error {
	if c.Events < 10_000 || c.Rounds < 1 {
		return errors.New("--events must be at least 10000, and --rounds at least 1")
	}
	return c.withStore(ctx, func(g *gateway) error {
		listings, err := c.listings(ctx, g)
		if err != nil {
			return err
		}
		listings = slices.DeleteFunc(listings, func(l listing) bool { return c.Only != nil && !c.Only.MatchString(l.String()) })
		if len(listings) == 0 {
			return errors.New("--only matches no request")
		}
		if err := g.awaitIdle(ctx); err != nil {
			return err
		}
		if err := c.timeAll(ctx, g, listings); err != nil {
			return err
		}
		for _, l := range listings {
			if l.live {
				err = errors.Join(err, l.leaveOpen(ctx, g))
			}
		}
		return err
	})
}

func (c *listsCmd) timeAll(ctx context.Context, g *gateway, listings []listing) error {
	var times []time.Duration
	slow, short := 0, 0
	for _, l := range listings {
		before := g.totalCPU()
		rounds, reply, err := l.repeat(ctx, g, c.Rounds)
		if err != nil {
			return err
		}
		took, marks := percentile(rounds, 50), ""
		if times = append(times, took); took >= listGoal {
			slow, marks = slow+1, "  SLOW"
		}
		if isShort(reply) {
			short, marks = short+1, marks+"  SHORT"
		}
		fmt.Printf("%7.1f ms  CPU %4.0f  %s%s\n", milliseconds(took), milliseconds(g.totalCPU()-before)/float64(c.Rounds), l, marks)
	}
	worst := slices.Index(times, slices.Max(times))
	fmt.Printf("%s: %d of %d took %s or more; %d API pages were short; median %.1f ms; worst %.1f ms, for %s\n", g.name, slow, len(times), listGoal,
		short, milliseconds(percentile(times, 50)), milliseconds(times[worst]), listings[worst])
	return nil
}

func (g *gateway) totalCPU() time.Duration {
	nodes, database := g.cpu()
	return nodes + database
}

// awaitIdle waits out the work that a server starts with, such as retention's first round.
func (g *gateway) awaitIdle(ctx context.Context) error {
	for range 60 {
		before := g.totalCPU()
		if err := sleep(ctx, 2*time.Second); err != nil || g.totalCPU()-before < 100*time.Millisecond {
			return err
		}
	}
	return errors.New("the server is still busy after two minutes")
}

// isShort reports whether the server ran out of time before it had filled a page.
func isShort(reply []byte) bool {
	var page struct {
		Items, Data          []struct{}
		NextCursor, Iterator string
	}
	return json.Unmarshal(reply, &page) == nil && page.NextCursor+page.Iterator != "" && len(page.Items)+len(page.Data) < 50
}

var liveMark = regexp.MustCompile(`data-live(?:="(\d+)")?`)

// leaveOpen measures the CPU of the polls that a page makes in a minute, at the pace of internal/web/assets/live.js.
// They are sent one after another, so that what an idle server does in a minute is left out.
func (l listing) leaveOpen(ctx context.Context, g *gateway) error {
	times, page, err := l.repeat(ctx, g, 5)
	mark := liveMark.FindSubmatch(page)
	if err != nil || mark == nil {
		return errors.Join(err, fmt.Errorf("%s is not live", l))
	}
	pause := 3 * time.Second
	if seconds, err := strconv.Atoi(string(mark[1])); err == nil {
		pause = time.Duration(seconds) * time.Second
	}
	pause = max(pause, 80*slices.Min(times))
	polls := int((time.Minute + pause - 1) / pause)
	nodesBefore, databaseBefore := g.cpu()
	if _, _, err := l.repeat(ctx, g, polls); err != nil {
		return err
	}
	nodes, database := g.cpu()
	percent := func(used time.Duration) float64 { return 100 * used.Seconds() / pause.Seconds() / float64(polls) }
	fmt.Printf("left open: %.2f%% of a core (PostgreSQL %.2f%%) for %2d polls a minute of %s\n",
		percent(nodes-nodesBefore+database-databaseBefore), percent(database-databaseBefore), polls, l)
	return nil
}

// repeat returns how long each request took, and the last reply.
func (l listing) repeat(ctx context.Context, g *gateway, n int) (times []time.Duration, reply []byte, err error) {
	for ; n > 0 && err == nil; n-- {
		start := now()
		reply, err = l.get(ctx, g.running[0].url)
		times = append(times, now()-start)
	}
	return times, reply, err
}

func (l listing) get(ctx context.Context, server string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+l.path, nil)
	if err != nil {
		return nil, err
	}
	request.Header = l.header
	// Not through the client, which would follow a redirect to the sign-in page and time that.
	response, err := apiClient.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %.500s", l, response.Status, strings.TrimSpace(string(text)))
	}
	return text, err
}
