package drain

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// FuzzInput covers the password in an outbox's URL, and the columns of a row. Nothing connects.
func FuzzInput(f *testing.F) {
	for _, text := range []string{"a@b", "a/b", "1?b", "1#b", "%zz", `{"a":"\ud800","a":1}`, "2027-01-31 09:00:00.5", "2027-01-31T09:00:00+02:00", "0000-01-01T00:00:00+02:00", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, scheme := range []string{"postgres", "mysql"} {
			want := scheme + "://127.0.0.1:1/shop"
			if got, err := ParseURL(scheme + "://" + url.UserPassword("u", "private"+text).String() + "@127.0.0.1:1/shop"); !strings.Contains(text, "\x00") && (err != nil || got.Name != want) {
				t.Errorf("encoded, got %q, %v", got.Name, err)
			}
			if got, err := ParseURL(scheme + "://u:private" + text + "@127.0.0.1:1/shop"); err == nil && got.Name != want || err != nil && strings.Contains(err.Error(), "private") {
				t.Errorf("got %q, %v", got.Name, err)
			}
		}

		data := row{id: "1"}
		data.event.Data = []byte(text)
		if err := data.prepare(1 << 20); (err == nil) != (json.Valid([]byte(text)) && utf8.ValidString(text)) {
			t.Errorf("as data, got %v", err)
		}
		// It goes into the envelope, from which receivers read it.
		if at, err := parseTime("created_at", text); err == nil {
			if again, err := time.Parse(time.RFC3339, at.UTC().Format(time.RFC3339Nano)); err != nil || !again.Equal(at) {
				t.Errorf("%v reads again as %v, %v", at, again, err)
			}
		}
	})
}
