package expr_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/surehook/surehook/internal/expr"
)

var fuzzed = expr.NewLanguage("event")

// What is read and written again means the same to encoding/json.
func FuzzJSON(f *testing.F) {
	for _, text := range []string{`{"b":[1,-0,1.5e3,null],"a":{"":true}}`, `[18446744073709551615,1e999]`, `"\ud800é"`, `{"a":1,"a":2}`, `[1,]`, `1 2`, `]`, "\ufeff{}", ""} {
		f.Add([]byte(text))
	}
	same, err := fuzzed.Compile("event", false)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := expr.ParseJSON(text)
		if text = bytes.TrimPrefix(text, []byte("\ufeff")); err != nil {
			if json.Valid(text) && bytes.Count(text, []byte(":")) < 2 { // so no name is given twice
				t.Fatal(err)
			}
			return
		} else if !json.Valid(text) {
			t.Fatal("encoding/json refuses it")
		}
		var want, got any
		if json.Unmarshal(text, &want) != nil { // a number is out of range
			return
		}
		output, err := same.JSON(expr.Vars{"event": value})
		if err != nil || json.Unmarshal(output, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, %v", output, err)
		}
	})
}

// An expression gives JSON, or an error that has nothing of the event.
func FuzzExpression(f *testing.F) {
	for _, source := range []string{
		`{"a": event.n + 1, event.s: [event.?x, 1u, 1.5]}`, `event.list.map(x, x.split("")).filter(x, x.size() > 1)`, `event[event.s]`, `timestamp(event.s)`, `event.s.matches(event.s + "(")`,
		`"%d %s".format([event.s, event.n])`, `("%" + event.s).format([1])`, `duration("1h").getHours(event.s)`, `cel.bind(x, event.s.replace("a", event.s), x.substring(event.n))`, `int(event.s)`, `b"a"`,
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		program, err := fuzzed.Compile(source, false)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Errorf("got %v", err)
			}
			return
		}
		output, err := program.JSON(expr.Vars{"event": expr.Lazy([]byte(`{"s":"Zq7payload","n":73914682,"list":["Zq7payload"]}`))})
		if err == nil && !json.Valid(output) {
			t.Errorf("got %s", output)
		}
		for _, private := range []string{"Zq7payload", "73914682"} {
			if err != nil && strings.Contains(err.Error(), private) && !strings.Contains(source, private) {
				t.Errorf("got %v", err)
			}
		}
	})
}
