package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// A grant is a token that another token made: for a portal, a browser's session, or one
// sign-in. It is stored nowhere. It holds its maker, sealed, and works only while that does.
type grant struct {
	Maker     string `json:"m"`
	ExpiresAt int64  `json:"e"`
	Stream    int64  `json:"s,omitzero"` // of a portal
	Tenant    string `json:"t,omitzero"`
	Nonce     string `json:"n,omitzero"` // of a sign-in or a session, which using it up ends
}

// The prefixes say what a grant is for, and are sealed in with it.
const (
	portalPrefix  = "shp_"
	sessionPrefix = "shs_"
	signInPrefix  = "sho_"
)

const sessionTime = 7 * 24 * time.Hour

func (g *Gateway) sealGrant(prefix string, who *model.Token, made grant, lasts time.Duration) (string, time.Time) {
	end := time.Now().Add(lasts)
	if !who.ExpiresAt.IsZero() && who.ExpiresAt.Before(end) {
		end = who.ExpiresAt
	}
	made.Maker, made.ExpiresAt = who.Maker, end.UnixMilli()
	return prefix + base64.RawURLEncoding.EncodeToString(g.Store.Seal(made, prefix)), end
}

// openGrant returns a grant with its maker as that is now.
func (g *Gateway) openGrant(ctx context.Context, prefix, text string) (made grant, maker *model.Token, err error) {
	sealed, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(text, prefix))
	if err != nil || g.Store.Unseal(sealed, prefix, &made) != nil || time.Now().UnixMilli() >= made.ExpiresAt {
		return made, nil, errUnauthorized
	}
	maker, err = g.storedToken(ctx, made.Maker)
	return made, maker, err
}

func (g *Gateway) grantedToken(ctx context.Context, prefix, text string) (*model.Token, error) {
	made, who, err := g.openGrant(ctx, prefix, text)
	if err != nil {
		return nil, err
	}
	who.Text, who.ExpiresAt = text, time.UnixMilli(made.ExpiresAt)
	if prefix == sessionPrefix {
		if ended, err := g.Store.Used(ctx, made.Nonce); err != nil || ended {
			return nil, cmp.Or(err, errUnauthorized)
		}
		return who, nil
	}
	who.Role, who.Stream, who.Tenant, who.Name = client.RolePortal, made.Stream, made.Tenant, "portal of "+made.Tenant
	if stream, err := g.Catalog.StreamByKey(ctx, made.Stream); err != nil || stream.Removed {
		return nil, cmp.Or(err, errUnauthorized)
	}
	return who, nil
}

// PortalLink makes a link with which a tenant manages its own endpoints.
func (g *Gateway) PortalLink(ctx context.Context, who *model.Token, tenant string, spec client.PortalSpec) (link client.Link, err error) {
	if err := cmp.Or(allowTenant(who, toManage, tenant), model.CheckRange("expiresIn", spec.ExpiresIn, client.Duration(time.Millisecond), client.Duration(sessionTime))); err != nil {
		return link, err
	}
	stream, err := g.stream(ctx, who, client.Stream{Tenant: tenant})
	if err == nil {
		err = g.audit(ctx, who, "portal opened", tenant, "")
	}
	if err != nil {
		return link, err
	}
	link.Token, link.ExpiresAt = g.sealGrant(portalPrefix, who, grant{Stream: stream.Key, Tenant: stream.ID}, time.Duration(*cmp.Or(spec.ExpiresIn, new(client.Duration(time.Hour)))))
	link.URL = g.PublicURL + "/portal/#" + link.Token // a browser sends the fragment to nobody, so no log has it
	return link, nil
}

// Session makes what a browser keeps in place of a token. It ends when that is revoked.
func (g *Gateway) Session(ctx context.Context, who *model.Token) (session string, expiresAt time.Time, err error) {
	if _, err := allow(who, toLook); err != nil {
		return "", expiresAt, err
	}
	session, expiresAt = g.sealGrant(sessionPrefix, who, grant{Nonce: rand.Text()}, sessionTime)
	return session, expiresAt, g.audit(ctx, who, "dashboard opened", who.ID, "")
}

// EndSession makes a session, and every copy of it, stop working.
func (g *Gateway) EndSession(ctx context.Context, session string) error {
	made, _, err := g.openGrant(ctx, sessionPrefix, session)
	if errors.Is(err, errUnauthorized) {
		return nil // it has ended by itself
	} else if err == nil {
		_, err = g.Store.UseOnce(ctx, made.Nonce, made.ExpiresAt)
	}
	return err
}

// SignInLink makes a link that signs in to the dashboard once, within five minutes. Its URL has no host.
func (g *Gateway) SignInLink(_ context.Context, who *model.Token) (link client.Link, err error) {
	if _, err := allow(who, toLook); err != nil {
		return link, err
	}
	if who.Text != who.Maker {
		return link, model.Refuse(http.StatusNotFound, "", "a session cannot renew itself; use the token that it was made from")
	}
	var code string
	code, link.ExpiresAt = g.sealGrant(signInPrefix, who, grant{Nonce: rand.Text()}, 5*time.Minute)
	link.URL = "/sign-in#" + code
	return link, nil
}

// Redeem uses up the code of a sign-in link, and returns the token that made it.
func (g *Gateway) Redeem(ctx context.Context, code string) (*model.Token, error) {
	made, who, err := g.openGrant(ctx, signInPrefix, code)
	if err != nil {
		return nil, err
	}
	if first, err := g.Store.UseOnce(ctx, made.Nonce, made.ExpiresAt); err != nil || !first {
		return nil, cmp.Or(err, model.Refuse(http.StatusUnauthorized, "", "this link has been used; run surehook open for another"))
	}
	return who, nil
}
