package model

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Unlike the stricter idna.Lookup, this takes names such as my_svc.test.
var hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(false))

var numericHost = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// ParseURL turns a URL as people paste it into the one that curl would request,
// and takes its user:password out. Its errors never repeat the URL.
func ParseURL(text string) (address string, credentials []byte, err error) {
	text = strings.TrimSpace(text)
	if len(text) > 4096 {
		return "", nil, Invalid("url", "is %d bytes long; shorten it to 4096", len(text))
	}
	if strings.ContainsFunc(text, unicode.IsSpace) {
		return "", nil, Invalid("url", "contains white space; write a space as %%20")
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return "", nil, Invalid("url", "must be a whole, well-formed URL, such as https://example.com/webhooks")
	}

	host := u.Hostname()
	if _, zone, _ := strings.Cut(host, "%"); strings.Contains(host, ":") && (zone == "" || CheckID("", zone) == nil) {
		host = "[" + host + "]"
	} else if host, err = hostNames.ToASCII(host); err != nil || !utf8.ValidString(u.Host) || strings.ContainsFunc(host, func(r rune) bool { return !isNameRune(r) && r != '.' }) || strings.Trim(host, ".") == "" {
		return "", nil, Invalid("url", "has a host that is not a valid name; check its spelling")
	}
	if _, err := netip.ParseAddr(host); err != nil && numericHost.MatchString(host) {
		return "", nil, Invalid("url", "has a number for a host, which programs read differently; write an address as four plain numbers, such as 192.0.2.1")
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || port == 0 {
			return "", nil, Invalid("url", "has a port that is out of range; use 1 to 65535")
		}
		host = net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(int(port)))
	}
	if u.User != nil {
		password, _ := u.User.Password()
		if credentials = []byte(u.User.Username() + ":" + password); u.User.String() == "" {
			credentials = []byte{} // a bare @ takes the stored ones away
		}
	}

	// One stray character would make net/url encode the whole path anew, and lose a %2F.
	u.RawPath = escape(u.RawPath, "\"<>\\^`{|}")
	u.RawQuery = escape(u.RawQuery, "")
	u.Host, u.User, u.Fragment = host, nil, ""
	u = u.ResolveReference(u) // drops . and .. from the path
	if u.Path == "" {
		u.Path = "/"
	}
	return u.String(), credentials, nil
}

// escape percent-encodes what is not ASCII, and the characters in also.
func escape(text, also string) string {
	var escaped []byte
	for _, b := range []byte(text) {
		if b > unicode.MaxASCII || strings.IndexByte(also, b) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// Origin is the part of a URL that is no secret: scheme, host and port.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, usual)
}
