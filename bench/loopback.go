package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
)

// checkLoopback keeps the load on this machine. It resolves no names, since their answers can change.
func checkLoopback(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil {
		return err
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return fmt.Errorf("%s is not HTTP on a loopback address", rawURL)
	}
	return nil
}

const anyPort = "127.0.0.1:0"

// freeAddress finds an address for a child process to listen on. It is below the ports that Linux
// hands out, one of which another program could get first, and with it the load.
func freeAddress() (_ string, err error) {
	for range 100 {
		var listener net.Listener
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10_000+rand.N(22_000))); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", err
}
