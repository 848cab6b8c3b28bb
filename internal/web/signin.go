package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/surehook/surehook/internal/gateway"
	"github.com/surehook/surehook/internal/model"
)

const sessionCookie = "surehook_session"

var errSignedOut = model.Refuse(http.StatusUnauthorized, "", "sign in first")

func readSession(v *visit) (*model.Token, error) {
	cookie, err := v.r.Cookie(sessionCookie)
	if err != nil {
		return nil, errSignedOut
	}
	who, err := v.gateway.Authenticate(v, cookie.Value)
	if err == nil && !gateway.RightsOf(who).Look {
		return nil, errSignedOut
	}
	return who, err
}

func (v *visit) setSession(value string, expires time.Time) {
	// Where a proxy ends TLS, the form's origin still says what the browser speaks.
	secure := v.r.TLS != nil || strings.HasPrefix(v.r.Header.Get("Origin"), "https:") || strings.HasPrefix(v.r.Header.Get("X-Forwarded-Proto"), "https")
	http.SetCookie(v.w, &http.Cookie{Name: sessionCookie, Value: value, Path: "/", Expires: expires, HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode})
}

func signInPage(v *visit) error { return showSignIn(v, nil) }

func showSignIn(v *visit, err error) error {
	f := newForm(link("/sign-in", "next", v.query.Get("next")), "Sign in", &field{Name: "token", Label: "API token", Kind: secretField})
	return v.showForm("sign-in", "Sign in", f, err, data{})
}

func signIn(v *visit) error {
	who, err := signer(v)
	if err != nil {
		return showSignIn(v, err)
	}
	session, expires, err := v.gateway.Session(v, who)
	if err != nil {
		return showSignIn(v, model.Within("token", err))
	}
	v.setSession(session, expires)
	// A browser reads //host and /\host as another site, and drops tabs and line breaks first.
	if next := v.query.Get("next"); strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//") && !strings.ContainsAny(next, "\\\t\r\n") {
		return v.redirect(next)
	}
	return v.redirect("/")
}

// signer finds who is signing in, by a link's code or by a token.
func signer(v *visit) (who *model.Token, err error) {
	unknown := model.Refuse(http.StatusUnauthorized, "token", "this token is unknown, revoked or expired")
	if code := v.r.PostForm.Get("code"); code != "" {
		who, err = v.gateway.Redeem(v, code)
		unknown = model.Refuse(http.StatusUnauthorized, "", "this link has been used or has expired; run surehook open for another")
	} else {
		who, err = v.gateway.Authenticate(v, strings.TrimSpace(v.r.PostForm.Get("token")))
	}
	if statusOf(err) == http.StatusUnauthorized {
		err = unknown
	}
	return who, err
}

func signOut(v *visit) error {
	if cookie, err := v.r.Cookie(sessionCookie); err == nil {
		if err := v.gateway.EndSession(v, cookie.Value); err != nil {
			return err
		}
	}
	v.setSession("", time.Unix(1, 0))
	return v.redirect("/sign-in")
}
