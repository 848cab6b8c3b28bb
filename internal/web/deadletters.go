package web

import (
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

func (v *visit) deadLetterFilter() *form {
	cause := &field{Name: "reason", Label: "Cause", Kind: choiceField, Options: []option{{"", "Any"}}}
	for _, reason := range []string{model.Exhausted, model.Expired, model.Disabled, model.Unconfirmed, model.FilterFailed, model.TransformFailed} {
		cause.Options = append(cause.Options, option{reason, words(reason)})
	}
	return v.eventFilter(cause, &field{Name: "endpoint", Label: "Endpoint id"})
}

const groupsShown = 10

func deadLettersPage(v *visit) error {
	f := v.deadLetterFilter()
	q := client.DeliveryQuery{Page: v.paging()}
	q.Status = client.Failed
	var list client.List[client.Delivery]
	var groups client.List[client.DeadLetterGroup]
	err := f.read(v.query, &q)
	if err == nil {
		list, err = v.gateway.Deliveries(v, v.who, q)
	}
	if err == nil {
		groups, err = v.gateway.DeadLetterGroups(v, v.who, q.DeliveryFilter)
	}
	shown, names := groups.Items[:min(len(groups.Items), groupsShown)], map[string]string{}
	for _, group := range shown {
		names[group.EndpointID] = group.EndpointID // if it was removed
		if endpoint, err := v.gateway.Endpoint(v, v.who, group.EndpointID); err == nil {
			names[group.EndpointID] = endpointName(endpoint)
		}
	}
	return v.showForm("dead-letters", "Dead letters", f, err, data{"List": list, "Groups": shown, "Names": names, "More": len(groups.Items) > len(shown)})
}

// settleSelection replays or discards the dead letters that were ticked. One that is refused does not hold back the rest.
func settleSelection(v *visit) error {
	settle, notice := v.gateway.Replay, "replayed"
	if v.r.PostForm.Get("action") == "discard" {
		settle, notice = v.gateway.Cancel, "discarded"
	}
	ids := v.r.PostForm["id"]
	if len(ids) == 0 || len(ids) > 250 {
		return model.Invalid("", "tick 1 to 250 dead letters first")
	}
	var refused []error
	for _, id := range ids {
		if _, err := settle(v, v.who, id); statusOf(err) != 0 {
			refused = append(refused, err)
		} else if err != nil {
			return err
		}
	}
	if len(refused) > 0 {
		return model.Conflict("%d of %d were %s; of the others, the first says: %v", len(ids)-len(refused), len(ids), notice, refused[0])
	}
	return v.redirect(relink("/dead-letters", v.query, "done", notice))
}

// settleAllPage counts what a filter selects and, once that is confirmed, starts the job.
func settleAllPage(v *visit) error {
	action, start := v.r.PathValue("action"), v.gateway.ReplayAll
	if action == "discard" {
		start = v.gateway.DiscardAll
	} else if action != "replay" {
		return errNotFound
	}
	f, bulk := v.deadLetterFilter(), client.Bulk{DryRun: !v.posted()}
	if err := f.read(v.query, &bulk); err != nil {
		return err
	}
	if bulk.Until.IsZero() { // so that the job takes no event newer than those counted
		bulk.Until = time.Now()
	}
	receipt, err := start(v, v.who, bulk)
	if err != nil {
		return err
	} else if v.posted() {
		return v.redirect("/jobs/" + receipt.JobID)
	}
	return v.show("settle", capital(action)+" dead letters", data{"Matched": receipt.Matched, "Discard": action == "discard", "Form": f,
		"Action": relink(v.r.URL.Path, v.query, "until", bulk.Until.UTC().Format(time.RFC3339Nano))})
}
