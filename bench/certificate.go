package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// loopbackTLS serves and trusts one certificate for 127.0.0.1, which is made anew by each process.
var loopbackTLS = selfSigned()

func selfSigned() *tls.Config {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(0, 1, 0)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}, RootCAs: roots}
}

// shareCertificate makes a gateway serve that certificate too, and trust it as it would a public authority.
func shareCertificate(cmd *exec.Cmd, dir string) error {
	pair := loopbackTLS.Certificates[0]
	certificate, key := filepath.Join(dir, "certificate.pem"), filepath.Join(dir, "key.pem")
	cmd.Args = append(cmd.Args, "--tls-cert", certificate, "--tls-key", key)
	cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+certificate)
	write := func(path, kind string, der []byte) error {
		return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
	}
	return errors.Join(write(certificate, "CERTIFICATE", pair.Certificate[0]), write(key, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
