package web

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/surehook/surehook/internal/model"
)

// Whatever is typed into a field is refused under that field's name, or becomes one JSON value.
func FuzzField(f *testing.F) {
	for _, seed := range []string{"", "10", "1e400", "-", `{"a":1}`, `1,"internal":true`, "{\n a \r\n{}", "Name: value\nbare", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typed := range []field{{Kind: flagField}, {Kind: numberField}, {Kind: jsonField}, {Kind: listField}, {Kind: headersField}, {}} {
			typed.Name, typed.Value = "name", text
			value, err := typed.parse()
			if refusal, ok := errors.AsType[*model.Refusal](err); ok && refusal.Field == "name" {
				continue
			} else if err == nil {
				_, err = json.Marshal(value)
			}
			if err != nil {
				t.Errorf("kind %v: %v", typed.Kind, err)
			}
		}
	})
}
