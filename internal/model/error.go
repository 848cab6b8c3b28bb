// Package model holds Surehook's nouns and the rules that make them valid.
package model

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Refusal is an error that is the caller's to mend, and safe to show to them.
// Any other error is ours, and the caller is told to try again.
type Refusal struct {
	Status int    // the HTTP status that says it best
	Field  string // the input at fault, if there is one
	Detail string // what is wrong, and the remedy
}

func (r *Refusal) Error() string {
	if r.Field == "" {
		return r.Detail
	}
	return r.Field + ": " + r.Detail
}

// Refuse makes a Refusal.
func Refuse(status int, field, format string, args ...any) error {
	return &Refusal{status, field, fmt.Sprintf(format, args...)}
}

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) error {
	return Refuse(http.StatusUnprocessableEntity, field, format, args...)
}

// Conflict refuses what the present state does not allow.
func Conflict(format string, args ...any) error {
	return Refuse(http.StatusConflict, "", format, args...)
}

// NotFound answers alike for what does not exist and what is out of reach.
func NotFound(noun, id string) error {
	return Refuse(http.StatusNotFound, "", "there is no %s %.80q that this token can reach; check the id against GET /v1/%s", noun, id, plural(noun))
}

func plural(noun string) string {
	return strings.Replace(noun+"s", "ys", "ies", 1)
}

// IsNotFound reports whether err says that something is not there, as opposed
// to the store failing to say.
func IsNotFound(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == http.StatusNotFound
}

// Within places the field of a Refusal inside parent. Other errors pass as they are.
func Within(parent string, err error) error {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		return err
	}
	return &Refusal{refusal.Status, strings.TrimSuffix(parent+"."+refusal.Field, "."), refusal.Detail}
}
