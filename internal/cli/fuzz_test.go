package cli

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/egress"
	"github.com/surehook/surehook/internal/seal"
	"github.com/surehook/surehook/internal/server"
)

// A file that is read to its end has the events that encoding/json finds in it, however it arrives.
func FuzzPublishInput(f *testing.F) {
	for _, text := range []string{
		"{\"data\":1}\r\n\r\n{\"type\":\"b\",\n\"data\":{ \"a\":1,\"a\":2 }}", "\ufeff[\n{\"data\":[]},\n{\"data\":null}]\n[]", `[{"data":1}`, `[{"data":1},`, "{\"data\":1}\n{\"data\":", `[[{"data":1}]]`, `]`, "",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var got []json.RawMessage
		line := 1
		for event, err := range readEvents("f", iotest.HalfReader(bytes.NewReader(text)), client.Publication{Type: "a"}) {
			if err != nil {
				if !strings.HasPrefix(err.Error(), "f:") {
					t.Errorf("got %v", err)
				}
				return
			} else if event.line < line || event.line > 1+bytes.Count(text, []byte("\n")) {
				t.Errorf("line %d follows line %d", event.line, line)
			}
			got, line = append(got, event.Data), event.line
		}

		var want []json.RawMessage
		for decoder := json.NewDecoder(asText(bytes.NewReader(text))); decoder.More(); {
			var value json.RawMessage
			var events []struct{ Data json.RawMessage }
			if err := decoder.Decode(&value); err != nil {
				t.Fatalf("encoding/json refuses it: %v", err)
			} else if value[0] != '[' {
				value = []byte("[" + string(value) + "]")
			}
			_ = json.Unmarshal(bytes.ReplaceAll(value, []byte("\r\n"), []byte("\n")), &events)
			for _, event := range events {
				want = append(want, event.Data)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

// FuzzText covers what flags and small files hold, and what is printed.
func FuzzText(f *testing.F) {
	for _, text := range []string{
		"POST /a\r\nX-A: 1\r\n# b\nx-a : 2", "\ufeffwhsec_1\r\n", "-----BEGIN A\nb\n", "2027-01-31t09:30:00+02:00", "7d", "\x1b[2J\u202e", "https://u:p@a.test:1", strings.Repeat("A", 43) + "=",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if safe := printable(text, ""); strings.ContainsFunc(safe, unicode.IsControl) || !utf8.ValidString(safe) {
			t.Errorf("%q is printed", safe)
		}
		if header, again := (http.Header{}), (http.Header{}); addHeaders(header, "f", text) == nil {
			var lines strings.Builder
			for name, values := range header {
				for _, value := range values {
					lines.WriteString(name + ": " + value + "\n")
				}
			}
			if err := addHeaders(again, "f", lines.String()); err != nil || !reflect.DeepEqual(header, again) {
				t.Errorf("%q reads again as %q, %v", header, again, err)
			}
		}
		if want, err := time.Parse(time.RFC3339, text); err == nil {
			if got, err := parseMoment([]byte(text), 1); err != nil || !got.Equal(want) {
				t.Errorf("got %v, %v", got, err)
			}
		}
		if secret, err := server.ParseSecret("f", []byte(text)); err == nil {
			if framed, err := server.ParseSecret("f", []byte("\ufeff"+secret+"\r\n")); err != nil || framed != secret || secret == "" {
				t.Errorf("%q reads again as %q, %v", secret, framed, err)
			}
		}
		if key, err := seal.ParseKey(text); err == nil {
			if again, err := seal.ParseKey(key.Encode()); err != nil || again != key {
				t.Errorf("the key reads again as %v, %v", again, err)
			}
		}
		if _, err := egress.ParseProxy("http://user:private" + text); err != nil && strings.Contains(err.Error(), "private") {
			t.Errorf("got %v", err)
		}
	})
}
