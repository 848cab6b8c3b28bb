package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

const (
	overdueAfter     = 5 * time.Minute
	rejectionsWithin = 15 * time.Minute
	tooManyRejected  = 5 // fewer may be strangers trying the URL
	namedOfEachKind  = 5
)

type statusCommand struct{ jsonFlag }

func (*statusCommand) Help() string {
	return "It exits with 3 if there are dead letters, degraded or disabled endpoints, deliveries over 5 minutes late, " +
		"slots that no node holds, or a source that has refused 5 requests in 15 minutes. Only an admin token sees sources and nodes.\n\n" +
		examples(`surehook status`, `surehook status --json`)
}

// checkup is what status has found. Each line says what to run next.
type checkup struct {
	Healthy bool `json:"healthy"`
	client.Summary
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
}

func (*statusCommand) Run(r *remote) error {
	summary, err := r.Summary(r.ctx)
	if err != nil {
		return err
	}
	c := checkup{Summary: summary, Problems: []string{}, Notes: []string{}}
	c.checkQueue()
	for _, check := range []func(*remote) error{c.checkEndpoints, c.checkSources, c.checkNodes} {
		if err := check(r); statusOf(err) == http.StatusNotFound { // as is all that is out of reach
			c.Notes = append(c.Notes, "Some checks need an admin token, and were left out.")
			break
		} else if err != nil {
			return err
		}
	}
	c.Healthy = len(c.Problems) == 0
	if err := c.print(r); err != nil || c.Healthy {
		return err
	}
	return exitError{exitUnhealthy, errReported}
}

func (c *checkup) add(problem bool, format string, args ...any) {
	if problem {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	} else {
		c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
	}
}

func (c *checkup) checkQueue() {
	if c.DeadLetters > 0 {
		c.add(true, "Dead letters: %d. See: surehook dlq list", c.DeadLetters)
	}
	if late := time.Since(c.OverdueSince); !c.OverdueSince.IsZero() && late > overdueAfter {
		c.add(true, "A delivery has been due for %v. See: surehook endpoint list", late.Round(time.Second))
	}
}

func (c *checkup) checkEndpoints(r *remote) error {
	for _, status := range []string{"disabled", "degraded", "paused"} {
		named := 0
		for e, err := range r.Endpoints(r.ctx, client.EndpointQuery{Status: status, Page: client.Page{Limit: new(namedOfEachKind + 1)}}) {
			if err != nil {
				return err
			} else if named++; named > namedOfEachKind {
				c.add(status != "paused", "%d endpoints are %s. See: surehook endpoint list --status %[2]s", c.Endpoints[status], status)
				break
			}
			c.add(status != "paused", "Endpoint %s (%s) is %s, with %d pending: %.100s. See: surehook endpoint show %[1]s",
				e.ID, cmp.Or(e.Tenant, e.Source), status, e.Pending, cmp.Or(e.LastError, "no error"))
		}
	}
	return nil
}

func (c *checkup) checkSources(r *remote) error {
	for source, err := range r.Sources(r.ctx, client.Page{Limit: new(largestPage)}) {
		var rejections client.Rejections
		if err == nil {
			rejections, err = r.Rejections(r.ctx, source.ID)
		}
		if err != nil {
			return err
		}
		count, reasons := 0, map[string]bool{}
		for _, rejection := range rejections.Items {
			if time.Since(rejection.At) < rejectionsWithin {
				count, reasons[rejection.Reason] = count+1, true
			}
		}
		if count > 0 {
			c.add(count >= tooManyRejected, "Source %s has lately refused requests: %d (%s). See: surehook source rejections %[1]s",
				source.ID, count, strings.Join(slices.Sorted(maps.Keys(reasons)), ", "))
		}
	}
	return nil
}

func (c *checkup) checkNodes(r *remote) error {
	unheld := model.Slots
	for node, err := range r.Nodes(r.ctx) {
		if err != nil {
			return err
		} else if node.Leaving {
			c.add(false, "Node %s is stopping.", node.Name)
		}
		unheld -= len(node.Slots)
	}
	if unheld > 0 {
		c.add(true, "No node holds %d of the %d slots, so their endpoints get nothing. See: surehook node list", unheld, model.Slots)
	}
	return nil
}

func (c *checkup) print(r *remote) error {
	if r.json {
		return printJSON(r.out, c)
	}
	verdict, pending := "unhealthy", fmt.Sprint(c.Pending)
	if c.Healthy {
		verdict = "healthy"
	}
	if c.Pending > 0 {
		pending += fmt.Sprintf(", the oldest for %v", time.Since(c.OldestPendingAt).Round(time.Second))
	}
	rows := [][]string{
		{"Server", printable(r.URL, "") + " is " + r.paint(verdict)},
		{"Endpoints", fmt.Sprintf("%d active, %d degraded, %d paused, %d disabled", c.Endpoints["active"], c.Endpoints["degraded"], c.Endpoints["paused"], c.Endpoints["disabled"])},
		{"Pending", pending},
	}
	for _, problem := range c.Problems {
		rows = append(rows, []string{"Problem", printable(problem, "")})
	}
	for _, line := range c.Notes {
		rows = append(rows, []string{"Note", printable(line, "")})
	}
	return r.printRows(rows)
}
