//go:build linux

package promises

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
)

// forbidden is a path of the receiver that nothing may reach.
const forbidden = "/forbidden"

// mood is how the receiver treats an endpoint's requests.
type mood string

const (
	well        mood = ""
	slow        mood = "slow"
	flaky       mood = "flaky"
	down        mood = "down"
	hangingUp   mood = "hanging up"
	redirecting mood = "redirecting"
	hung        mood = "hung" // until its mood changes
)

// bad reports whether deliveries may never get through.
func (m mood) bad() bool { return m != well && m != slow && m != flaky }

// arrival is a request that reached the receiver.
type arrival struct {
	answer    string // names it in the attempt that is stored
	at        time.Time
	notBefore time.Time // when the attempt before it was answered, if there was one
	path      string
	signed    func(secrets []string) bool
	status    int // 0 while it is open, and -1 if it got none
	void      bool
}

func (a *arrival) open() bool { return a.status == 0 }

func (w *world) startReceiver() {
	web := httptest.NewServer(http.HandlerFunc(w.serve))
	w.receiver = web.URL
	w.t.Cleanup(web.Close) // after the nodes have ended, and their requests with them
}

func (w *world) serve(out http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	d, a := w.arrive(req, string(body))
	if d == nil {
		return
	}
	status := 0
	for pause := time.Duration(0); status == 0; pause = 5 * time.Millisecond {
		time.Sleep(pause)
		w.locked(func() { status = w.answer(d, a, req.Context().Err() != nil) })
	}
	if status < 0 {
		panic(http.ErrAbortHandler)
	}
	out.Header().Set("Location", forbidden)
	out.WriteHeader(status)
	fmt.Fprint(out, a.answer)
}

// arrive checks what can be told from the request alone, and keeps the rest for the next check.
func (w *world) arrive(req *http.Request, body string) (*delivery, *arrival) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name, id := req.Header.Get("X-Type"), req.Header.Get("Webhook-Id")
	d := w.owed[pair{name, strings.Split(req.URL.Path, "/")[1]}]
	if req.URL.Path == forbidden {
		w.broke(guarded, "a redirect was followed, or a private address was dialled")
		return nil, nil
	} else if name == forged {
		w.broke(verified, "a forged event was forwarded")
		return nil, nil
	} else if d == nil {
		w.broke(changes, "%s went to %s, which is not owed it", name, req.URL.Path)
		return nil, nil
	}
	w.identify(d.event, id)

	whole := body == d.request.body
	if d.request.stream != shop {
		whole = strings.HasPrefix(body, fmt.Sprintf(`{"id":%q,"type":%q,`, id, name)) && strings.HasSuffix(body, `,"data":`+d.data+`}`)
	}
	if !whole || d.sent != "" && d.sent != body {
		w.broke(sameBytes, "%v arrived as %.300s, from %.300s", d, body, d.data)
	}
	if d.sent = body; w.latest().Before(d.deliverAt) {
		w.broke(delivered, "%v arrived before its deliverAt", d)
	}
	if d.tries == 0 {
		d.passed = w.holdingUp(d)
	}

	w.tally["arrived"]++
	a := &arrival{answer: fmt.Sprint("answer ", w.tally["arrived"]), at: time.Now(), notBefore: d.failedAt, path: req.URL.Path}
	a.signed = func(secrets []string) bool { return signedBy(secrets, req.Header, body) }
	d.arrivals, d.tries = append(d.arrivals, a), d.tries+1
	return d, a
}

// holdingUp returns a delivery that this one should still be waiting for, if there is one. It needs the lock.
func (w *world) holdingUp(d *delivery) *delivery {
	if !d.endpoint.ordered || !d.deliverAt.IsZero() {
		return nil
	}
	for _, e := range w.events[:max(0, slices.Index(w.events, d.event))] {
		ahead := w.owed[pair{e.name, d.endpoint.id}]
		if ahead == nil || e.line != d.line || !e.deliverAt.IsZero() || ahead.yielded {
			continue
		}
		if e.request == d.request || !e.request.acked.IsZero() && e.request.acked.Before(d.request.began) {
			return ahead
		}
	}
	return nil
}

// signedBy reports whether a request has a Standard Webhooks signature by each of the secrets, and by no other.
func signedBy(secrets []string, header http.Header, body string) bool {
	signatures := slices.DeleteFunc(strings.Fields(header.Get("Webhook-Signature")), func(s string) bool { return !strings.HasPrefix(s, "v1,") })
	return len(signatures) == len(secrets) && !slices.ContainsFunc(secrets, func(secret string) bool {
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_")) // if not, nothing matches
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", header.Get("Webhook-Id"), header.Get("Webhook-Timestamp"), body)
		return !slices.Contains(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	})
}

// answer chooses a status, or 0 to wait. The model knows of it before the sender does. It needs the lock.
func (w *world) answer(d *delivery, a *arrival, abandoned bool) int {
	switch mood := d.endpoint.mood; {
	case !a.open(): // a step has chosen
	case abandoned || mood == hangingUp:
		a.status = -1
	case mood == hung || mood == slow && time.Since(a.at) < 20*time.Millisecond:
		return 0
	case mood == down:
		a.status = http.StatusServiceUnavailable
	case mood == redirecting:
		a.status = http.StatusTemporaryRedirect
	case mood == flaky && (d.step+d.tries)%3 != 0, d.poison && d.endpoint.givesUp && !d.replayed:
		a.status = http.StatusInternalServerError
	default:
		a.status = http.StatusOK
	}
	if a.status == http.StatusOK {
		d.success = time.Now()
		d.yielded = true
	} else if d.failures++; d.endpoint.givesUp && d.failures >= maxAttempts {
		d.yielded = true
	}
	if a.status > http.StatusOK {
		d.failedAt = time.Now()
	}
	return a.status
}

func (w *world) setMood(e *endpoint, m mood) { w.locked(func() { e.mood = m }) }

func (w *world) upsetReceiver() {
	e, m := pick(w, w.endpoints...), pick(w, well, slow, flaky, flaky, down, hangingUp, redirecting, hung)
	w.note("  %s is %q", e.id, m)
	w.setMood(e, m)
}

// awaitOpen waits until the receiver holds an attempt that still counts.
func (w *world) awaitOpen(d *delivery) {
	w.await(delivered, fmt.Sprint(d, " is attempted"), func() (open bool) {
		w.locked(func() { open = slices.ContainsFunc(d.arrivals, func(a *arrival) bool { return a.open() && !a.void }) })
		return open
	})
}

// voidOpen notes that the attempts now open have been overtaken, and returns them. It needs the lock.
func (w *world) voidOpen(d *delivery) (open []*arrival) {
	for _, a := range d.arrivals {
		if a.open() {
			a.void, d.void, open = true, append(d.void, a.answer), append(open, a)
			w.tally["overtaken"]++
		}
	}
	return open
}
