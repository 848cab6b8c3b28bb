package web

import "github.com/surehook/surehook/client"

func endpointsPage(v *visit) error {
	f := v.filter(append([]*field{statusField("active", "degraded", "paused", "disabled")}, v.streamFields()...)...)
	return showFiltered(v, "endpoints", "Endpoints", f, client.EndpointQuery{Page: v.paging()}, v.gateway.Endpoints)
}

// endpoint returns the one that the path names, and what the head of each of its pages needs.
func (v *visit) endpoint(page string) (client.Endpoint, data, error) {
	endpoint, err := v.gateway.Endpoint(v, v.who, v.id)
	var tabs []tab
	for _, item := range []struct {
		label, page string
		shown       bool
	}{{"Overview", "", true}, {"Secrets", "/secrets", v.can.Keep}, {"Send a test", "/test", v.can.Keep},
		{"Try rules", "/try", v.can.Keep}, {"Backfill", "/backfill", v.can.Manage}, {"Settings", "/edit", v.can.Keep}} {
		if item.shown {
			tabs = append(tabs, tab{Label: item.label, Path: "/endpoints/" + v.id + item.page, Current: item.page == page})
		} else if item.page == page {
			err = errNotFound
		}
	}
	return endpoint, data{"Endpoint": endpoint, "Tabs": tabs}, err
}

// latestDeliveries are those of an endpoint or, with no id, of all.
func (v *visit) latestDeliveries(endpoint string, limit int) ([]client.Delivery, error) {
	list, err := v.gateway.Deliveries(v, v.who, client.DeliveryQuery{DeliveryFilter: client.DeliveryFilter{Endpoint: endpoint}, Page: first(limit)})
	return list.Items, err
}

func endpointPage(v *visit) error {
	endpoint, d, err := v.endpoint("")
	if err != nil {
		return err
	}
	if d["Recent"], err = v.latestDeliveries(v.id, 10); err != nil {
		return err
	}
	return v.show("endpoint", endpointName(endpoint), d)
}

func actOnEndpoint(v *visit) error {
	page := "/endpoints/" + v.id
	switch v.r.PathValue("action") {
	case "pause":
		_, err := v.gateway.Pause(v, v.who, v.id)
		return v.done(err, page, "paused")
	case "resume":
		_, err := v.gateway.Resume(v, v.who, v.id)
		return v.done(err, page, "resumed")
	case "retry":
		_, err := v.gateway.RetryNow(v, v.who, v.id)
		return v.done(err, page, "retried")
	case "remove":
		return v.done(v.gateway.RemoveEndpoint(v, v.who, v.id), "/endpoints", "removed")
	}
	return errNotFound
}
