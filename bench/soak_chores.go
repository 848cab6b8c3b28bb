package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// These are what workers and people do during a soak. Each is repeated to the end.

// pullAndSettle gives some deliveries back, and lets the lease of others run out.
func (s *soak) pullAndSettle(ctx context.Context) error {
	var pulled struct {
		Items []struct {
			Receipt    string
			BodyBase64 []byte
		}
	}
	if err := s.insist(ctx, http.MethodPost, "/endpoints/pulled/pull", `{"max":100,"wait":"1s","lease":"3s"}`, &pulled); err != nil {
		return err
	}
	receipts := map[string][]string{}
	for _, item := range pulled.Items {
		switch rand.N(20) {
		case 0:
		case 1:
			receipts["nack"] = append(receipts["nack"], item.Receipt)
		default:
			receipts["ack"] = append(receipts["ack"], item.Receipt)
			s.flow("pulled").note(0, item.BodyBase64)
		}
	}
	for verb, list := range receipts {
		body, _ := json.Marshal(map[string][]string{"receipts": list})
		if err := s.insist(ctx, http.MethodPost, "/endpoints/pulled/"+verb, string(body), nil); err != nil {
			return err
		}
	}
	return sleep(ctx, 100*time.Millisecond)
}

func (s *soak) replay(ctx context.Context) error {
	return errors.Join(s.insist(ctx, http.MethodPost, "/deliveries/replay", `{"endpoint":"replayed"}`, nil), sleep(ctx, 2*time.Second))
}

// edit changes an endpoint that is in use, and lets a tenant come and go.
func (s *soak) edit(ctx context.Context) error {
	tenant := fmt.Sprintf("t%x", rand.Uint64())
	for _, step := range [][3]string{
		{http.MethodPatch, "/endpoints/edited", fmt.Sprintf(`{"headers":{"X-Edit":%q},"maxConcurrency":%d}`, tenant, 1+rand.N(64))},
		{http.MethodPost, "/endpoints/edited/secrets", `{"overlap":"100ms"}`},
		{http.MethodPost, "/endpoints/edited/pause"},
		{http.MethodPut, "/tenants/" + tenant, "{}"},
		{http.MethodPost, "/endpoints/edited/resume"},
		{http.MethodPut, "/endpoints/" + tenant, fmt.Sprintf(`{"tenant":%q,"pull":true}`, tenant)},
		{http.MethodPost, "/events", fmt.Sprintf(`{"tenant":%q,"type":"left.behind","data":1}`, tenant)},
		{http.MethodDelete, "/tenants/" + tenant},
	} {
		if err := errors.Join(s.insist(ctx, step[0], step[1], step[2], nil), sleep(ctx, 250*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

// browse keeps readers busy, which could hold back a checkpoint.
func (s *soak) browse(ctx context.Context) error {
	paths := []string{"/status", "/events", "/endpoints", "/deliveries?status=FAILED", "/deliveries?endpoint=slow", "/stats"}
	return errors.Join(s.insist(ctx, http.MethodGet, paths[rand.N(len(paths))], "", nil), sleep(ctx, 500*time.Millisecond))
}
