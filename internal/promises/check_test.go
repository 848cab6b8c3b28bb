//go:build linux

package promises

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/surehook/surehook/client"
)

// endRound makes sure of a bad neighbour, and of work for the others, before it checks.
func (w *world) endRound() {
	w.hang()
	w.resend(w.amid(func() {}))
	w.check()
}

// check lets the work finish, and holds the store and what has arrived against the model. Paused endpoints keep their backlog.
func (w *world) check() {
	w.ahead.Store(w.furthest) // what was stored before the clock went back is not due until then
	w.drain(neighbours)
	for _, e := range w.endpoints {
		w.setMood(e, well)
	}
	rows := map[pair]client.Delivery{}
	for _, row := range w.drain(delivered) {
		rows[pair{row.Type, row.EndpointID}] = row
	}
	events := list[client.Event](w, "/v1/events?")

	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteStall(false)
	found := w.checkEvents(events)
	for key, row := range rows {
		if w.owed[key] == nil {
			w.broke(changes, "%s has a delivery to %s, which is not owed it", row.Type, row.EndpointID)
		} else {
			w.identify(w.owed[key].event, row.EventID)
		}
	}
	w.events = slices.DeleteFunc(w.events, func(e *event) (gone bool) {
		expired := w.latest().Sub(e.request.wall) > retention
		if e.request.sure && !found[e.name] && !expired {
			w.broke(stored, "%s of step %d is not in the store", e.name, e.step)
		}
		gone = expired && !found[e.name]
		for _, d := range e.deliveries {
			w.checkArrivals(d)
			key := pair{e.name, d.endpoint.id}
			if row, ok := rows[key]; ok {
				w.checkRow(d, row)
			} else if e.request.sure {
				w.checkMissing(d, expired)
			}
			if ahead := d.passed; ahead != nil && !ahead.stalled {
				w.broke(inOrder, "%v passed %v", d, ahead)
			}
			if gone {
				delete(w.owed, key)
			}
		}
		if gone && e.request.sure {
			w.tally["removed by retention"]++
		}
		return gone
	})
}

// drain waits until nothing is unfinished but what has a reason to be, and returns all deliveries.
func (w *world) drain(p promise) (rows []client.Delivery) {
	began, stuck := w.now(), client.Delivery{}
	overdue := func(row client.Delivery) bool {
		d := w.owed[pair{row.Type, row.EndpointID}]
		if stuck = row; d == nil || row.Status != client.Pending && row.Status != client.Processing {
			return false
		}
		v := d.endpoint.current()
		return v.removed || !v.paused && !d.endpoint.mood.bad() && !d.deliverAt.After(began)
	}
	clearOf := func(query string) bool {
		rows = list[client.Delivery](w, "/v1/deliveries?"+query)
		return !slices.ContainsFunc(rows, overdue)
	}
	if !patiently(func() bool { return clearOf("status=pending") && clearOf("") }) { // the first is quicker to ask
		w.broke(p, "a delivery does not finish: %+v", stuck)
		w.t.FailNow()
	}
	return slices.DeleteFunc(rows, func(row client.Delivery) bool { return row.Tenant == "outsider" })
}

// checkEvents returns the names of the events that are stored.
func (w *world) checkEvents(rows []client.Event) map[string]bool {
	known, found := map[string]*event{}, map[string]bool{}
	for _, e := range w.events {
		known[e.name] = e
	}
	for _, row := range rows {
		switch e := known[row.Type]; {
		case row.Tenant == "outsider" || row.Source == "surehook": // alerts
		case e == nil || row.Stream != e.request.stream:
			w.broke(verified, "nobody sent this event: %+v", row)
		default:
			w.identify(e, row.ID)
			found[e.name] = true
		}
	}
	return found
}

// checkRow asks whether a delivery has come by its state honestly.
func (w *world) checkRow(d *delivery, row client.Delivery) {
	var honest bool
	switch row.Status {
	case client.Completed:
		honest = d.success.After(d.owedSince)
	case client.Failed:
		honest = row.Reason == "exhausted" && d.endpoint.givesUp && row.AttemptCount >= maxAttempts && row.LastError != ""
	case client.Cancelled:
		honest = row.Reason == "cancelled" && d.mayCancel || row.Reason == "endpoint_removed" && d.endpoint.current().removed
	default:
		honest = true
	}
	if !honest || d.cancelled && row.Status != client.Cancelled {
		w.broke(delivered, "%v has no reason to be %s: %+v", d, row.Status, row)
	}
	for _, attempt := range row.Attempts {
		if slices.Contains(d.void, attempt.ResponseBody) {
			w.broke(fenced, "%v has an attempt that was overtaken before its answer: %+v", d, attempt)
		}
		if leaks(attempt.Error, payloadMark) {
			w.broke(secrecy, "an error says %s", attempt.Error)
		}
	}
	if row.Status == client.Failed && d.stored.Status != client.Failed {
		w.tally["dead letters"]++
	}
	if d.stored, d.id = row, row.ID; row.Status == client.Completed {
		d.shaken, d.spare = false, 0
	}
}

// checkMissing allows only retention to have taken a delivery, and only a finished one.
func (w *world) checkMissing(d *delivery, expired bool) {
	switch ended := d.success.After(d.owedSince) || d.mayCancel || d.endpoint.current().removed; {
	case !expired:
		w.broke(stored, "%v is not in the store", d)
	case !ended || d.stored.Status == client.Failed:
		w.broke(retained, "%v was never delivered, and is not in the store", d)
	}
}

// checkArrivals looks at the requests that have been answered since the last check.
func (w *world) checkArrivals(d *delivery) {
	d.arrivals = slices.DeleteFunc(d.arrivals, func(a *arrival) bool {
		if a.status == http.StatusOK {
			if d.spare--; d.spare < 0 && !d.shaken {
				w.broke(delivered, "%v was sent again after a success, with no crash and no replay", d)
			}
		}
		// The attempt began between these times, so it had to go by a version that was in force between them.
		from, versions := d.request.began, d.endpoint.versions
		if !d.shaken && a.notBefore.After(from) {
			from = a.notBefore
		}
		fits := false
		for i, v := range versions {
			inForce := v.from.Before(a.at) && (i == len(versions)-1 || from.Before(versions[i+1].holds))
			fits = fits || inForce && !v.paused && !v.removed && v.path == a.path && a.signed(v.secrets)
		}
		if !fits {
			w.broke(changes, "%v went to %s while paused or removed, or with an old URL or the wrong secrets", d, a.path)
		}
		return !a.open()
	})
}

// leaks reports whether a text has a secret or one of the other marks, in any of the forms that they take.
func leaks(text string, marks ...string) bool {
	marks = append(marks, secretMark, base64.StdEncoding.EncodeToString([]byte(secretMark)))
	return slices.ContainsFunc(marks, func(mark string) bool {
		return strings.Contains(text, mark) || strings.Contains(text, hex.EncodeToString([]byte(mark)))
	})
}

// credentials are the secrets that cannot have the mark in them.
func (w *world) credentials() []string { return append(slices.Clone(w.tokens), w.config.AdminToken) }

func (w *world) checkText(what, text string) {
	marks := append(w.credentials(), payloadMark, "v1=", "v1,")
	for line := range strings.Lines(text) {
		if leaks(line, marks...) {
			w.broke(secrecy, "%s says %.500s", what, line)
		}
	}
}

func (w *world) checkMetrics(n *node) { w.checkText("/metrics", w.insistOn(n, "GET /metrics", "")) }

func (w *world) checkLog(n *node) {
	log := n.log.String()
	w.checkText("the log", log)
	for _, alarm := range []string{"WARNING: DATA RACE", "panic"} {
		if i := strings.Index(log, alarm); i >= 0 {
			w.t.Errorf("the log says:\n%.6000s", log[i:])
		}
	}
}

// finish leaves nothing paused or scheduled, checks once more, and searches what the run leaves behind.
func (w *world) finish() {
	for _, e := range w.endpoints {
		w.setPaused(e, false)
	}
	w.locked(func() { w.furthest += int64(2 * retention.Seconds()) })
	w.check()

	w.await(guarded, "the guard has refused the outsider", func() bool {
		return strings.Contains(fmt.Sprint(list[client.Delivery](w, "/v1/deliveries?tenant=outsider")), "not a public address")
	})
	w.await(retained, "retention has removed something", func() (some bool) {
		w.check()
		w.locked(func() { some = w.tally["removed by retention"] > 0 })
		return some
	})
	if contents := string(w.contents()); leaks(contents, w.credentials()...) {
		w.broke(secrecy, "the database has a secret in the clear")
	} else if !strings.Contains(contents, "outsider") {
		w.t.Error("what was searched is not the database")
	}
	for _, n := range w.nodes {
		w.stopCleanly(n)
	}
}
