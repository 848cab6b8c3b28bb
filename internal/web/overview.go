package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
)

func overviewPage(v *visit) error {
	summary, err := v.summary()
	if err != nil {
		return err
	}
	var troubled []client.Endpoint
	var endpoints int64
	for _, status := range []string{"disabled", "degraded", "paused", "active"} {
		if endpoints += summary.Endpoints[status]; status == "active" || summary.Endpoints[status] == 0 {
			continue
		}
		list, err := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Status: status, Page: first(3)})
		if err != nil {
			return err
		}
		troubled = append(troubled, list.Items...)
	}
	activity, err := v.activity("/", client.Stream{})
	recent, recentErr := v.latestDeliveries("", 6)
	if err := cmp.Or(err, recentErr); err != nil {
		return err
	}
	d := data{"Summary": summary, "Endpoints": endpoints, "Troubled": troubled, "Activity": activity, "Recent": recent,
		"More": endpoints - summary.Endpoints["active"] - int64(len(troubled))}
	if len(recent) == 0 && endpoints > 0 { // the next step is to test one
		newest, err := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Page: first(1)})
		if err != nil {
			return err
		}
		d["Newest"] = newest.Items
	}
	return v.show("overview", "Overview", d)
}

// summary is the installation's or, for a token of one tenant, that of its newest 250 endpoints.
func (v *visit) summary() (client.Summary, error) {
	if v.can.AllTenants {
		return v.gateway.Summary(v, v.who)
	}
	sum := client.Summary{Endpoints: map[string]int64{}}
	list, err := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Page: first(250)})
	for _, e := range list.Items {
		sum.Pending += e.Pending
		sum.DeadLetters += e.DeadLetters
		sum.Endpoints[e.Status]++
		if e.Pending > 0 && (sum.OldestPendingAt.IsZero() || e.OldestPendingAt.Before(sum.OldestPendingAt)) {
			sum.OldestPendingAt = e.OldestPendingAt
		}
	}
	return sum, err
}
