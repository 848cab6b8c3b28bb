package client

import (
	"bytes"
	"encoding/json"
	"strconv"
	"testing"
	"time"
)

func FuzzDurationAndSize(f *testing.F) {
	for _, text := range []string{"250ms", "1h30m", "1.5d", "30d12h", "106751d24h", "-1s", "d", "1d-1h", "512KiB", "2 MB", "1,5MB", "9007199254740993", "8EiB", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d, again Duration
		err := d.UnmarshalText([]byte(text))
		if want, refused := time.ParseDuration(text); refused == nil && want >= 0 && (err != nil || d != Duration(want)) {
			t.Errorf("got %v, %v, want %v", d, err, want)
		}
		if err := again.UnmarshalText([]byte(d.String())); err != nil || again != d || d < 0 {
			t.Errorf("%v reads back as %v, %v", d, again, err)
		}

		var size Size
		err = size.UnmarshalText([]byte(text))
		if want, refused := strconv.ParseUint(text, 10, 31); refused == nil && (err != nil || size != Size(want)) || size < 0 {
			t.Errorf("got %d bytes, %v", size, err)
		}
	})
}

// The data of an event goes out as it is, and can set no other member.
func FuzzEncode(f *testing.F) {
	for _, data := range []string{`{ "a" : 1.10 }`, `1,"tenant":"other"`, `1}`, `"<\ud800>"`, "\n[]"} {
		f.Add("order.paid", []byte(data))
	}
	f.Fuzz(func(t *testing.T, eventType string, data []byte) {
		text, err := encode(Batch{Events: []Publication{{Type: eventType, Data: data}}})
		if (err == nil) != (len(data) == 0 || json.Valid(data)) {
			t.Fatalf("got %v", err)
		} else if err != nil || len(data) > 9000 { // which may nest too deep for encoding/json
			return
		}
		var got Batch
		if err := json.Unmarshal(text, &got); err != nil || len(got.Events) != 1 || got.Events[0].Tenant != "" || !bytes.Equal(got.Events[0].Data, bytes.TrimSpace(data)) {
			t.Errorf("got %s, %v", text, err)
		}
	})
}
