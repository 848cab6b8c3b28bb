package main

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	sourceID         = "bench"
	receivedTemplate = `{"id":"evt_{key}","object":"event","data":{"object":{data}},"type":"order.created"}`
)

// signer signs one connection's requests as a provider would. It reuses its buffers, to leave the CPU to the gateway.
type signer struct {
	provider   string
	mac        hash.Hash
	sum, value []byte
}

func newSigner(provider, secret string) *signer {
	return &signer{provider: provider, mac: hmac.New(sha256.New, []byte(secret))}
}

func (s *signer) sign(header *fasthttp.RequestHeader, body []byte) {
	s.mac.Reset()
	var name string
	switch s.provider {
	case "stripe":
		s.value = append(strconv.AppendInt(append(s.value[:0], "t="...), time.Now().Unix(), 10), '.')
		s.mac.Write(s.value[len("t="):])
		name, s.value = "Stripe-Signature", append(s.value[:len(s.value)-1], ",v1="...)
	case "github":
		header.Set("X-GitHub-Event", "push")
		header.Set("X-GitHub-Delivery", rand.Text())
		name, s.value = "X-Hub-Signature-256", append(s.value[:0], "sha256="...)
	default:
		return
	}
	s.mac.Write(body)
	s.sum = s.mac.Sum(s.sum[:0])
	s.value = hex.AppendEncode(s.value, s.sum)
	header.SetBytesV(name, s.value)
}

type largeCmd struct {
	Surehook []string `type:"existingfile" placeholder:"PATH" help:"Binary to measure; may repeat. By default ../cmd/surehook is built."`
	Postgres bool     `help:"Store in a throwaway PostgreSQL instead of SQLite."`
	Size     int      `default:"25000000" help:"Bytes of data in the request, within GitHub's 25 MiB."`
}

func (c *largeCmd) Run(ctx context.Context) error {
	l, err := volume{Events: 1, Size: c.Size, Connections: 1}.load()
	if err != nil {
		return err
	}
	l.provider = "github"
	return lineup{Surehook: c.Surehook, Postgres: c.Postgres, Nodes: []int{1}}.each(ctx, func(surehook contender) error {
		return surehook.with(ctx, l, func(g *gateway) error { return measureGrowth(ctx, g) })
	})
}

func measureGrowth(ctx context.Context, g *gateway) error {
	if err := g.running[0].resetPeakRSS(); err != nil {
		return err
	}
	idle := g.peakRSS()
	if _, err := g.publish(ctx, false); err != nil {
		return err
	}
	if err := g.sink.awaitAll(ctx); err != nil {
		return err
	}
	peak, body := g.peakRSS(), float64(g.sink.size)/1e6
	fmt.Printf("%-18s %.0f MB idle RSS  %.0f MB peak RSS  grew by %.2f times the %.1f MB body\n", g.name, idle, peak, (peak-idle)/body, body)
	return nil
}
