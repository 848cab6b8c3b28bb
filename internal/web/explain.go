package web

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// badge is a status as people read it.
type badge struct{ Label, Tone string }

var badges = map[string]badge{
	"RECEIVED": {"Received", "info"}, "PENDING": {"Pending", "info"}, "PROCESSING": {"In progress", "info"},
	"COMPLETED": {"Completed", "good"}, "FAILED": {"Failed", "bad"}, "CANCELLED": {"Cancelled", ""},
	"active": {"Active", "good"}, "degraded": {"Degraded", "warn"}, "paused": {"Paused", ""}, "disabled": {"Disabled", "bad"},
}

func badgeOf(status any) badge {
	name := fmt.Sprint(status)
	return cmp.Or(badges[name], badge{Label: name})
}

var reasons = map[string]string{
	model.Exhausted:       "Every attempt failed",
	model.Expired:         "It failed until its retries ran out of time",
	model.Disabled:        "The endpoint was disabled",
	model.Unconfirmed:     "The provider did not confirm it",
	model.FilterFailed:    "The filter could not be run on it",
	model.TransformFailed: "The transform could not be run on it",
	model.Filtered:        "The endpoint's filter left it out",
	model.Withdrawn:       "Someone cancelled it",
	model.Discarded:       "Someone discarded it",
	model.SuspectedReplay: "It may be a captured request, sent again",
	model.Erased:          "The event's body was erased",
	model.EndpointRemoved: "The endpoint was removed",
}

func reasonInWords(reason string) string { return cmp.Or(reasons[reason], words(reason)) }

// apiRemedy is the end of a refusal that sends its reader to the API. A page has buttons for that.
var apiRemedy = regexp.MustCompile(`( that this token can reach)?; [^;]* /v1/\S*$`)

func refusalInWords(text string) string { return sentence(apiRemedy.ReplaceAllString(text, "")) }

// adviceOn says what a failed attempt most likely means. Its own error is shown beside this.
func adviceOn(a client.Attempt) string {
	has := func(text string) bool { return strings.Contains(a.Error, text) }
	switch code := a.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return "The receiver refused the request. Check that it has the current secret, and verifies the raw body."
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		return "Nothing takes a POST at this URL. Check its path."
	case code == http.StatusGone:
		return "The receiver says that this URL is gone for good."
	case code == http.StatusTooManyRequests:
		return "The receiver asked for fewer requests."
	case code >= 500:
		return "The receiver had an error of its own. Its log should say which."
	case code >= 400:
		return "The receiver did not accept the request. Its reply may say why."
	case code >= 300:
		return "The receiver redirected, and redirects are not followed. Use the final URL."
	case has("no such host"):
		return "The host name does not exist. Check its spelling and its DNS record."
	case has("refused") && has("connect"):
		return "Nothing is listening at this address."
	case has("certificate"):
		return "The receiver's TLS certificate could not be trusted."
	case has("timeout"), has("timed out"), has("deadline"):
		return "The receiver took too long. It should answer first, and do its work afterwards."
	}
	return ""
}
