package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

const relayWorkers = 64

type relayCmd struct {
	Listen  string   `default:"127.0.0.1:8485" help:"Address to accept events on."`
	To      []string `required:"" placeholder:"URL" help:"Endpoint that gets every event; may repeat."`
	TLSCert string   `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate."`
	TLSKey  string   `name:"tls-key" and:"tls" placeholder:"FILE" help:"Its key."`
}

func (c *relayCmd) Run(ctx context.Context) error {
	for _, url := range append([]string{"http://" + c.Listen}, c.To...) {
		if err := checkLoopback(url); err != nil {
			return err
		}
	}
	r := &relay{
		endpoints: c.To,
		key:       []byte(rand.Text()),
		queue:     make(chan delivery, 4096),
		client: &http.Client{
			Transport:     &http.Transport{MaxIdleConnsPerHost: relayWorkers, DisableCompression: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	for range relayWorkers {
		go r.work()
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/events", r.publish)
	mux.HandleFunc("POST /api/v1/app/{app}/msg", r.publish)
	mux.HandleFunc("POST /in/{source}", r.publish)
	mux.HandleFunc("POST /v1/events/batch", r.publishBatch)
	server := &http.Server{Addr: c.Listen, Handler: mux}
	context.AfterFunc(ctx, func() { server.Close() })
	serve := server.ListenAndServe
	if c.TLSCert != "" {
		serve = func() error { return server.ListenAndServeTLS(c.TLSCert, c.TLSKey) }
	}
	if err := serve(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// relay is the ceiling for a gateway on net/http: it does the HTTP and the signing, and nothing else.
type relay struct {
	endpoints []string
	key       []byte
	queue     chan delivery // holds publishers back when full
	client    *http.Client
	lastID    atomic.Int64
}

type delivery struct {
	id, url string
	body    []byte
}

func (r *relay) publish(w http.ResponseWriter, request *http.Request) {
	// Sized in advance, so that reading does not copy.
	body := bytes.NewBuffer(make([]byte, 0, min(max(request.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(request.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	acknowledge(w, `{"status":"accepted","eventId":"`+r.enqueue(body.Bytes())+`"}`)
}

func (r *relay) publishBatch(w http.ResponseWriter, request *http.Request) {
	var batch struct{ Events []json.RawMessage }
	if err := json.NewDecoder(request.Body).Decode(&batch); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for _, event := range batch.Events {
		r.enqueue(event)
	}
	acknowledge(w, `{"status":"accepted"}`)
}

func acknowledge(w http.ResponseWriter, reply string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	_, _ = io.WriteString(w, reply)
}

func (r *relay) enqueue(body []byte) (id string) {
	id = "evt_" + strconv.FormatInt(r.lastID.Add(1), 10)
	for _, url := range r.endpoints {
		r.queue <- delivery{id, url, body}
	}
	return id
}

var errRefused = errors.New("the endpoint did not answer with a 2xx")

func (r *relay) work() {
	for d := range r.queue {
		err := r.forward(d)
		if errors.Is(err, errRefused) {
			err = r.forward(d) // at once, which is the least that a retry can cost
		}
		if err != nil {
			log.Print(err)
		}
	}
}

func (r *relay) forward(d delivery) error {
	request, err := http.NewRequest(http.MethodPost, d.url, bytes.NewReader(d.body))
	if err != nil {
		return err
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, r.key)
	mac.Write([]byte(d.id + "." + timestamp + "."))
	mac.Write(d.body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", d.id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode/100 != 2 {
		return errRefused
	}
	return err
}
