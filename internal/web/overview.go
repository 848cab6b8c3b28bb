package web

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/surehook/surehook/client"
)

func overviewPage(v *visit) error {
	summary, troubled, err := v.summary()
	if err != nil {
		return err
	}
	var endpoints int64
	for _, count := range summary.Endpoints {
		endpoints += count
	}
	activity, err := v.activity("/", client.Stream{})
	recent, recentErr := v.gateway.Deliveries(v, v.who, client.DeliveryQuery{Page: first(6)})
	if err := cmp.Or(err, recentErr); err != nil {
		return err
	}
	untouched := len(recent.Items) == 0 && recent.NextCursor == ""
	d := data{"Summary": summary, "Endpoints": endpoints, "Troubled": troubled, "Activity": activity, "Recent": recent.Items, "Untouched": untouched,
		"More": endpoints - summary.Endpoints["active"] - int64(len(troubled))}
	if untouched && endpoints > 0 { // the next step is to test one
		newest, err := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Page: first(1)})
		if err != nil {
			return err
		}
		d["Newest"] = newest.Items
	}
	return v.show("overview", "Overview", d)
}

// troubles are the statuses that need attention, worst first. The page names a few endpoints of each.
var troubles = [...]string{"disabled", "degraded", "paused"}

const fewTroubled = 3

func (v *visit) summary() (sum client.Summary, troubled []client.Endpoint, err error) {
	if !v.can.AllTenants {
		return v.tenantSummary()
	}
	// Both count the backlogs, which can be long.
	var counting errgroup.Group
	counting.Go(func() (err error) {
		sum, err = v.gateway.Summary(v, v.who)
		return err
	})
	for _, status := range troubles {
		list, listErr := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Status: status, Page: first(fewTroubled)})
		troubled, err = append(troubled, list.Items...), cmp.Or(err, listErr)
	}
	err = cmp.Or(counting.Wait(), err)
	return sum, troubled, err
}

// tenantSummary covers the tenant's newest 250 endpoints.
func (v *visit) tenantSummary() (client.Summary, []client.Endpoint, error) {
	var troubled [len(troubles)][]client.Endpoint
	sum := client.Summary{Endpoints: map[string]int64{}}
	list, err := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Page: first(250)})
	for _, e := range list.Items {
		sum.Pending += e.Pending
		sum.DeadLetters += e.DeadLetters
		sum.Endpoints[e.Status]++
		if i := slices.Index(troubles[:], e.Status); i >= 0 && len(troubled[i]) < fewTroubled {
			troubled[i] = append(troubled[i], e)
		}
		if e.Pending > 0 && (sum.OldestPendingAt.IsZero() || e.OldestPendingAt.Before(sum.OldestPendingAt)) {
			sum.OldestPendingAt = e.OldestPendingAt
		}
	}
	return sum, slices.Concat(troubled[:]...), err
}
