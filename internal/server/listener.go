package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// site is an address with its routes.
type site struct {
	door     *door
	listener net.Listener // the door, or TLS over it
	url      string
	mux      *http.ServeMux
}

// openSites returns one site twice, unless the API has an address of its own.
func (s *Server) openSites(c Config, proxy *url.URL, log *slog.Logger) (public, admin *site, err error) {
	var secure *tls.Config
	var automatic *acme
	switch {
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return nil, nil, errors.New("--tls-cert and --tls-key go together; give both")
	case c.TLSCert != "":
		files, err := loadCertificateFiles(c.TLSCert, c.TLSKey, log)
		if err != nil {
			return nil, nil, err
		}
		s.run(files.watch)
		secure = &tls.Config{GetCertificate: files.get}
	case c.ACMEDomain != "":
		if automatic, err = c.newACME(proxy, log); err != nil {
			return nil, nil, err
		}
		s.onStop(func() error { automatic.cache.Stop(); return nil })
		secure = automatic.TLSConfig()
	}
	if secure != nil {
		secure.MinVersion = tls.VersionTLS12
		secure.NextProtos = append([]string{"h2", "http/1.1"}, secure.NextProtos...)
	}

	if public, err = s.listen(c, c.Listen, secure); err != nil {
		return nil, nil, err
	}
	admin = public
	if c.AdminListen != "" {
		// No authority certifies a loopback address, so local commands could not verify it.
		if automatic != nil && isLoopback(c.AdminListen) {
			secure = nil
		}
		if admin, err = s.listen(c, c.AdminListen, secure); err != nil {
			return nil, nil, err
		}
	}
	if automatic != nil {
		ctx, cancel := context.WithCancel(context.Background())
		s.onStop(func() error { cancel(); return nil })
		err = automatic.manage(ctx, public.listener.Addr().(*net.TCPAddr))
	}
	return public, admin, err
}

func isLoopback(address string) bool {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	return err == nil && resolved.IP.IsLoopback()
}

// listen opens an address, but none that would take tokens and payloads off this machine in the clear.
func (s *Server) listen(c Config, address string, secure *tls.Config) (*site, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w; write it as 127.0.0.1:8484", address, err)
	}
	if secure == nil && !resolved.IP.IsLoopback() && len(c.TrustedProxy) == 0 {
		return nil, fmt.Errorf("%s can be reached from other machines, and has no TLS; add --acme-domain, or --tls-cert and --tls-key, or --trusted-proxy if a proxy ends TLS", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.onStop(func() error { _ = listener.Close(); return nil }) // in case it is never served

	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	door := newDoor(listener)
	if secure == nil {
		return &site{door, door, "http://" + bound.String(), http.NewServeMux()}, nil
	}
	host := net.JoinHostPort(cmp.Or(c.ACMEDomain, bound.IP.String()), strconv.Itoa(bound.Port))
	return &site{door, tls.NewListener(door, secure), "https://" + strings.TrimSuffix(host, ":443"), http.NewServeMux()}, nil
}

// name tells this node from others.
func (s *site) name() string {
	host, _ := os.Hostname() // only a label
	return net.JoinHostPort(host, strconv.Itoa(s.listener.Addr().(*net.TCPAddr).Port))
}

func (s *site) addHealth(ping func(context.Context) error) {
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if ping(ctx) != nil {
			http.Error(w, "the store is not available", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// serve starts serving, with the limits that keep slow or idle clients from piling up.
func (s *site) serve(log *slog.Logger, failed chan<- error) (stop func() error) {
	web := &http.Server{
		Handler:           s.door.admit(s.mux, log),
		ConnContext:       withConn,
		ConnState:         noteState,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug), // mostly strangers' failed handshakes
	}
	go func() { failed <- web.Serve(s.listener) }()
	return func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			return web.Close() // whoever is still sending has had no acknowledgement
		}
		return nil
	}
}
