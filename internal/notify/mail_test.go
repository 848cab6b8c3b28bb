//go:debug x509usefallbackroots=1

package notify_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/testbed"
)

const password = "private p@ss/word"

// trustedTLS has a certificate for localhost, which is the only root that this process trusts.
var trustedTLS = sync.OnceValues(func() (*tls.Config, error) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	x509.SetFallbackRoots(roots)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}, nil
})

// guarded is a session that takes mail only after the password.
type guarded struct {
	envelope
	conn     *smtp.Conn
	inClear  *atomic.Bool // a password has come without TLS
	signedIn bool
}

func (*guarded) AuthMechanisms() []string { return []string{sasl.Plain} }

func (g *guarded) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, given string) error {
		if _, secure := g.conn.TLSConnectionState(); !secure {
			g.inClear.Store(true)
		}
		if g.signedIn = user == "hooks@example.test" && given == password; !g.signedIn {
			return errors.New("wrong password")
		}
		return nil
	}), nil
}

func (g *guarded) Mail(string, *smtp.MailOptions) error {
	if !g.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func TestMailWithTLSAndAPassword(t *testing.T) {
	secure, err := trustedTLS()
	if err != nil {
		t.Fatal(err)
	}
	const remote = "LocalHost" // in this spelling it is held to the rules for other machines
	for name, c := range map[string]struct {
		scheme, host, password string
		tls                    *tls.Config
		failure                string
	}{
		"TLS from the start":         {"smtps", "localhost", password, secure, ""},
		"STARTTLS":                   {"smtp", remote, password, secure, ""},
		"loopback needs no TLS":      {"smtp", "127.0.0.1", password, nil, ""},
		"another machine does":       {"smtp", remote, password, nil, "STARTTLS"},
		"a certificate of elsewhere": {"smtps", "127.0.0.1", password, secure, "certificate"},
		"a wrong password":           {"smtps", "localhost", "private", secure, "wrong password"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config, inClear := testbed.SQLite(t), new(atomic.Bool)
			box := newMailbox(t, &config)
			post := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
				return &guarded{envelope: envelope{box: box}, conn: conn, inClear: inClear}, nil
			}))
			post.TLSConfig, post.AllowInsecureAuth = c.tls, true
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			} else if c.scheme == "smtps" {
				listener = tls.NewListener(listener, c.tls)
			}
			go func() { _ = post.Serve(listener) }()
			t.Cleanup(func() { _ = post.Close() })
			_, port, _ := net.SplitHostPort(listener.Addr().String())
			config.SMTP = (&url.URL{Scheme: c.scheme, User: url.UserPassword("hooks@example.test", c.password), Host: c.host + ":" + port}).String()

			s := testbed.Start(t, config)
			s.Must(202, "POST /v1/endpoints/surehook-email/test", "")
			var lastError string
			testbed.Eventually(t, "the mail has arrived or failed", func() bool {
				lastError = testbed.Get[client.Endpoint](s.API, "/v1/endpoints/surehook-email").LastError
				return lastError != "" || len(box.of(operator)) > 0
			})
			if !strings.Contains(lastError, c.failure) || c.failure == "" && lastError != "" {
				t.Errorf("got %q", lastError)
			}
			if inClear.Load() && (c.tls != nil || c.host == remote) {
				t.Error("the password was sent without TLS")
			}
			lacks(t, "the log and the error", s.Log.String()+lastError, "private")
		})
	}
}
