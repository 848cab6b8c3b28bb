package main

import (
	"fmt"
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

// freeAddress finds an address for a child process to listen on.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
