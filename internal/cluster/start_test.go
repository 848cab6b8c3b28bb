//go:build unix

package cluster_test

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/seal"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
	"github.com/surehook/surehook/signature"
)

func TestABadStartNamesItsCause(t *testing.T) {
	t.Parallel()
	good := testbed.Postgres(t)
	testbed.Start(t, good).Stop()
	refuses := func(want string, change func(*server.Config)) {
		t.Helper()
		config := good
		change(&config)
		_, err := server.Start(t.Context(), config, slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testbed.Password) {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
	edit := func(pattern, with string) func(*server.Config) {
		return func(c *server.Config) { c.Database = regexp.MustCompile(pattern).ReplaceAllString(c.Database, with) }
	}
	refuses("connection refused", edit(`:\d+/`, fmt.Sprintf(":%d/", testbed.FreePort())))
	refuses("password authentication failed", edit(`@`, "-wrong@"))
	refuses("does not exist", edit(`/test\d+`, "/missing"))
	refuses("percent-encoded", edit(`surehook:`, "surehook:%zz"))
	refuses("percent-encoded", edit(`^postgres`, "mysql"))
	refuses("SUREHOOK_ENCRYPTION_KEY", func(c *server.Config) { c.EncryptionKey = "" })
	refuses("32 bytes", func(c *server.Config) { c.EncryptionKey = "short" })
	refuses("not the one that this database was created with", func(c *server.Config) { c.EncryptionKey = seal.NewKey().Encode() })

	testbed.Query[int](t, good.Database, `INSERT INTO surehook_migrations (version_id, is_applied) VALUES (1000, true)`)
	refuses("run a newer Surehook", func(*server.Config) {})
}

func TestMigrateMovesAnInstallationWhole(t *testing.T) {
	t.Parallel()
	from, to := testbed.SQLite(t), testbed.Postgres(t)
	old, receiver := testbed.Spawn(t, from), testbed.NewReceiver(t).AnswerWith(500, 200)
	old.Must(http.StatusCreated, "PUT /v1/tenants/acme", "")
	token := testbed.Expect[client.Token](old.API, http.StatusCreated, "POST /v1/tokens", `{"name":"t","role":"publish","tenant":"acme"}`)
	endpoint := old.AddEndpoint(receiver.URL, `"tenant":"acme","retry":{"maxAttempts":1}`)
	dead := old.AwaitDelivery(old.Publish("a", "1", `"tenant":"acme","idempotencyKey":"k"`), client.Failed)
	old.Must(http.StatusOK, "POST /v1/endpoints/"+endpoint.ID+"/pause", "")
	pending := old.Publish("a", "9007199254740993", `"tenant":"acme"`)
	before := old.Must(http.StatusOK, "GET /v1/deliveries", "").Body

	migrate := func() (string, error) {
		out, err := exec.Command(testbed.Binary(t), "migrate", "--from", from.Data, "--to", to.Database).CombinedOutput()
		return string(out), err
	}
	if out, err := migrate(); err == nil || !strings.Contains(out, "another Surehook is using") {
		t.Fatalf("migrating from a running server: %v %s", err, out)
	}
	old.Stop(os.Kill) // so that everything is still in the WAL
	fingerprint := func() (sums string) {
		for _, name := range []string{server.DatabaseFile, server.DatabaseFile + "-wal"} {
			content, _ := os.ReadFile(filepath.Join(from.Data, name))
			sums += fmt.Sprintf("%d %x ", len(content), sha256.Sum256(content))
		}
		return sums
	}
	untouched := fingerprint()
	if out, err := migrate(); err != nil || !strings.Contains(out, " 2 deliveries") {
		t.Fatalf("%v %s", err, out)
	}
	if fingerprint() != untouched {
		t.Error("the source was changed")
	}
	if out, err := migrate(); err == nil || !strings.Contains(out, "already") {
		t.Fatalf("migrating twice: %v %s", err, out)
	}
	if again, err := server.Start(t.Context(), from, slog.New(slog.DiscardHandler)); err == nil {
		t.Fatal("the SQLite file was served again", again.Stop())
	} else if !strings.Contains(err.Error(), "has moved") {
		t.Fatal(err)
	}

	to.EncryptionKey, to.Data = "", from.Data
	moved := testbed.Start(t, to)
	if after := moved.Must(http.StatusOK, "GET /v1/deliveries", "").Body; after != before {
		t.Errorf("deliveries were\n%s\nand are\n%s", before, after)
	}
	moved.As(token.Token).Must(http.StatusOK, "POST /v1/events", `{"type":"a","data":1,"idempotencyKey":"k"}`)
	moved.Must(http.StatusCreated, "PUT /v1/tenants/next", "")
	moved.AddEndpoint(receiver.URL, `"tenant":"next"`)
	moved.Must(http.StatusOK, "POST /v1/endpoints/"+endpoint.ID+"/resume", "")
	moved.AwaitDelivery(pending, client.Completed)
	moved.Must(http.StatusAccepted, "POST /v1/deliveries/"+dead.ID+"/replay", "")
	verifier, _ := signature.NewVerifier(signature.Scheme{Name: "standard-webhooks"}, endpoint.Secret)
	for _, webhook := range receiver.Await(3) {
		if _, err := verifier.Verify(signature.Request{Header: webhook.Header, Body: webhook.Bytes}); err != nil {
			t.Error(err)
		}
	}
}
