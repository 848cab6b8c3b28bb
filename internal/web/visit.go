package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

// visit is one request for a page.
type visit struct {
	context.Context
	*site
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	id    string       // from the path
	who   *model.Token // nil until it is authenticated
	can   gateway.Rights

	status int // of the reply, if not 200
}

const maxForm = 512 << 10

func (s *site) anonymous(serve func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		v := &visit{Context: ctx, site: s, w: w, r: r, query: r.URL.Query(), id: r.PathValue("id")}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if r.ParseForm() != nil {
			v.fail(model.Refuse(http.StatusBadRequest, "", "the address or the form cannot be read, or is over %v", client.Size(maxForm)))
		} else if err := serve(v); err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }

// redirect leads to another page. The portal's script follows by itself, to keep its token in the address.
func (v *visit) redirect(path string) error {
	if v.portal != nil {
		v.w.Header().Set("Surehook-Location", path)
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// notices are named in the address, so that a link cannot put words of its own on a page.
var notices = map[string]string{
	"added": "Added.", "saved": "Saved.", "removed": "Removed.", "revoked": "Revoked.", "stopped": "Stopped. What it did stays done.",
	"paused": "Paused. Events keep queueing until you resume.", "resumed": "Resumed.", "retried": "Everything pending is due now.",
	"replayed": "Queued to be sent again.", "discarded": "Discarded.", "cancelled": "Cancelled.", "tested": "The test event is on its way.",
}

// done ends an action: with its error, or on a page that says what was done.
func (v *visit) done(err error, path, notice string) error {
	if err != nil {
		return err
	}
	return v.redirect(path + "?done=" + notice)
}

func (v *visit) fail(err error) {
	title, detail := "Something went wrong", "The server cannot answer just now. Try again shortly."
	v.status = http.StatusServiceUnavailable
	if refusal, ok := errors.AsType[*model.Refusal](err); ok {
		v.status, title, detail = refusal.Status, "That did not work", refusalInWords(refusal.Error())
	} else if v.r.Context().Err() == nil {
		v.logged.Do(func() { v.log.Error("answering 503", "route", v.r.Pattern, "error", err) })
	}
	switch {
	case v.status == http.StatusNotFound:
		title, detail = "Not found", "It does not exist, or you do not have access to it."
	case v.status == http.StatusUnauthorized && v.portal != nil:
		title, detail = "This link has expired", "Open this page again from the application that sent you here."
	case v.status == http.StatusUnauthorized && !v.posted() && v.r.URL.Path != "/":
		_ = v.redirect(link("/sign-in", "next", v.r.URL.RequestURI()))
		return
	case v.status == http.StatusUnauthorized:
		_ = v.redirect("/sign-in")
		return
	}
	menu := v.menu()
	back := menu[max(0, slices.IndexFunc(menu, func(t tab) bool { return t.Current }))]
	if err := v.show("problem", title, data{"Detail": detail, "Back": back}); err != nil {
		http.Error(v.w, detail, v.status)
	}
}

var errNotFound = model.Refuse(http.StatusNotFound, "", "there is no such page")

// statusOf is that of a refusal, and 0 for any other error.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*model.Refusal](err); ok {
		return refusal.Status
	}
	return 0
}
