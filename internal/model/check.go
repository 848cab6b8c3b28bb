package model

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckText refuses what does not belong in a name: control characters, broken
// UTF-8, or more than limit bytes.
func CheckText(field, text string, limit int) error {
	if len(text) > limit {
		return Invalid(field, "is %d bytes long; shorten it to %d", len(text), limit)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
		return Invalid(field, "contains a control character or is not UTF-8; use printable text")
	}
	return nil
}

// OneOf finds value among the allowed ones, in any letter case.
func OneOf[T ~string](field string, value T, allowed ...T) (T, error) {
	names := make([]string, len(allowed))
	for i, candidate := range allowed {
		if strings.EqualFold(string(candidate), string(value)) {
			return candidate, nil
		}
		names[i] = string(candidate)
	}
	return "", Invalid(field, "%.40q is not known; use one of %s", value, strings.Join(names, ", "))
}

// CheckRange refuses a value that is given and out of range.
func CheckRange[T cmp.Ordered](field string, value *T, low, high T) error {
	if value != nil && (*value < low || *value > high) {
		return Invalid(field, "%v is out of range; use %v to %v", *value, low, high)
	}
	return nil
}

func checkMetadata(metadata map[string]string) error {
	size := 0
	for name, value := range metadata {
		size += len(name) + len(value)
	}
	if size > 16<<10 {
		return Invalid("metadata", "is %d bytes; keep to 16 KiB", size)
	}
	return nil
}
