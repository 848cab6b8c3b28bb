package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type externalCmd struct {
	URL    []string `arg:"" help:"Where to publish. Connections are spread over several."`
	Header []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"Request header; may repeat."`
	Body   string   `default:"{\"type\":\"order.created\",\"data\":{data}}" help:"Request body. {data} is the event's JSON, {key} a random string."`
	Sink   string   `default:"127.0.0.1:9000" help:"Address that the gateway delivers to, on any path."`
	Volume volume   `embed:""`
}

func (c *externalCmd) Run(ctx context.Context) error {
	l, err := c.Volume.load()
	if err != nil {
		return err
	}
	if !strings.Contains(c.Body, "{data}") {
		return errors.New("--body must contain {data}")
	}
	if slices.ContainsFunc(c.Header, func(header string) bool { return !strings.Contains(header, ":") }) {
		return errors.New("--header must look like 'Name: value'")
	}
	if slices.ContainsFunc(c.URL, func(url string) bool { return !strings.HasPrefix(url, "http://") }) {
		return errors.New("each URL must start with http://")
	}
	s, err := startSink(c.Sink, l)
	if err != nil {
		return err
	}
	defer s.close()
	sent, err := publish(ctx, target{urls: c.URL, headers: c.Header, template: c.Body}, l)
	if err != nil {
		return err
	}
	if err := s.awaitAll(ctx); err != nil {
		return err
	}
	arrivals := s.timeline(sent.start)
	if len(arrivals) < l.events {
		return errors.New("events arrived before they were published: empty the gateway's queue")
	}
	fmt.Printf("%.0f delivered/s  %d duplicates  %d refusals\n", arrivals.rate(), s.duplicates.Load(), sent.refusals.Load())
	arrivals.printTenths()
	fmt.Println("Every acknowledged event arrived")
	return nil
}
