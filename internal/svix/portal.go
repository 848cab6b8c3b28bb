package svix

import (
	"cmp"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// week is in seconds. It is the longest that Svix lets a portal link or an old secret last.
const week = 7 * 24 * 60 * 60

type portalIn struct {
	Application  *appIn      `json:"application"`
	Expiry       *int        `json:"expiry"`
	FeatureFlags unsupported `json:"featureFlags"`
	ReadOnly     unsupported `json:"readOnly"`
	Capabilities unsupported `json:"capabilities"`
	SessionID    unsupported `json:"sessionId"`
}

type portalOut struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

func openPortal(c *call, in portalIn) (portalOut, error) {
	if err := model.CheckRange("expiry", in.Expiry, 1, week); err != nil {
		return portalOut{}, err
	}
	link, err := inApp(c, in.Application, func() (client.Link, error) {
		return c.g.PortalLink(c, c.Who, c.app, client.PortalSpec{ExpiresIn: seconds(cmp.Or(in.Expiry, new(week)))})
	})
	return portalOut{link.URL, link.Token}, err
}

func seconds(n *int) *client.Duration {
	if n == nil {
		return nil
	}
	return new(client.Duration(time.Duration(*n) * time.Second))
}
