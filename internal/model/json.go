package model

import (
	"bytes"
	jsonv1 "encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/surehook/surehook/client"
)

// TimeLayout is how times go out, in UTC.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// Lone surrogate escapes are valid JSON, but only AllowInvalidUTF8 lets them through.
var strict = json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true), json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(decodeData), json.UnmarshalFromFunc(decodeTime), json.UnmarshalFromFunc(decodeScheme),
	json.UnmarshalFromFunc(decodeList[client.Publication]), json.UnmarshalFromFunc(decodeList[client.Scheme]), json.UnmarshalFromFunc(decodeList[string]))))

// Decode reads a user's JSON into v, over what v holds already. A mistake is a
// Refusal that names the field. No text at all reads as {}.
func Decode(text []byte, v any) error {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if !utf8.Valid(text) {
		return Refuse(http.StatusBadRequest, "", "the JSON is not UTF-8; save or encode it as UTF-8")
	}
	if err := json.Unmarshal(text, v, strict); err != nil {
		return explain(text, err)
	}
	return nil
}

func explain(text []byte, err error) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return Invalid(fieldAt(syntax.JSONPointer), "is given twice; keep one")
		}
		line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
		return Refuse(http.StatusBadRequest, "", "the body is not valid JSON: %v, at line %d (byte %d)", syntax.Err, line, syntax.ByteOffset)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := fieldAt(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return Invalid(field, "is not known here; remove it, or use one of %s", strings.Join(fieldNames(semantic.GoType), ", "))
	case field == "":
		return Refuse(http.StatusBadRequest, "", "the body must be a JSON object")
	default:
		return Invalid(field, "must be %s", describe(semantic.GoType))
	}
}

// fieldAt writes /events/2/type as events[2].type.
func fieldAt(pointer jsontext.Pointer) string {
	field := ""
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			field += "[" + token + "]"
		} else {
			field += "." + token
		}
	}
	return strings.TrimPrefix(field[:min(len(field), 200)], ".")
}

func fieldNames(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func describe(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[client.Duration]():
		return `a duration: a string with a unit, such as "500ms", "15s", "4h" or "30d"`
	case reflect.TypeFor[client.Size]():
		return `a number of bytes, or a size with its unit, such as "2MiB"`
	case reflect.TypeFor[time.Time]():
		return `a time with its offset (RFC 3339), such as "2027-01-31T09:30:00Z"`
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

// decodeData lets a name be given twice inside an event's data, where that is the publisher's own affair.
func decodeData(dec *jsontext.Decoder, data *jsonv1.RawMessage) error {
	if name := dec.StackPointer().LastToken(); name != "data" && name != "payload" { // Svix's name for it
		return errors.ErrUnsupported // left to the usual rules
	}
	return json.UnmarshalDecode(dec, (*jsontext.Value)(data), jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(nil))
}

func decodeTime(dec *jsontext.Decoder, t *time.Time) (err error) {
	token, err := dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	text := []byte(strings.ToUpper(token.String()))
	if sign := len(text) - len("+02:00"); sign > 0 && text[sign] == ' ' {
		text[sign] = '+' // what an unescaped + becomes in a query
	}
	if err := t.UnmarshalText(text); err != nil {
		return err
	}
	// The zero time would read as one that was left out, and an offset can push a time past the year 9999.
	if t.IsZero() || t.UTC().Year() < 1 || t.UTC().Year() > 9999 {
		return errors.New("out of range")
	}
	return nil
}

// decodeScheme stands in for Scheme.UnmarshalJSON, which lets unknown fields pass.
func decodeScheme(dec *jsontext.Decoder, s *client.Scheme) error {
	if dec.PeekKind() == '{' {
		return json.UnmarshalDecode(dec, &s.Custom)
	}
	return json.UnmarshalDecode(dec, &s.Name)
}

// MaxBatch is how many events a batch takes.
const MaxBatch = 1000

// decodeList stops at what the longest list takes: millions of empty entries would take far more memory than their text.
func decodeList[T any](dec *jsontext.Decoder, list *[]T) error {
	if dec.PeekKind() != '[' {
		return errors.ErrUnsupported // left to the usual rules
	}
	_, err := dec.ReadToken()
	for *list = []T{}; err == nil && dec.PeekKind() != ']'; {
		if len(*list) == MaxBatch {
			return Invalid(fieldAt(dec.StackPointer().Parent()), "has over 1,000 entries; send fewer")
		}
		*list = append(*list, *new(T))
		err = json.UnmarshalDecode(dec, &(*list)[len(*list)-1])
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}
