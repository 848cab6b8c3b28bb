package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// An exchange is laid out like an HTTP message: the URL, a line for each header of the reply, an empty line, and its body.
func (s *Store) sealExchange(a *model.Attempt, endpoint int64) []byte {
	return s.box.Seal(slices.Concat([]byte(a.URL), []byte("\n"), a.Headers, []byte("\n"), a.Reply), exchangePlace(endpoint))
}

func (s *Store) openExchange(sealed []byte, endpoint int64, a *client.Attempt) error {
	if len(sealed) == 0 { // it was erased
		return nil
	}
	plain, err := s.box.Open(sealed, exchangePlace(endpoint))
	head, body, _ := strings.Cut(strings.ToValidUTF8(string(plain), "\uFFFD"), "\n\n")
	lines := strings.Split(head, "\n")
	a.URL, a.ResponseBody, a.ResponseHeaders = lines[0], body, map[string]string{}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		a.ResponseHeaders[name] = value
	}
	return err
}

func exchangePlace(endpoint int64) string { return "attempt on " + strconv.FormatInt(endpoint, 10) }

var selectAttempts = newBulk(`SELECT event, endpoint, started_at, duration, status_code, error, exchange FROM attempts
	WHERE event = @event::bigint AND endpoint = @endpoint::bigint AND number > @after::bigint AND number <= @last::bigint ORDER BY number`)

// addAttempts gives each delivery up to limit of its latest attempts.
func (s *Store) addAttempts(ctx context.Context, deliveries []*DeliveryState, limit int) error {
	byPosition := make(map[position]*DeliveryState, len(deliveries))
	var wanted [][]any
	for _, d := range deliveries {
		byPosition[position{d.Event, d.Endpoint.Key}] = d
		wanted = append(wanted, []any{d.Event, d.Endpoint.Key, d.AttemptCount - limit, d.AttemptCount})
	}
	return selectAttempts.query(ctx, s.reader, wanted, func(row scanner) error {
		var at position
		var a client.Attempt
		var exchange []byte
		if err := row.Scan(&at[0], &at[1], millis{&a.StartedAt}, &a.DurationMs, &a.StatusCode, &a.Error, &exchange); err != nil {
			return err
		}
		err := s.openExchange(exchange, at[1], &a)
		d := byPosition[at]
		d.Attempts, d.LastError = append(d.Attempts, a), a.Error
		if d.NextAttemptAt.IsZero() {
			d.URL = a.URL
		}
		return err
	})
}
