//go:build linux

package promises

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
	"github.com/surehook/surehook/signature"
)

var update = flag.Bool("update", false, "writes the stored databases of the newest migration")

// record is what the version that wrote a database knew of it. All that is particular to one
// database is in here, so that the writer can change while older databases keep their test.
type record struct {
	WrittenAt time.Time `json:"writtenAt"`
	Key       string    `json:"key"`
	Calls     []call    `json:"calls"`   // give the same replies as they did
	Release   []call    `json:"release"` // let go of the work that was held back
	Pull      call      `json:"pull"`
	Owed      []owed    `json:"owed"`
}

type call struct {
	Route   string   `json:"route"`
	Body    string   `json:"body,omitempty"`
	Headers []string `json:"headers,omitempty"`
	Token   string   `json:"token,omitempty"` // if not the admin's
	Status  int      `json:"status"`
	Reply   any      `json:"reply,omitempty"` // a later version may add members
}

func (c call) on(api testbed.API) string {
	api.T.Helper()
	if c.Token != "" {
		api = api.As(c.Token)
	}
	return api.Must(c.Status, c.Route, c.Body, c.Headers...).Body
}

// owed is a webhook that the database has yet to deliver.
type owed struct {
	Path      string              `json:"path"`
	Event     string              `json:"event"`
	SHA256    string              `json:"sha256"`
	Headers   map[string]string   `json:"headers,omitempty"`
	Signed    map[string][]string `json:"signed"`          // the secrets of each scheme
	After     string              `json:"after,omitempty"` // an event that is ahead in its line
	Scheduled bool                `json:"scheduled,omitempty"`
}

func digest(body string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(body))) }

// TestStoredDatabases opens what each earlier version wrote. The clock is set to the day of writing, so nothing in them ages.
func TestStoredDatabases(t *testing.T) {
	t.Parallel()
	for kind, empty := range map[string]func(*testing.T) server.Config{"sqlite": testbed.SQLite, "postgres": testbed.Postgres} {
		t.Run(kind, func(t *testing.T) {
			if *update {
				migrations, _ := filepath.Glob("../store/migrations/*.sql") // a fixed pattern
				newest, _, _ := strings.Cut(filepath.Base(slices.Max(migrations)), "_")
				writeStored(t, empty(t), filepath.Join("testdata", newest, kind))
			}
			records, _ := filepath.Glob("testdata/*/" + kind + ".json")
			if len(records) == 0 {
				t.Fatal("there is no stored database; write one with -update")
			}
			for _, path := range records {
				t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { openStored(t, empty(t), strings.TrimSuffix(path, ".json")) })
			}
		})
	}
}

func openStored(t *testing.T, config server.Config, path string) {
	var r record
	text, err := os.ReadFile(path + ".json")
	must(t, err)
	must(t, json.Unmarshal(text, &r))
	config.EncryptionKey = r.Key
	in := install(t, config)
	in.load(path)
	in.setTime(r.WrittenAt)
	receiver := newCustomer(t)
	n := in.startBehind(receiver)

	for _, c := range r.Calls {
		var got any
		if reply := c.on(n.API); c.Reply != nil {
			must(t, json.Unmarshal([]byte(reply), &got))
			compare(t, c.Route, got, c.Reply)
		}
	}

	// Retries come due, and a lease runs out.
	in.setTime(r.WrittenAt.Add(2 * time.Hour))
	for _, c := range r.Release {
		c.on(n.API)
	}
	var pulled []testbed.Webhook
	arrived := func() []testbed.Webhook {
		var reply client.PulledItems
		must(t, json.Unmarshal([]byte(r.Pull.on(n.API)), &reply))
		for _, item := range reply.Items {
			webhook := testbed.Webhook{Request: httptest.NewRequest(http.MethodPost, "/pulled", nil), ID: item.EventID, Bytes: item.BodyBase64}
			for name, value := range item.Headers {
				webhook.Header.Set(name, value)
			}
			n.Must(http.StatusOK, strings.TrimSuffix(r.Pull.Route, "pull")+"ack", `{"receipts":["`+item.Receipt+`"]}`)
			pulled = append(pulled, webhook)
		}
		return slices.Concat(pulled, slices.DeleteFunc(receiver.Webhooks(), func(w testbed.Webhook) bool { return w.ID == "" }))
	}
	expect := func(want []owed) {
		t.Helper()
		// Waiting on the store lets any webhook too many arrive as well.
		patiently(func() bool {
			return len(arrived()) >= len(want) && testbed.Get[client.Summary](n.API, "/v1/status").Pending <= int64(len(r.Owed)-len(want))
		})
		checkOwed(t, want, arrived(), in.now())
	}
	now := slices.DeleteFunc(slices.Clone(r.Owed), func(o owed) bool { return o.Scheduled })
	expect(now)
	in.setTime(r.WrittenAt.Add(60 * 24 * time.Hour))
	expect(r.Owed)

	if pending := testbed.Get[client.Summary](n.API, "/v1/status").Pending; pending != 0 {
		t.Errorf("%d deliveries are still pending", pending)
	}
	if code := n.stop(syscall.SIGTERM); code != 0 || t.Failed() {
		t.Errorf("exit code %d, and the log ends:\n%s", code, n.tail())
	}
}

// compare wants every value that was recorded.
func compare(t *testing.T, at string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, value := range want {
			compare(t, at+" "+name, members[name], value)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Errorf("%s has %d items, and had %d", at, len(items), len(want))
			return
		}
		for i := range want {
			compare(t, fmt.Sprint(at, " ", i), items[i], want[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %v, and was %v", at, got, want)
		}
	}
}

func checkOwed(t *testing.T, want []owed, got []testbed.Webhook, now time.Time) {
	if len(got) != len(want) {
		t.Errorf("%d webhooks have arrived, want %d", len(got), len(want))
	}
	for _, o := range want {
		place := func(event string) int {
			return slices.IndexFunc(got, func(w testbed.Webhook) bool { return w.ID == event && w.URL.Path == o.Path })
		}
		if place(o.Event) < 0 || o.After != "" && place(o.Event) < place(o.After) {
			t.Errorf("missing or out of order: %+v", o)
			continue
		}
		w := got[place(o.Event)]
		if digest(string(w.Bytes)) != o.SHA256 {
			t.Errorf("%s arrived at %s with another body: %.200s", o.Event, o.Path, w.Bytes)
		}
		for name, value := range o.Headers {
			if w.Header.Get(name) != value {
				t.Errorf("%s arrived at %s with %s: %q, want %q", o.Event, o.Path, name, w.Header.Get(name), value)
			}
		}
		for name, secrets := range o.Signed {
			scheme, _ := signature.Lookup(name) // NewVerifier refuses an empty one
			for _, secret := range secrets {
				verifier, err := signature.NewVerifier(scheme, secret)
				must(t, err)
				_, err = verifier.Verify(signature.Request{Header: w.Header, Body: w.Bytes, Now: now})
				if err != nil && !errors.Is(err, signature.ErrStale) { // the clock has jumped since
					t.Errorf("%s arrived at %s without its %s signature: %v", o.Event, o.Path, name, err)
				}
			}
		}
	}
}

func (in *installation) setTime(to time.Time) { in.ahead.Store(int64(time.Until(to).Seconds()) + 1) }

func (d *database) storedAs(path string) string {
	if d.postgres() {
		return path + ".sql.gz"
	}
	return path + ".db.gz"
}

func (d *database) load(path string) {
	file, err := os.Open(d.storedAs(path))
	must(d.t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(d.t, err)
	contents, err := io.ReadAll(unzipped)
	must(d.t, err)
	if d.postgres() {
		_, err = d.db.Exec(string(contents))
	} else {
		err = os.WriteFile(d.file(), contents, 0o600)
	}
	must(d.t, err)
}

// customer is the origin in every stored URL. It is never dialled: a proxy leads to the receiver of the day.
const customer = "http://127.0.0.1:9"

// newCustomer starts a receiver that also hands out an OAuth2 token, and confirms events.
func newCustomer(t *testing.T) *testbed.Receiver {
	return testbed.NewReceiver(t).Answer(answerAsCustomer)
}

func answerAsCustomer(out http.ResponseWriter, w testbed.Webhook) {
	out.Header().Set("Content-Type", "application/json")
	if _, password, _ := w.BasicAuth(); w.URL.Path == "/token" {
		fmt.Fprintf(out, `{"access_token":"for-%s","token_type":"Bearer"}`, password)
	} else {
		fmt.Fprint(out, `{"ok":true}`)
	}
}

// startBehind starts a node whose every request goes to the receiver, so that no stored URL has to change.
func (in *installation) startBehind(receiver *testbed.Receiver) *node {
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", strings.TrimPrefix(receiver.URL, "http://"))
		if err != nil {
			out.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(out).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	in.t.Cleanup(proxy.Close)
	return in.start("--egress-proxy", proxy.URL, "--public-url", "https://hooks.example.com")
}
