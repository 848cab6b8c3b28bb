package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
)

// The sequence number is inside a string, so that it survives a gateway that re-encodes JSON.
const marker = "bench-seq-"

// sequenceOf finds an event's sequence number without parsing the body.
func sequenceOf(body []byte) (seq int, ok bool) {
	_, rest, _ := bytes.Cut(body, []byte(marker))
	digits, _, _ := bytes.Cut(rest, []byte("."))
	seq, err := strconv.Atoi(string(digits))
	return seq, err == nil && seq >= 0
}

var placeholder = regexp.MustCompile(`\{(data|key|tenant|order)\}`)

// events writes request bodies from a template, with no allocation.
type events struct {
	parts        []string // literal text and placeholders
	orders       [][]byte // made in advance, and varied so that a store cannot compress them away
	tenants      int
	orderingKeys int
}

func newEvents(template string, size, tenants int) *events {
	e := &events{tenants: tenants}
	end := 0
	for _, at := range placeholder.FindAllStringIndex(template, -1) {
		e.parts = append(e.parts, template[end:at[0]], template[at[0]:at[1]])
		end = at[1]
	}
	e.parts = append(e.parts, template[end:])
	random := rand.New(rand.NewPCG(1, 2))
	for range min(61, 1+(16<<20)/size) {
		e.orders = append(e.orders, order(random, size-len(`{"ref":"`+marker+`10000.`)))
	}
	return e
}

func (e *events) append(body []byte, seq int) []byte {
	for _, part := range e.parts {
		switch part {
		case "{data}":
			body = strconv.AppendInt(append(body, `{"ref":"`+marker...), int64(seq), 10)
			body = append(append(body, '.'), e.orders[seq%len(e.orders)]...)
		case "{key}":
			body = strconv.AppendUint(strconv.AppendUint(body, rand.Uint64(), 16), rand.Uint64(), 16)
		case "{tenant}":
			body = strconv.AppendInt(append(body, 't'), int64(seq%e.tenants), 10)
		case "{order}":
			body = strconv.AppendInt(body, int64(seq%e.orderingKeys), 10)
		default:
			body = append(body, part...)
		}
	}
	return body
}

// order makes the size bytes of an event's data that follow its sequence number.
func order(r *rand.Rand, size int) []byte {
	const closing = `],"note":""}`
	b := fmt.Appendf(nil, `","total":%d,"paid":true,`, r.IntN(1e6))
	if size >= 150 {
		b = fmt.Appendf(b, `"customer":{"id":"cus_%x","address":{"city":"Zürich","zip":"%d"}},`, r.Uint64(), 8000+r.IntN(100))
	}
	b = append(b, `"items":[`...)
	for comma := ""; ; comma = "," {
		item := fmt.Sprintf(`%s{"sku":"%X","name":"Wool socks, size %d","quantity":%d,"price":{"amount":%.2f,"currency":"CHF"},"tags":["sale","winter"]}`,
			comma, r.Uint32(), 36+r.IntN(12), 1+r.IntN(9), r.Float64()*100)
		if room := size - len(b) - len(closing); len(item) > room {
			return fmt.Appendf(b, `],"note":"%s"}`, bytes.Repeat([]byte("x"), max(room, 0)))
		}
		b = append(b, item...)
	}
}
