package svix

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/surehook/surehook/client"
	"github.com/surehook/surehook/internal/model"
)

// An application is a tenant, whose id is the uid if it has one.
type appIn struct {
	Name         string            `json:"name"`
	UID          string            `json:"uid"`
	Metadata     map[string]string `json:"metadata"`
	RateLimit    unsupported       `json:"rateLimit"`
	ThrottleRate unsupported       `json:"throttleRate"`
}

type appOut struct {
	ID        string            `json:"id"`
	UID       string            `json:"uid,omitempty"`
	Name      string            `json:"name"`
	Metadata  map[string]string `json:"metadata"`
	CreatedAt time.Time         `json:"createdAt"`
	UpdatedAt time.Time         `json:"updatedAt"`
}

func showApp(t client.Tenant) appOut {
	return appOut{ID: t.ID, UID: uidOf(t.ID), Name: cmp.Or(t.Name, t.ID), Metadata: t.Metadata, CreatedAt: t.CreatedAt, UpdatedAt: t.CreatedAt}
}

func uidOf(id string) string {
	if strings.HasPrefix(id, "app_") && len(id) >= len("app_")+26 { // as long as we or Svix make them
		return ""
	}
	return id
}

// check refuses what cannot describe the application with this id.
func (in appIn) check(id string) error {
	if in.Name == "" {
		return model.Invalid("name", "is required")
	} else if in.UID != "" && in.UID != id {
		return model.Invalid("uid", "must be %.80q, or left out: in Surehook an application's uid is its id, and cannot change", id)
	}
	return nil
}

func listApps(c *call, _ none) (list[appOut], error) {
	if c.query.order == ascending {
		return list[appOut]{}, model.Invalid("query.order", "ascending is not supported by Surehook for applications; they come newest first")
	}
	page, err := c.g.Tenants(c, c.Who, c.query.page)
	return listOf(page, err, func(t client.Tenant) (appOut, error) { return showApp(t), nil })
}

func createApp(c *call, in appIn) (appOut, error) {
	id := cmp.Or(in.UID, model.IDFor("app", c.Who.ID, c.idempotencyKey()))
	if err := in.check(id); err != nil {
		return appOut{}, err
	}
	// Looking first keeps getOrCreate, which some call for every message, from being a write.
	tenant, err := c.g.Tenant(c, c.Who, id)
	if model.IsNotFound(err) {
		if tenant, err = c.addApp(id, in); err == nil {
			return showApp(tenant), nil
		} else if isConflict(err) {
			tenant, err = c.g.Tenant(c, c.Who, id)
		}
	}
	switch {
	case err != nil:
		return appOut{}, err
	case c.query.getIfExists:
		c.Status = http.StatusOK
	case in.UID == "": // this request made it, since its key made the id
	case !c.retried() || tenant.Name != in.Name || !maps.Equal(tenant.Metadata, in.Metadata):
		return appOut{}, model.Conflict("an application with the uid %s exists already", id)
	}
	return showApp(tenant), nil
}

func (c *call) addApp(id string, in appIn) (client.Tenant, error) {
	return c.g.CreateTenant(c, c.Who, client.NewTenant{ID: id, TenantSpec: client.TenantSpec{Name: in.Name, Metadata: in.Metadata}})
}

// inApp runs an operation on the path's application. If that is missing and the request describes it, it is created first.
func inApp[Out any](c *call, in *appIn, do func() (Out, error)) (Out, error) {
	out, err := do()
	if !model.IsNotFound(err) || in == nil {
		return out, err
	}
	if err := in.check(c.app); err != nil {
		return out, model.Within("application", err)
	}
	if _, err := c.addApp(c.app, *in); err != nil && !isConflict(err) {
		return out, model.Within("application", err)
	}
	return do()
}

func getApp(c *call, _ none) (appOut, error) {
	tenant, err := c.g.Tenant(c, c.Who, c.app)
	return showApp(tenant), err
}

func putApp(c *call, in appIn) (appOut, error) {
	return c.amendApp(func(spec *client.TenantSpec, _ bool) error {
		spec.Name, spec.Metadata = in.Name, in.Metadata
		return in.check(c.app)
	})
}

func patchApp(c *call, in appIn) (appOut, error) {
	return c.amendApp(func(spec *client.TenantSpec, exists bool) error {
		if !exists {
			return notFound("application", c.app)
		} else if c.mentions("uid") && in.UID == "" && uidOf(c.app) != "" {
			return model.Invalid("uid", "cannot be cleared: in Surehook an application's uid is its id")
		}
		if !c.mentions("name") {
			in.Name = cmp.Or(spec.Name, c.app)
		}
		if spec.Name = in.Name; c.mentions("metadata") {
			spec.Metadata = in.Metadata
		}
		return in.check(c.app)
	})
}

// amendApp keeps what Svix has no field for.
func (c *call) amendApp(amend func(*client.TenantSpec, bool) error) (appOut, error) {
	tenant, created, err := c.g.AmendTenant(c, c.Who, c.app, amend)
	if created {
		c.Status = http.StatusCreated
	}
	return showApp(tenant), err
}

func removeApp(c *call, _ none) (none, error) { return none{}, c.g.RemoveTenant(c, c.Who, c.app) }
