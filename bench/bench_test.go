package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// The relay is this binary run again, so the test binary has to play it too.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		main()
		return
	}
	m.Run()
}

var smallLoad = load{events: 200, size: 1024, connections: 4, tenants: 1, fanout: 1}

func TestRelayDeliversEverything(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	batched := smallLoad
	batched.batch, batched.fanout = 7, 3
	received := smallLoad
	received.provider = "stripe"
	svix := smallLoad
	svix.svix = true
	strained := smallLoad
	strained.https, strained.failures = true, 10
	for _, l := range []load{smallLoad, batched, received, svix, strained} {
		if r, err := measureRate(t.Context(), theRelay, l, true); err != nil || r.rate <= 0 || r.peakRSS <= 0 {
			t.Errorf("%+v: got %+v, %v", l, r, err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFaultyGatewayIsCaught(t *testing.T) {
	defer func(old time.Duration) { patience = old }(patience)
	patience = time.Second
	s, err := startSink(anyPort, smallLoad)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	var requests atomic.Int64
	faulty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		copies := 1
		switch requests.Add(1) {
		case 10:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case 20:
			copies = 0
		case 30:
			copies = 2 // makes the total right, which must not hide the loss
		}
		for range copies {
			if response, err := http.Post(s.url(0, 0), "application/json", bytes.NewReader(body)); err == nil {
				response.Body.Close()
			}
		}
	}))
	defer faulty.Close()

	sent, err := publish(t.Context(), target{urls: []string{faulty.URL}, template: "{data}"}, smallLoad)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.awaitAll(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "1 of 200 ") {
		t.Errorf("want one delivery missing, got %v", err)
	}
	if duplicates, refusals := s.duplicates.Load(), sent.refusals.Load(); duplicates != 1 || refusals != 1 {
		t.Errorf("got %d duplicates and %d refusals, want one of each", duplicates, refusals)
	}
}

func TestEventDataIsJSONOfTheChosenSize(t *testing.T) {
	for _, size := range []int{100, 200, 1024, 20_000, 1 << 20} {
		data := newEvents("{data}", size, 1).append(nil, 12345)
		if seq, _ := sequenceOf(data); seq != 12345 || len(data) != size || !json.Valid(data) {
			t.Errorf("size %d: got %d bytes: %s", size, len(data), data)
		}
	}
}

func TestOnlyLoopbackIsAllowed(t *testing.T) {
	for url, allowed := range map[string]bool{
		"http://127.0.0.1:8484/v1/events": true,
		"https://127.0.0.1":               true,
		"https://192.0.2.1":               false,
		"http://localhost":                true,
		"http://[::1]:80":                 true,
		"http://:9000":                    false,
		"http://0.0.0.0:9000":             false,
		"http://192.0.2.1":                false,
		"http://127.0.0.1@example.test":   false,
		"http://localhost.example.test":   false,
	} {
		if err := checkLoopback(url); (err == nil) != allowed {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
