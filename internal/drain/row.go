package drain

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// row is what an application inserted. Nobody has checked it.
type row struct {
	seq, size            int64
	id                   string
	createdAt, deliverAt string
	event                client.Publication

	refusal error // why it cannot be published
}

// prepare completes the row's event, and checks what the API checks while it reads a request.
func (r *row) prepare(maxBody int) (err error) {
	e := &r.event
	e.IdempotencyKey = cmp.Or(e.IdempotencyKey, r.id)
	switch {
	case e.IdempotencyKey == "":
		return model.Invalid("id", "is empty; leave it out of the INSERT, so that it gets a UUID")
	case r.size > int64(maxBody):
		return model.Invalid("data", "is %d bytes, over the limit of %v; send less, or raise --max-body", r.size, client.Size(maxBody))
	case !utf8.Valid(e.Data) || !jsontext.Value(e.Data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)): // allows \ud800
		return model.Invalid("data", "must be one JSON value in UTF-8; write {} if the event has none")
	}
	if e.CreatedAt, err = parseTime("created_at", r.createdAt); err != nil {
		return err
	}
	if e.DeliverAt, err = parseTime("deliver_at", r.deliverAt); err != nil {
		return err
	}
	return model.CheckText("tenant", e.Tenant, 256)
}

// parseTime reads RFC 3339, and SQL's own form, which is taken to be UTC.
func parseTime(column, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil && t.UTC().Year() >= 1 && t.UTC().Year() <= 9999 {
			return t, nil
		}
	}
	return time.Time{}, model.Invalid(column, "is not a time; write one such as 2027-01-31T09:00:00Z")
}

// reason is short and in ASCII, which a database of any encoding takes.
func (r *row) reason() string {
	return strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' {
			return '?'
		}
		return c
	}, fmt.Sprintf("%.1000s", r.refusal))
}
