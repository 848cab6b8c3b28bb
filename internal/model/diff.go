package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/surehook/surehook/client"
)

var (
	secretField = regexp.MustCompile(`^(secret|verifyToken|credentials|oauth2\.clientSecret|tls\.\w+|(confirm\.|endpointDefaults\.)?headers\..*)$`)
	urlField    = regexp.MustCompile(`^(url|confirm\.url|oauth2\.tokenUrl)$`)
	dataField   = regexp.MustCompile(`^(schema|example)(\.|$)`)
)

// HideURL keeps only the origin of a URL, since a token is often in the rest.
func HideURL(address string) string {
	if origin := Origin(address) + "/"; address != "" && address != origin {
		return origin + Hidden
	}
	return address
}

// Fields is a copy of a configuration, secrets included, for comparing.
type Fields map[string]any

// FieldsOf copies what config has in JSON, with its newest secret in place of the list of them.
func FieldsOf(config any, secrets ...Secret) Fields {
	text, err := json.Marshal(config)
	decoder, fields := json.NewDecoder(bytes.NewReader(text)), Fields{}
	decoder.UseNumber()
	if err != nil || decoder.Decode(&fields) != nil {
		panic("a configuration is not a JSON object") // they are our own types
	}
	delete(fields, "secrets")
	delete(fields, "hasLines")
	if len(secrets) > 0 {
		fields["secret"] = secrets[0].Shared + secrets[0].SigningKey
	}
	return fields
}

// Diff lists the fields that differ, and shows no secret.
func (f Fields) Diff(to Fields) []client.FieldChange {
	return diff("", map[string]any(f), map[string]any(to))
}

// absent tells a member that is not there from a null.
type absent struct{}

func diff(name string, from, to any) (changes []client.FieldChange) {
	if !dataField.MatchString(name) {
		from, to = orAbsent(from), orAbsent(to)
	}
	if reflect.DeepEqual(from, to) {
		return nil
	}
	before, wasObject := from.(map[string]any)
	after, isObject := to.(map[string]any)
	if wasObject && isObject || (wasObject || isObject) && !dataField.MatchString(name) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			changes = append(changes, diff(strings.TrimPrefix(name+"."+key, "."), member(before, key), member(after, key))...)
		}
		return changes
	}
	return []client.FieldChange{{Name: name, From: showField(name, from), To: showField(name, to)}}
}

func member(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

// In a setting, empty and left out mean the same.
func orAbsent(value any) any {
	if list, ok := value.([]any); ok && len(list) == 0 || value == nil || value == "" || value == false {
		return absent{}
	}
	return value
}

func showField(name string, value any) string {
	switch text, _ := value.(string); {
	case value == absent{}:
		return ""
	case secretField.MatchString(name) && !isPlaceholder(text):
		return Hidden
	case urlField.MatchString(name):
		value = HideURL(text)
	}
	return JSONText(value)
}

// JSONText writes one of our own types, or what was decoded from JSON. It leaves <, > and & as they are.
func JSONText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
