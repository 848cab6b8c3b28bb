package egress_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/surehook/surehook/internal/testbed"
)

// In these tests every name is 127.0.0.1 and ::1, and no look-up leaves the process.
func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go answerWithLoopback(ours)
		return theirs, nil
	}}
	testbed.Main(m)
}

func answerWithLoopback(conn net.Conn) {
	defer conn.Close()
	var size uint16
	if binary.Read(conn, binary.BigEndian, &size) != nil {
		return
	}
	var message dnsmessage.Message
	packed := make([]byte, size)
	if _, err := io.ReadFull(conn, packed); err != nil || message.Unpack(packed) != nil {
		return
	}
	question := message.Questions[0]
	answer := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}
	if question.Type == dnsmessage.TypeAAAA {
		answer.Body = &dnsmessage.AAAAResource{AAAA: [16]byte{15: 1}}
	}
	message.Response, message.Authoritative, message.Answers = true, true, []dnsmessage.Resource{answer}
	if packed, err := message.Pack(); err == nil {
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...))
	}
}
