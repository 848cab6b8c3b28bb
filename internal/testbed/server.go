// Package testbed gives tests real servers, databases and receivers, all on loopback.
package testbed

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/surehook/surehook/internal/server"
)

// Run runs a test on each kind of database, in parallel, with a server of its own.
func Run(t *testing.T, test func(*testing.T, *Server), options ...func(*server.Config)) {
	t.Helper()
	OnEachDatabase(t, func(t *testing.T, config server.Config) {
		for _, option := range options {
			option(&config)
		}
		test(t, Start(t, config))
	})
}

// Server is a Surehook inside the test's process.
type Server struct {
	API
	Config server.Config
	Log    *Buffer

	running *server.Server
}

// Start starts a server that stops with the test.
func Start(t *testing.T, config server.Config) *Server {
	t.Helper()
	s := &Server{API: API{T: t}, Config: config, Log: &Buffer{}}
	s.Start()
	t.Cleanup(func() {
		s.Stop()
		if t.Failed() {
			t.Logf("the end of the server's log:\n%s", s.Log.tail())
		}
	})
	return s
}

// Start starts the server again after Stop, on another port.
func (s *Server) Start() {
	s.T.Helper()
	running, err := server.Start(context.Background(), s.Config, slog.New(slog.NewJSONHandler(s.Log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	if err != nil {
		s.T.Fatal(err)
	}
	s.running, s.URL, s.Token = running, running.URL, running.AdminToken
}

// Stop stops the server cleanly.
func (s *Server) Stop() {
	httpClient.CloseIdleConnections() // the server would wait for one that was dialled and never used
	if err := s.running.Stop(); err != nil {
		s.T.Error(err)
	}
}

// Restart stops and starts the server.
func (s *Server) Restart() {
	s.T.Helper()
	s.Stop()
	s.Start()
}

// Buffer collects what several goroutines write.
type Buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *Buffer) tail() string {
	text := b.String()
	return text[max(0, len(text)-4000):]
}

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for wait := time.Millisecond; !holds(); wait = min(2*wait, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(wait)
	}
}

// ReadLine reads a file of one line.
func ReadLine(path string) (string, error) {
	content, err := os.ReadFile(path)
	return strings.TrimSpace(string(content)), err
}
