package web

import (
	"cmp"

	"github.com/surehook/surehook/client"
)

func tenantFields() []*field {
	return []*field{{Name: "name", Label: "Name"}, {Name: "contactEmail", Label: "Contact email", Hint: "Where alerts about its endpoints go."}, metadataField()}
}

func newTenantPage(v *visit) (err error) {
	f := newForm(v.r.URL.Path, "Add tenant", append([]*field{{Name: "id", Label: "Id", Hint: "What your application publishes to, such as its own id for the customer."}}, tenantFields()...)...)
	if v.posted() {
		var tenant client.Tenant
		if err = f.read(v.r.PostForm, &tenant); err == nil {
			_, err = v.gateway.Tenant(v, v.who, tenant.ID)
			err = unused("id", err)
		}
		if err == nil {
			_, _, err = v.gateway.PutTenant(v, v.who, tenant.ID, tenant.TenantSpec)
		}
		if err == nil {
			return v.done(nil, "/tenants/"+tenant.ID, "added")
		}
	}
	return v.showForm("form-page", "Add a tenant", f, err, data{"Back": tab{Label: "Tenants", Path: "/tenants"}})
}

func tenantPage(v *visit) error {
	tenant, err := v.gateway.Tenant(v, v.who, v.id)
	if err != nil {
		return err
	}
	page, stream := "/tenants/"+v.id, client.Stream{Tenant: v.id}
	f := newForm(page, "Save", tenantFields()...)
	f.fill(tenant)
	var mistake error
	if v.posted() {
		var spec client.TenantSpec
		if mistake = f.read(v.r.PostForm, &spec); mistake == nil {
			_, _, mistake = v.gateway.PutTenant(v, v.who, v.id, spec)
		}
		if mistake == nil {
			return v.done(nil, page, "saved")
		}
	}
	activity, err := v.activity(page, stream)
	endpoints, endpointsErr := v.gateway.Endpoints(v, v.who, client.EndpointQuery{Stream: stream, Page: first(10)})
	if err := cmp.Or(err, endpointsErr); err != nil {
		return err
	}
	return v.showForm("tenant", cmp.Or(tenant.Name, tenant.ID), f, mistake, data{"Tenant": tenant, "Activity": activity, "Endpoints": endpoints.Items})
}

func portalLinkPage(v *visit) error {
	made, err := v.gateway.PortalLink(v, v.who, v.id, client.PortalSpec{})
	if err != nil {
		return err
	}
	return v.show("portal-link", "Portal link", data{"Link": made, "Back": tab{Label: v.id, Path: "/tenants/" + v.id}})
}

func removeTenant(v *visit) error {
	return v.done(v.gateway.RemoveTenant(v, v.who, v.id), "/tenants", "removed")
}
