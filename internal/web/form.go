package web

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/surehook/surehook/internal/model"
)

// field is one control. Its name is its path in the API's JSON, which is also how a refusal names it.
type field struct {
	Name, Label       string
	Kind              kind
	Hint, Placeholder string
	Options           []option // to choose from or, for a list, to add with a click
	Value, Error      string
}

type option struct{ Value, Label string }

// kind says how a field is shown and read. The zero kind is a line of text.
type kind string

const (
	secretField  kind = "secret"
	codeField    kind = "code" // text of several lines
	jsonField    kind = "json"
	numberField  kind = "number"
	listField    kind = "list"    // an item a line
	headersField kind = "headers" // Name: value, one a line
	flagField    kind = "flag"
	choiceField  kind = "choice"
	timeField    kind = "time"
)

// section is a group of fields. One with a title is folded until it is needed.
type section struct {
	Title  string
	Fields []*field
}

// Faulty reports whether it has a mistake, which must not be folded away.
func (s section) Faulty() bool {
	return slices.ContainsFunc(s.Fields, func(f *field) bool { return f.Error != "" })
}

// form turns what was typed into the API's JSON, so that it meets the API's own checks.
type form struct {
	Action, Submit string
	Sections       []section
	Error          string // that belongs to no field
}

func newForm(action, submit string, fields ...*field) *form {
	return &form{Action: action, Submit: submit, Sections: []section{{Fields: fields}}}
}

func (f *form) fold(title string, fields ...*field) {
	f.Sections = append(f.Sections, section{title, fields})
}

// Fields are those of all sections.
func (f *form) Fields() (all []*field) {
	for _, s := range f.Sections {
		all = append(all, s.Fields...)
	}
	return all
}

// Filled reports whether anything was typed.
func (f *form) Filled() bool {
	return slices.ContainsFunc(f.Fields(), func(f *field) bool { return f.Value != "" })
}

// read takes what was typed and decodes it.
func (f *form) read(typed url.Values, into any) error {
	text, err := f.encode(typed, false)
	if err != nil {
		return err
	}
	return model.Decode(text, into)
}

// encode takes what was typed and returns it as JSON. In a patch, what is empty is null.
func (f *form) encode(typed url.Values, patch bool) ([]byte, error) {
	for _, field := range f.Fields() {
		field.Value = strings.TrimSpace(strings.ReplaceAll(typed.Get(field.Name), "\r\n", "\n"))
	}
	object := map[string]any{}
	for _, field := range f.Fields() {
		value, err := field.parse()
		if err != nil {
			return nil, err
		}
		name, member, nested := strings.Cut(field.Name, ".")
		if nested {
			value = f.group(object[name], name, member, value)
		}
		if value != nil || patch {
			object[name] = value
		}
	}
	return json.Marshal(object)
}

// group adds a member to an object such as retry, which is null if all of its fields are empty.
func (f *form) group(soFar any, name, member string, value any) any {
	if !slices.ContainsFunc(f.Fields(), func(f *field) bool { return strings.HasPrefix(f.Name, name+".") && f.Value != "" }) {
		return nil
	}
	members, ok := soFar.(map[string]any)
	if !ok {
		members = map[string]any{}
	}
	members[member] = value
	return members
}

// refuse puts a refusal beside its field. It returns any other error, which is not the form's to show.
func (v *visit) refuse(f *form, err error) error {
	refusal, ok := errors.AsType[*model.Refusal](err)
	if !ok {
		return err
	}
	v.status = refusal.Status
	for _, field := range f.Fields() {
		if rest, ok := strings.CutPrefix(refusal.Field, field.Name); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			if field.Error = refusalInWords(refusal.Detail); strings.HasPrefix(rest, ".") {
				field.Error = rest[1:] + " " + refusal.Detail + "."
			}
			return nil
		}
	}
	f.Error = refusalInWords(refusal.Error())
	return nil
}

// showForm draws a page that has a form, with what was wrong, if anything.
func (v *visit) showForm(name, title string, f *form, err error, d data) error {
	if err := v.refuse(f, err); err != nil {
		return err
	}
	d["Form"] = f
	return v.show(name, title, d)
}
