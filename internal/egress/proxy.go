package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// ParseProxy reads the URL of an HTTP proxy. Its error never repeats the URL, which may hold a password.
func ParseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(text)
	if err != nil || proxy.Scheme != "http" && proxy.Scheme != "https" || proxy.Port() == "" {
		return nil, errors.New("write it as http://host:port or https://user:password@host:port")
	}
	return proxy, nil
}

// dialThrough resolves the name here, and has the proxy connect to an address that
// passed the check. Given the name, the proxy could be led anywhere.
func dialThrough(ctx context.Context, proxy *url.URL, address string, check func(netip.Addr) error) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, addr := range addrs {
		failure := check(addr)
		if failure == nil {
			var conn net.Conn
			if conn, failure = tunnel(ctx, proxy, net.JoinHostPort(addr.Unmap().String(), port)); failure == nil {
				return conn, nil
			}
			failure = fmt.Errorf("through the egress proxy: %w", failure)
		}
		err = cmp.Or(err, failure)
	}
	return nil, err
}

func tunnel(ctx context.Context, proxy *url.URL, target string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if proxy.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	conn, err := dial(ctx, "tcp", proxy.Host)
	if err != nil {
		return nil, err
	}
	connect := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{"User-Agent": {"Surehook"}}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		connect.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	unwatch := context.AfterFunc(ctx, func() { _ = conn.Close() })
	var res *http.Response
	if err = connect.Write(conn); err == nil {
		// The receiver does not speak first, so nothing is left behind in this buffer.
		res, err = http.ReadResponse(bufio.NewReader(conn), connect)
	}
	if err == nil && res.StatusCode/100 != 2 {
		err = fmt.Errorf("it answered %d to CONNECT", res.StatusCode)
	}
	if !unwatch() {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
