package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/surehook/surehook/internal/model"
)

// fieldFlags reach the fields that have no flag of their own.
type fieldFlags struct {
	File  string   `short:"f" placeholder:"FILE" help:"JSON with any fields that the API takes, or - for standard input. Flags win over it."`
	Unset []string `placeholder:"FIELD" help:"Put a field back to its default, by its name in JSON, such as retry.maxAge."`
}

// fill writes the file's fields over spec, and then the flags, whose JSON tags name their fields.
// It returns the fields that were given.
func (f fieldFlags) fill(spec, flags any) (map[string]any, error) {
	given := map[string]any{}
	if f.File != "" {
		content, err := readText(f.File)
		if err == nil {
			err = locate(f.File, 1, content, model.Decode(content, spec))
		}
		if err != nil {
			return nil, err
		}
		merge(given, gjson.ParseBytes(content))
	}
	changes := map[string]any{}
	merge(changes, asJSON(flags))
	for _, field := range f.Unset {
		var null any
		names := strings.Split(field, ".")
		for i := range names {
			null = map[string]any{names[len(names)-1-i]: null}
		}
		merge(changes, asJSON(null))
	}
	merge(given, asJSON(changes))
	return given, model.Decode([]byte(asJSON(changes).Raw), spec)
}

// merge adds an object's members to fields, at every depth.
func merge(fields map[string]any, object gjson.Result) {
	for name, value := range object.ForEach {
		if !value.IsObject() {
			fields[name.Str] = json.RawMessage(value.Raw)
			continue
		}
		inner, ok := fields[name.Str].(map[string]any)
		if !ok {
			inner = map[string]any{}
		}
		merge(inner, value)
		fields[name.Str] = inner
	}
}

// mustBeNew keeps an add, which is a PUT, from replacing what a look-up has found.
func mustBeNew(noun, id string, lookup error) error {
	if lookup == nil {
		return fmt.Errorf("the %s %s exists already; change it with: surehook %[1]s edit %[2]s", noun, id)
	} else if statusOf(lookup) == http.StatusNotFound {
		return nil
	}
	return lookup
}

var errNoChange = exitError{exitMistyped, errors.New("say what to change, with a flag or --file")}
